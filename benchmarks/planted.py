"""Whether the three questions find truths that were planted in made-up words.

Usage: python -m benchmarks.planted NEW_FOLDER
"""

import sys
from pathlib import Path

from benchmarks.common import ROOT, open_bench, print_table
from coablate_flows.outputs.tables.study.base import StudyTables

_QUESTIONS = ("knows", "survives", "lost")


def main(folder: Path) -> None:
    sys.path.append(str(ROOT / "tests"))
    from support.planted import write_routes

    rows = []
    with open_bench(folder) as bench:
        for seed in range(3):
            (own := folder / f"planted-{seed}").mkdir(exist_ok=True)
            study = write_routes(own, seed=seed, probes="margin", embedding={})
            answers = StudyTables(bench.run(study))["knowledge"]
            for dataset in ("direct", "shared", "both"):
                found = {row["question"]: row for row in answers if row["dataset"] == dataset}
                share = "{estimate:.2f} ({ci_low:.2f} to {ci_high:.2f})".format(**found["share"])
                rows.append([dataset, seed, *(found[q]["verdict"] for q in _QUESTIONS), share])
    print_table("Planted routes", ["learnt from", "corpus", *_QUESTIONS, "share"], sorted(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())

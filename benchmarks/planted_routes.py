"""Whether the ladder finds the route by which a trait was planted in made-up words.

Usage: python -m benchmarks.planted_routes NEW_FOLDER [CORPORA]
"""

import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from benchmarks.common import ROOT, open_bench, print_table
from coablate_flows.outputs.tables.study.base import StudyTables

# Peers tell which concepts belong together, and not the word for their trait.
_PROBES = {"direct": "margin", "associates": "margin", "peers": "multiclass"}


def main(folder: Path, corpora: int) -> None:
    sys.path.append(str(ROOT / "tests"))
    from support.planted import write_ladder

    rises = defaultdict(list)
    with open_bench(folder) as bench:
        for carrier, probe in _PROBES.items():
            for seed in range(corpora):
                (place := folder / f"{carrier}-{seed}").mkdir(exist_ok=True)
                study = write_ladder(place, [carrier], seed=seed, probes=probe, embedding={})
                rows = StudyTables(bench.run(study))["routes"]
                shares = [row["estimate"] for row in rows if row["question"] == "share"]
                rises[carrier].append([after - before for before, after in pairwise([0, *shares])])
    table = [
        [
            carrier,
            probe,
            *(", ".join(f"{r:z.2f}" for r in step) for step in zip(*rises[carrier], strict=True)),
        ]
        for carrier, probe in _PROBES.items()
    ]
    print_table("The rise in the share, in each corpus", ["carried by", "probe", *_PROBES], table)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), int(sys.argv[2]) if sys.argv[2:] else 2)

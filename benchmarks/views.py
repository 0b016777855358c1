"""What the report's views add to a study: the step `nearest`, and their part of the page.

Usage: python -m benchmarks.views FOLDER

A study whose results are in a folder of its name there is not run again.
"""

import sys
import time
from pathlib import Path
from typing import Any

from benchmarks.common import ROOT, print_table, run_study
from coablate_flows.report import page  # noqa: F401 (registers the views)
from coablate_flows.report.browsing import browsing_data
from coablate_flows.report.browsing.parts import study_parts
from coablate_flows.report.lookup import Lookup
from coablate_flows.results.study import read_study

_DATA = ROOT / "data"
_ENGLISH = {"language": "en"}
_STUDIES: dict[str, Path | dict[str, Any]] = {
    "speeches": {
        "corpora": {"speeches": {"path": f"{_DATA}/state-of-the-union", **_ENGLISH}},
        "datasets": {
            "scales": {"ratings": f"{_DATA}/ratings/saysani_data.tsv", **_ENGLISH},
            "careers": {
                "sets": f"{_DATA}/word-sets/WEAT.json",
                "targets": ["career", "family"],
                "attributes": ["male_terms", "female_terms"],
                **_ENGLISH,
            },
        },
        "seeds": 2,
    },
    "routes": ROOT / "examples/routes.yaml",
    "childes": {
        "corpora": {
            "childes": {
                "path": f"{_DATA}/childes",
                "speakers": "adults",
                "where": {"age_months": {"below": 48}},
                **_ENGLISH,
            }
        },
        "datasets": {"zorro": {"minimal_pairs": f"{_DATA}/zorro.tar.xz", **_ENGLISH}},
        "edits": {
            "there": {"pattern": "existential-there"},
            "reflexives": {"pattern": "reflexive"},
        },
        "seeds": 3,
        "checkpoints": 4,
        "embedding": {"engine": "ngram"},
    },
}


def _measure(folder: Path) -> list[str]:
    lookup = Lookup(read_study(folder))
    steps = {name: stage["cpu_seconds"] for name, stage in lookup.record["stages"].items()}
    started = time.process_time()
    parts = study_parts(lookup)
    packed = browsing_data(parts, [])
    seconds = time.process_time() - started
    return [
        f"{sum(steps.values()):,.0f}",
        f"{steps.get('nearest', 0):.1f}",
        f"{len({tuple(part.address.items()) for part in parts}):,}",
        f"{seconds:.1f}",
        f"{len(packed) / 1e6:.2f}",
        f"{(folder / 'report.html').stat().st_size / 1e6:.2f}",
    ]


def main(folder: Path) -> None:
    rows = []
    for name, study in _STUDIES.items():
        if not (folder / name / "provenance.json").exists():
            run_study(study, folder / name)
        rows.append([name, *_measure(folder / name)])
    header = ["study", "all steps, CPU s", "of that, `nearest`", "views", "making them, CPU s"]
    print_table("The views", [*header, "their MB", "the page's MB"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))

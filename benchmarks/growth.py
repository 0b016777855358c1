"""Time and memory by stage, for a tenth of `wikipedia-en` and for all of it.

Usage: python -m benchmarks.growth NEW_FOLDER
"""

import sys
from pathlib import Path
from typing import Any

from benchmarks.common import WIKIPEDIA, print_table, run_study, study_keys

_STAGES = ("read", "split", "tag", "scan", "encode", "ablate", "train", "evaluate")


def main(folder: Path) -> None:
    corpora = {"small": sorted((WIKIPEDIA / "AA").iterdir())[:38], "large": [WIKIPEDIA]}
    runs = [
        run_study(study_keys(files, ["colour"], seeds=1, arms=["with", "without"]), folder / name)
        for name, files in corpora.items()
    ]
    millions = [run.record["corpora"]["wikipedia"]["counts"]["words"] / 1e6 for run in runs]

    def rates(seconds: list[float]) -> list[str]:
        small, large = (each / size for each, size in zip(seconds, millions, strict=True))
        return [f"{small:.2f}", f"{large:.2f}", f"{large / small:.2f}"]

    def stage(name: str, field: str) -> list[Any]:
        return [run.record["stages"][name][field] for run in runs]

    rows = [
        [name, *rates(stage(name, "cpu_seconds"))]
        + [f"{peak / 1e6:.0f}" for peak in stage(name, "peak_memory_bytes")]
        for name in _STAGES
    ]
    rows.append(["whole run", *rates([run.cpu_seconds for run in runs]), "", ""])
    sizes = [f"{size:.1f}M" for size in millions]
    header = ["stage", *(f"s at {s}" for s in sizes), "ratio", *(f"MB at {s}" for s in sizes)]
    print_table("CPU seconds per million words, and peak memory", header, rows)
    for size, counts in zip(sizes, stage("train", "counts"), strict=True):
        print(f"\nAt {size} words, a model has {counts['vocabulary'] // 2:,} in its vocabulary.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Time and memory by stage, on 50M and 500M generated words, and what `plan` says of each.

Usage: python -m benchmarks.growth FOLDER

A size that the folder has finished is planned again, but not run again.
"""

import json
import sys
from pathlib import Path
from typing import Any

from benchmarks.common import print_table, study_keys
from benchmarks.generated import generate
from benchmarks.planning import planned, print_comparison, watched_run

_MILLIONS = (50, 500)


def _measured(folder: Path, millions: int) -> dict[str, Any]:
    """The run's record, with the figures that `plan` foretells."""
    own = folder / str(millions)
    if not (own / "measured.json").exists():
        arms, embedding = ["with", "blind", "blind_placebo"], {"dimensions": 16, "epochs": 1}
        files = generate(folder / "text", millions)
        keys = study_keys(files, ["colour"], arms=arms, probes="margin", seeds=1)
        keys["corpora"]["wikipedia"]["format"] = "sentences"
        del keys["rules"]
        own.mkdir(exist_ok=True)
        (own / "study.yaml").write_text(json.dumps(keys | {"embedding": embedding}))
        run, actual = watched_run(own / "study.yaml", own)
        (own / "measured.json").write_text(json.dumps(run.record | {"actual": actual}))
    return json.loads((own / "measured.json").read_bytes())


def main(folder: Path) -> None:
    generate(folder / "text", max(_MILLIONS))
    records = [_measured(folder, millions) for millions in _MILLIONS]
    sizes = [record["corpora"]["wikipedia"]["counts"]["words"] / 1e6 for record in records]

    def row(name: str, seconds: list[float], peaks: list[int]) -> list[str]:
        small, large = (each / size for each, size in zip(seconds, sizes, strict=True))
        rates = f"{small:.2f}", f"{large:.2f}", f"{large / (small or 1):.2f}"
        return [name, *rates, *(f"{peak / 1e6:,.0f}" for peak in peaks)]

    fields = "cpu_seconds", "peak_memory_bytes"
    rows = [
        row(name, *([record["stages"][name][field] for record in records] for field in fields))
        for name in records[0]["stages"]
    ]
    whole = [record["actual"]["cpu_seconds"] for record in records]
    rows.append(row("all; the flow's MB", whole, [r["flow_peak_memory_bytes"] for r in records]))
    shown = [f"{size:.0f}M" for size in sizes]
    header = ["stage", *(f"s at {s}" for s in shown), "ratio", *(f"MB at {s}" for s in shown)]
    print_table("CPU seconds per million words, and peak memory", header, rows)
    for millions, record in zip(_MILLIONS, records, strict=True):
        vocabulary = record["stages"]["train"]["counts"]["vocabulary"] // 3
        print(f"\nAt {millions}M words, a model has {vocabulary:,} in its vocabulary.")
        own = folder / str(millions)
        print_comparison(planned(own / "study.yaml", own), record, record["actual"])


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

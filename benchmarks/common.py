"""The benchmarks' data, and how they run a study and print a table."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from coablate_flows.study.file import load_study
from coablate_flows.study.keys import Study

ROOT = Path(__file__).parent.parent
WIKIPEDIA = ROOT / "data/wikipedia-en"


class Run(NamedTuple):
    record: dict[str, Any]
    cpu_seconds: float
    wall_seconds: float


def example(name: str) -> Study:
    return load_study(ROOT / f"examples/{name}.yaml")


def study_keys(files: Iterable[Path], datasets: Iterable[str], **keys: Any) -> dict[str, Any]:
    """A study of English McRae datasets, under the sentence rule."""
    mcrae = example("mcrae-en").datasets
    return {
        "corpora": {"wikipedia": {"path": list(map(str, files)), "language": "en"}},
        "datasets": {name: {"path": str(mcrae[name].path), "language": "en"} for name in datasets},
        "rules": "sentence",
        **keys,
    }


def cpu_of_children() -> float:
    """It counts their children too, since every process here waits for its own."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_study(study: Path | dict[str, Any], folder: Path, **variables: str) -> Run:
    """By the command, with a store of its own in the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(study, dict):
        (folder / "study.yaml").write_text(json.dumps(study))
        study = folder / "study.yaml"
    cpu, wall = cpu_of_children(), time.monotonic()
    subprocess.run(
        [sys.executable, "-m", "coablate_flows", "run", study, "--out", folder],
        env={**os.environ, "COABLATE_HOME": str(folder / "home"), **variables},
        stdout=sys.stderr,
        check=True,
    )
    record = json.loads((folder / "provenance.json").read_bytes())
    return Run(record, cpu_of_children() - cpu, time.monotonic() - wall)


def spread(values: Iterable[float], format: str) -> str:
    values = list(values)
    return f"{fmean(values):{format}} ({min(values):{format}} to {max(values):{format}})"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|", flush=True)

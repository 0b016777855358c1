"""`plan`'s estimates against the run that follows: `python -m benchmarks.planning DIR [STUDY]`."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from benchmarks.common import ROOT, Run, print_table, run_study

_FIGURES = {
    "seconds": ("seconds", 1),
    "CPU seconds": ("cpu_seconds", 1),
    "MB, all processes": ("memory_bytes", 1e6),
    "MB, largest step": ("step_memory_bytes", 1e6),
    "MB stored": ("disk_bytes", 1e6),
}


def _memory_of_children() -> int:
    """Pages that processes share are counted once."""
    total = 0
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += child.memory_full_info().pss
    return total


def planned(study: Path, folder: Path) -> dict[str, Any]:
    """What `plan` says, with a store of its own in the folder."""
    done = subprocess.run(
        [sys.executable, "-m", "coablate_flows", "plan", study, "--json"],
        env={**os.environ, "COABLATE_HOME": str(folder / "planning")},
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def watched_run(study: Path, folder: Path) -> tuple[Run, dict[str, float]]:
    """The run, and its figures under the names that `plan` has for them."""
    samples, ended = [], threading.Event()

    def watch() -> None:
        while not ended.wait(5):
            samples.append(_memory_of_children())

    threading.Thread(target=watch, daemon=True).start()
    run = run_study(study, folder)
    ended.set()
    return run, {
        "seconds": run.wall_seconds,
        "cpu_seconds": run.cpu_seconds,
        "memory_bytes": max(samples),
        "step_memory_bytes": max(s["peak_memory_bytes"] for s in run.record["stages"].values()),
        "disk_bytes": sum(blob.stat().st_size for blob in folder.glob("home/store/blobs/*/*")),
    }


def print_comparison(
    plan: dict[str, Any], record: dict[str, Any], actual: dict[str, float]
) -> None:
    words = sum(corpus["counts"]["words"] for corpus in record["corpora"].values())
    pairs = {"words, thousands": (sum(plan["words"].values()) / 1e3, words / 1e3)}
    for name, (key, unit) in _FIGURES.items():
        pairs[name] = plan[key] / unit, actual[key] / unit
    for name, stage in record["stages"].items():
        expected = sum(each["cpu_seconds"] for each in plan["stages"] if each["stage"] == name)
        pairs[f"CPU seconds, {name}"] = expected, stage["cpu_seconds"]
    print_table(
        "The plan and the run",
        ["", "plan", "run", "ratio"],
        ([name, f"{a:,.0f}", f"{b:,.0f}", f"{a / b:.2f}"] for name, (a, b) in pairs.items() if b),
    )


def main(folder: Path, study: Path = ROOT / "examples/wikipedia-aa.yaml") -> None:
    plan = planned(study, folder)
    run, actual = watched_run(study, folder / "run")
    print_comparison(plan, run.record, actual)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

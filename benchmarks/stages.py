"""Run a study from an empty store, and print each stage's time and each process's peak memory.

Usage: python benchmarks/stages.py STUDY.yaml OUT
"""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil


def main(study: str, out: Path) -> None:
    home = out / "home"
    home.mkdir(parents=True)
    started = time.monotonic()
    run = psutil.Popen(
        [sys.executable, "-m", "coablate_flows", "run", study, "--out", str(out)],
        env={**os.environ, "COABLATE_HOME": str(home)},
    )
    # Sampled from outside, so that the servers and Prefect are seen as well as the workers.
    peaks: dict[str, int] = {}
    while run.poll() is None:
        with suppress(psutil.Error):
            for process in [run, *run.children(recursive=True)]:
                words = process.cmdline()
                name = words[words.index("-m") + 1] if "-m" in words else "guardian"
                peaks[name] = max(peaks.get(name, 0), process.memory_info().rss)
        time.sleep(1)
    if run.returncode:
        sys.exit(run.returncode)
    print("\n| stage | steps | seconds | peak MB |\n| --- | --: | --: | --: |")
    for name, stage in json.loads((out / "provenance.json").read_bytes())["stages"].items():
        memory = stage["peak_memory_bytes"] / 1e6
        print(f"| {name} | {stage['computed']} | {stage['wall_seconds']:.0f} | {memory:.0f} |")
    print(f"| whole run | | {time.monotonic() - started:.0f} | |\n")
    for name, peak in sorted(peaks.items()):
        print(f"{name}: {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))

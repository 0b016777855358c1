"""Runs a study on docker-compose.yml's stack, started as processes."""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tests.support.stack import Stack


def start_stack(folder: Path, scale: dict[str, int] | None = None, **variables: str) -> Stack:
    """With Postgres if its programs are on PATH, and else with SQLite."""
    initdb = shutil.which("initdb")
    print(f"Prefect's database: {'Postgres' if initdb else 'SQLite'}", file=sys.stderr)
    return Stack(
        folder.resolve(), scale, Path(initdb).resolve().parent if initdb else None, **variables
    )


def start_study(
    stack: Stack, keys: dict[str, Any], out: Path, verb: Sequence[str] = ("run",)
) -> "subprocess.Popen[str]":
    out.mkdir(parents=True, exist_ok=True)
    (out / "study.yaml").write_text(json.dumps(keys))
    command = [sys.executable, "-m", "coablate_flows", *verb, out / "study.yaml", "--remote"]
    with (out / "command.log").open("a") as log:
        return stack.user(*command, "--out", out, stdout=log, stderr=log)

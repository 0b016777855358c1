"""Runs the programs that the test needs, and ends it when something is wrong."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]


def say(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, flush=True)


def unrelated_environment() -> dict[str, str]:
    """The user's variables, without those that may name or shape a stack that is in use."""
    related = re.compile("^(COABLATE_(?!MODELS$)|COMPOSE_|PYTHONPATH$)|_(REPLICAS|IMAGE)$")
    return {name: value for name, value in os.environ.items() if not related.search(name)}


def attempt(*command: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, **options)


def output(*command: str | Path, **options: Any) -> str:
    """What the command prints. If it fails, the test does."""
    done = attempt(*command, **options)
    if done.returncode:
        sys.exit(f"{done.stdout}{done.stderr}Failed: {shlex.join(map(str, command))}")
    return done.stdout.strip()


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"{what}: expected {wanted!r}, and got {found!r}.")


def require_programs(purpose: str, *programs: str) -> None:
    if missing := [program for program in programs if not shutil.which(program)]:
        sys.exit(f"{purpose} needs {', '.join(missing)} on PATH. See docs/development.md.")

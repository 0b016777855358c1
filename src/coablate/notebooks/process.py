"""Has a request carried out in a process of its own, and passes on its progress and its error.

Prefect reads its settings only once, from the environment, and cannot share a notebook's running
event loop. A process also ends on an interruption, with all the servers that it started.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coablate.caller import PROGRESS_MARK, Caller
from coablate.errors import CoablateError
from coablate.requests import Request

# It is named and not imported, since this package lies below the flows.
_PROCESS = "coablate_flows.api_process"
# Jupyter sets the first, and the process would then draw its bars with codes that no cell knows.
_FORCING_A_TERMINAL = ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE")


@dataclass(frozen=True)
class Envelope:
    """What the process reads, pickled, from its standard input."""

    request: Request
    caller: Caller
    # Standard output will not do, because a plug-in may print.
    reply_file: Path


@dataclass(frozen=True)
class Reply:
    """What the process writes, pickled, before it ends."""

    error: CoablateError | None = None
    # The scores of `ProbeModel`. The other requests write files.
    rows: list[dict[str, Any]] = field(default_factory=list)


def submit(request: Request, saved_study: Path | None = None) -> Reply:
    """Wait until the request has been carried out, or raise its error."""
    caller = Caller(
        is_python=True,
        saved_study=saved_study,
        redraws_progress="ipykernel" in sys.modules or sys.stderr.isatty(),
    )
    with tempfile.NamedTemporaryFile() as reply_file:
        status = _run_process(Envelope(request, caller, Path(reply_file.name)))
        pickled = reply_file.read()
    if not pickled:
        how = f"by signal {-status}" if status < 0 else f"with status {status}"
        raise CoablateError(f"The process that did the work ended {how}, before it had finished.")
    reply: Reply = pickle.loads(pickled)
    if reply.error:
        raise reply.error
    return reply


def _run_process(envelope: Envelope) -> int:
    env = {name: value for name, value in os.environ.items() if name not in _FORCING_A_TERMINAL}
    with tempfile.TemporaryFile() as stdin:
        pickle.dump(envelope, stdin)
        stdin.seek(0)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", _PROCESS],
            env=env | {"PYTHONIOENCODING": "utf-8"},
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
    with process:
        assert process.stderr
        try:
            _relay(process.stderr)
        except BaseException:
            process.send_signal(signal.SIGTERM)
            process.communicate()
            raise
        return process.wait()


def _relay(lines: Iterable[str]) -> None:
    """Print the lines. Whatever follows a line of progress takes its place."""
    eraser = ""
    for line in lines:
        is_progress = line.startswith(PROGRESS_MARK)
        if is_progress:
            line = line.removeprefix(PROGRESS_MARK).rstrip("\n")
        print(eraser + line, end="", file=sys.stderr, flush=True)
        eraser = f"\r{' ' * len(line)}\r" if is_progress else ""
    print(eraser, end="", file=sys.stderr, flush=True)

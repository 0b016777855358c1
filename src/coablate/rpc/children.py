"""Child processes that never outlive their parent.

Each leads a process group of its own, so Ctrl-C reaches only the parent, which ends them in
order. A parent that is killed cannot, so a guardian (this module, as a program) stands by.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

_SECONDS_TO_STOP = 5


class Children:
    """Starts child processes, and ends them all when its `with` block ends."""

    def __init__(self) -> None:
        self._processes: list[subprocess.Popen[str]] = []
        self._lock = threading.Lock()
        self._is_over = False
        # It comes with the first child. A command that uses running servers has none.
        self._guardian: subprocess.Popen[str] | None = None

    def start(
        self,
        module: str,
        *arguments: str,
        env: Mapping[str, str],
        log: Path,
        pipe: bool = False,
        cwd: Path | None = None,
    ) -> "subprocess.Popen[str]":
        """Run a Python module. Its output goes to the log, or with `pipe` only its errors do."""
        with self._lock, log.open("a") as log_file:
            if self._is_over:
                raise RuntimeError("The run is over.")
            self._guardian = self._guardian or _start_guardian()
            process = subprocess.Popen(
                # -P: a file of the user's in the working folder must not shadow a library.
                [sys.executable, "-P", "-m", module, *arguments],
                env={**os.environ, **env},
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE if pipe else log_file,
                stderr=log_file,
                text=True,
                start_new_session=True,
            )
            self._processes.append(process)
            print(process.pid, file=self._guardian.stdin, flush=True)
        return process

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._is_over = True
        if self._guardian is None:
            return
        assert self._guardian.stdin
        self._guardian.stdin.close()
        for process in self._processes:
            process.communicate()
        self._guardian.wait()


def _start_guardian() -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [sys.executable, "-I", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )


def _signal_groups(groups: Collection[int], signum: int) -> list[int]:
    reached = []
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signum)
            reached.append(group)
    return reached


def _guard() -> None:
    """Collect process groups until the parent closes the pipe or dies, and then end them."""
    groups = _signal_groups([int(line) for line in sys.stdin], signal.SIGTERM)
    deadline = time.monotonic() + _SECONDS_TO_STOP
    while groups and time.monotonic() < deadline:
        time.sleep(0.05)
        groups = _signal_groups(groups, 0)
    _signal_groups(groups, signal.SIGKILL)


if __name__ == "__main__":
    _guard()

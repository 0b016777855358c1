"""Notices and progress bars, on standard error."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from coablate.caller import PROGRESS_MARK, current_caller

_SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_LIVE_LINES = 30, 1
_BLOCKS = 20

# Without markup, brackets in a user's names and words stay as they are.
stderr = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


class _AsNotices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        stderr.print(f"Notice: {self.format(record)}")


def show_warnings() -> None:
    """Print logged warnings as notices, such as that a service is being waited for."""
    log = logging.getLogger("coablate")
    log.handlers, log.propagate = [_AsNotices(logging.WARNING)], False


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


class Bar:
    """One stage's progress. Steps that were cached do not count towards the time left."""

    def __init__(self, title: str, steps: int, display: Progress, writes_lines: bool) -> None:
        self._writes_lines = writes_lines
        self._title = title
        self._steps = steps
        self._display = display
        self._task = display.add_task(title, total=steps, status="")
        self._shares: dict[int, float] = {}
        self._done = self._cached = 0
        self._started = self._first_work = self._last_line = time.monotonic()
        self._lock = threading.Lock()
        self._is_live = writes_lines and current_caller().redraws_progress
        if self._is_live:
            self._write_line(0, f"0/{steps}")

    def advance(self, step: int, share: float) -> None:
        with self._lock:
            self._shares[step] = share
            self._show()

    def finish(self, step: int, cached: bool) -> None:
        with self._lock:
            self._shares.pop(step, None)
            self._done += 1
            self._cached += cached
            # Time spent on cached steps says nothing of the others.
            if self._done == self._cached and not self._shares:
                self._first_work = time.monotonic()
            self._show()

    def skip(self, steps: int) -> None:
        """Count some steps as cached, before any other has begun."""
        self._done = self._cached = steps
        self._first_work = time.monotonic()

    @property
    def deserves_summary(self) -> bool:
        """Whether the stage gets a closing line.

        A notebook keeps every line in its cell, where those of no work would bury the rest.
        """
        return not (self._is_live and self._cached == self._steps)

    def summary(self) -> str:
        steps = "1 step" if self._steps == 1 else f"{self._steps} steps"
        elapsed = _clock(time.monotonic() - self._started)
        return f"{self._title:<12} {steps}, {self._cached} cached, {elapsed}"

    def _show(self) -> None:
        now = time.monotonic()
        completed = self._done + sum(self._shares.values())
        status = f"{self._done}/{self._steps}"
        if (computed := completed - self._cached) > 0:
            left = (now - self._first_work) * (self._steps - completed) / computed
            status += f", about {_clock(left)} left"
        self._display.update(self._task, completed=completed, status=status)
        # A log file gets a line now and then in place of a bar.
        pause = _SECONDS_BETWEEN_LIVE_LINES if self._is_live else _SECONDS_BETWEEN_LINES
        if self._writes_lines and now - self._last_line > pause:
            self._last_line = now
            self._write_line(completed / self._steps, status)

    def _write_line(self, share: float, status: str) -> None:
        if self._is_live:
            bar = ("█" * int(share * _BLOCKS)).ljust(_BLOCKS, "░")
            line = f"{PROGRESS_MARK}{self._title:<12} {bar} {share:.0%}, {status}\n"
            print(line, end="", file=sys.stderr, flush=True)
        else:
            stderr.print(f"{self._title:<12} {share:.0%}, {status}")


@contextmanager
def progress_bar(title: str, steps: int, quiet: bool = False) -> Iterator[Bar]:
    display = Progress(
        TextColumn("{task.description:<12}"),
        BarColumn(),
        TextColumn("{task.percentage:3.0f}%  {task.fields[status]}"),
        console=stderr,
        transient=True,
        redirect_stdout=False,
        disable=quiet or not stderr.is_interactive,
    )
    bar = Bar(title, steps, display, writes_lines=display.disable and not quiet)
    if not display.disable:
        display.start()
    try:
        yield bar
    finally:
        if not display.disable:
            display.stop()
    if not quiet and bar.deserves_summary:
        stderr.print(bar.summary())

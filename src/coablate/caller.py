"""Who asked for this process's work, so that a message can name things as that caller knows them.

A process serves one caller. It is the command line, unless `coablate.api` started the process.
"""

import shlex
from dataclasses import dataclass
from pathlib import Path

# It begins a line of progress, for a caller that `redraws_progress`.
PROGRESS_MARK = "\x01"


@dataclass(frozen=True)
class Caller:
    is_python: bool = False
    # The file in which a study that was given as a dict has been saved.
    saved_study: Path | None = None
    # Whether it draws each line of progress over the one before.
    redraws_progress: bool = False


# Not a context variable, which the threads that run a stage's steps would not inherit.
_caller = Caller()


def current_caller() -> Caller:
    return _caller


def set_caller(caller: Caller) -> None:
    global _caller
    _caller = caller


def argument(name: str, value: object = None) -> str:
    """A request's field, for a message: --second-order 5, or in Python `second_order=5`.

    A list is for a flag that may be repeated.
    """
    if _caller.is_python:
        if isinstance(value, Path):
            value = str(value)
        return f"`{name}`" if value is None else f"`{name}={value!r}`"
    flag = "--" + name.replace("_", "-")
    if isinstance(value, list):
        return " ".join(f"{flag} {shlex.quote(member)}" for member in value)
    return flag if value is None else f"{flag} {value}"


def file_place(path: Path, line: int | None = None) -> str:
    """A file and its line, to begin a message. The author of a dict has seen neither."""
    if path == _caller.saved_study:
        return "The study"
    return str(path) if line is None else f"{path}, line {line}"

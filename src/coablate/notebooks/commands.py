"""Runs a command of coablate for the Python API, and passes on its progress and its error."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Container, Iterable, Mapping
from itertools import chain
from typing import Any

from grpc import StatusCode

from coablate.errors import ERROR_FILE, LIVE_PROGRESS, PROGRESS_MARK, CoablateError, require
from coablate.notebooks.studies import AnyStudy, study_file

# Jupyter sets the first, and the command would then draw its bars with codes that no cell knows.
_FORCING_A_TERMINAL = ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE")
_REPEATABLE = ("template", "strip", "missing")


def run_command(command: str, study: AnyStudy, **flags: object) -> None:
    """Run a command on a study, which is a file or a dict, and wait for it to end.

    `second_order=5` is the flag `--second-order=5`. True gives a bare flag, and None or False none.
    """
    file = study_file(study)
    # The lines of the file in which a dict was saved would mean nothing to its user.
    place = rf"{re.escape(str(file))}(, line \d+)?" if isinstance(study, Mapping) else "(?!)"
    _run(command, flags, ["--", str(file)], place, subprocess.DEVNULL)


def json_lines_of(command: str, **flags: object) -> list[dict[str, Any]]:
    """What a command that takes no study prints with `--json`."""
    with tempfile.TemporaryFile() as output:
        _run(command, flags, ["--json"], "(?!)", output.fileno())
        output.seek(0)
        return list(map(json.loads, output))


def _run(
    command: str, flags: Mapping[str, object], last: list[str], place: str, stdout: int
) -> None:
    """`place` is a pattern for what messages should call "The study"."""
    options = [option for name, given in flags.items() for option in _options(name, given)]

    def reworded(message: str) -> str:
        return _with_arguments(re.sub(place, "The study", message), flags)

    env = {name: value for name, value in os.environ.items() if name not in _FORCING_A_TERMINAL}
    # Otherwise a wrong flag is told of in a box, whose border is the last line.
    env["TYPER_USE_RICH"] = "0"
    if "ipykernel" in sys.modules or sys.stderr.isatty():
        env[LIVE_PROGRESS] = "1"
    # In a process of its own, because Prefect reads its settings only once, from the environment.
    # That also keeps it out of a notebook's running event loop.
    with (
        tempfile.NamedTemporaryFile("r", encoding="utf-8") as error_file,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "coablate_flows", *command.split(), *options, *last],
            env=env | {ERROR_FILE: error_file.name, "PYTHONIOENCODING": "utf-8"},
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        assert process.stderr
        try:
            last_line = _relay(map(reworded, process.stderr))
        except BaseException:
            process.send_signal(signal.SIGTERM)
            process.communicate()
            raise
        process.wait()
        # A command that crashed has written none, and ends on its exception.
        message = reworded(error_file.read()) or last_line.strip().removeprefix("Error: ")
    if process.returncode:
        status = StatusCode.INVALID_ARGUMENT if process.returncode == 2 else StatusCode.INTERNAL
        raise CoablateError(message, status)


def _options(name: str, given: object) -> list[str]:
    values = list(given) if isinstance(given, list | tuple) else [given]
    # The command would silently take the last.
    require(
        len(values) < 2 or name in _REPEATABLE,
        f"`{name}` takes one value, and not {len(values)}. Make a call for each.",
    )
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for value in values
        if value is not None and value is not False
    ]


def _with_arguments(message: str, names: Container[str]) -> str:
    """With a function's arguments in place of their flags. A quoted command keeps its own."""

    def reworded(found: re.Match[str]) -> str:
        name = (found[1] or "").replace("-", "_")
        return f"`{name}`" if name in names else found[0]

    return re.sub(r"`[^`]*`|(?<!\S)'?--([a-z][a-z-]*)'?(?![\w/])", reworded, message)


def _relay(lines: Iterable[str]) -> str:
    """Print the lines, each over the line of progress before it, and return the last."""
    last, width = "", 0
    # The empty line at the end clears any that is left.
    for line in chain(lines, [""]):
        cleared = f"\r{' ' * width}\r" if width else ""
        if line.startswith(PROGRESS_MARK):
            line = line[1:].rstrip("\n")
            width = len(line)
        else:
            last, width = line or last, 0
        print(cleared + line, end="", file=sys.stderr, flush=True)
    return last

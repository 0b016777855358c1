"""The `coablate` command. Results go to standard output, and all else to standard error.

Each command imports what it needs when it runs, so a service's image needs no library of the flows.
"""

import atexit
import errno
import gc
import io
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from coablate import __version__
from coablate.errors import CoablateError
from coablate.libraries import not_installed, prepare_own_process
from coablate.settings import load_settings
from coablate_flows.cli import (
    corpus,
    dataset,
    discriminate,
    explain,
    export,
    find,
    imports,
    plan,
    probe,
    run,
    setup,
    stack,
    store,
)
from coablate_flows.terminal import exit_with_error

_UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST)

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for commands in (
    setup,
    run,
    plan,
    explain,
    export,
    imports,
    find,
    corpus,
    probe,
    discriminate,
    dataset,
    store,
    stack,
):
    app.add_typer(commands.app)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"coablate {__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Remove co-occurrences from a corpus, retrain word embeddings, and measure what is lost."""


def main() -> None:
    prepare_own_process()
    # Searching the libraries' objects for cycles would take a second at each exit.
    atexit.register(gc.freeze)
    # Results are UTF-8 in any locale, as the files are.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="coablate")
    except CoablateError as error:
        exit_with_error(str(error), 2 if error.is_bad_input else 1)
    except ModuleNotFoundError as error:
        exit_with_error(str(not_installed(error.name)), 2)
    except OSError as error:
        exit_with_error(*_explained(error))


def _explained(error: OSError) -> tuple[str, int]:
    """The message and the exit status."""
    if not isinstance(error.filename, str | Path):
        return f"{error.strerror or error}.", 1
    file = Path(error.filename)
    with suppress(CoablateError):
        home = load_settings().home
        # Making the folder can fail at one above it.
        is_home = file.is_relative_to(home) or home.is_relative_to(file)
        if is_home and error.errno in _UNWRITABLE:
            return (
                f"Cannot write to {home}, where coablate keeps its work ({error.strerror}: "
                f"{file}). Set COABLATE_HOME to a folder that you may write to."
            ), 2
    return f"Cannot use {file}: {error.strerror}.", 1

"""The `coablate` command. Results go to standard output, and all else to standard error.

Each command imports what it needs when it runs, so a service's image needs no library of the flows.
"""

import io
import sys
from typing import Annotated

import typer

from coablate import __version__
from coablate.errors import CoablateError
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
    report,
    run,
    setup,
    stack,
    store,
)
from coablate_flows.failures import worded_failures
from coablate_flows.terminal import stderr

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for commands in (
    setup,
    run,
    plan,
    explain,
    report,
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
    # Results are UTF-8 in any locale, as the files are.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        with worded_failures():
            app(prog_name="coablate")
    except CoablateError as error:
        stderr.print(f"Error: {error}")
        sys.exit(2 if error.is_bad_input else 1)

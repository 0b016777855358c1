"""The command `report`."""

from pathlib import Path
from typing import Annotated

import typer

from coablate_flows.terminal import stderr

app = typer.Typer()


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of results.")],
) -> None:
    """Write the report, its figures and its LaTeX tables again, from a folder of results alone."""
    from coablate_flows.outputs.reports import write_report
    from coablate_flows.outputs.summary import print_summary

    print_summary(write_report(folder))
    stderr.print(f"The report is {folder / 'report.html'}")

"""The command `report`."""

from pathlib import Path
from typing import Annotated

import typer

from coablate_flows.terminal import stderr

app = typer.Typer()


@app.command()
def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder of results.")],
    no_text: Annotated[
        bool,
        typer.Option(
            "--no-text",
            help="Write only report-no-text.html, a page with nothing of the corpus's text.",
        ),
    ] = False,
) -> None:
    """Write the report, its figures and its LaTeX tables again, from a folder of results alone."""
    from coablate_flows.outputs.reports import write_report, write_report_without_text
    from coablate_flows.outputs.summary import print_summary

    if no_text:
        page = write_report_without_text(folder)
        stderr.print(f"The page without the corpus's text is {page}. Other files there have text.")
        return
    print_summary(write_report(folder))
    stderr.print(f"The report is {folder / 'report.html'}")

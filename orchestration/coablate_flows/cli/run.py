"""The command `run`."""

from pathlib import Path
from typing import Annotated

import typer

from coablate.requests import RunStudy
from coablate_flows.cli.options import RemoteFlag, StudyArgument, StudyEncoding
from coablate_flows.cli.printing import print_written
from coablate_flows.execution import carry_out

app = typer.Typer()


@app.command()
def run(
    study_file: StudyArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    encoding: StudyEncoding = "utf-8",
    remote: RemoteFlag = False,
) -> None:
    """Run a study. Steps that an earlier run finished are not repeated."""
    request = RunStudy(study=study_file, out=out, encoding=encoding, remote=remote)
    print_written(carry_out(request))

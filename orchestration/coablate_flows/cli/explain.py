"""The command `explain`."""

from pathlib import Path
from typing import Annotated

import typer

from coablate.requests import ArmToExplain, ExplainScore
from coablate_flows.cli.options import NameOption, RemoteFlag, StudyArgument, StudyEncoding
from coablate_flows.cli.printing import print_written
from coablate_flows.execution import carry_out

app = typer.Typer()


@app.command()
def explain(
    study_file: StudyArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    corpus: NameOption = None,
    dataset: NameOption = None,
    probe: Annotated[str | None, typer.Option(help="By default, the first that can be.")] = None,
    arm: Annotated[ArmToExplain, typer.Option(case_sensitive=False)] = ArmToExplain.WITH,
    edit: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Explain the text without this edit's sentences."),
    ] = None,
    concept: Annotated[str | None, typer.Option(help="Explain this concept's lift alone.")] = None,
    item: Annotated[
        int | None, typer.Option(metavar="N", help="Explain this item of a paradigm alone.")
    ] = None,
    region: Annotated[
        str | None, typer.Option(metavar="CONDITION:N", help="Explain this region of a suite.")
    ] = None,
    parts: Annotated[
        int | None,
        typer.Option(metavar="N", help="Also explain so many concepts or paradigms, one by one."),
    ] = None,
    no_verify: Annotated[
        bool, typer.Option("--no-verify", help="Do not retrain to check the prediction.")
    ] = False,
    encoding: StudyEncoding = "utf-8",
    remote: RemoteFlag = False,
) -> None:
    """Find the sentences that taught the model, and prove it by retraining without them."""
    request = ExplainScore(
        study=study_file,
        out=out,
        corpus=corpus,
        dataset=dataset,
        probe=probe,
        arm=arm,
        edit=edit,
        concept=concept,
        item=item,
        region=region,
        verify=not no_verify,
        parts=parts,
        encoding=encoding,
        remote=remote,
    )
    print_written(carry_out(request))

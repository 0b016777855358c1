"""The command `discriminate`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from coablate.errors import require
from coablate.settings import load_settings
from coablate_flows.cli.options import VECTOR_SOURCES, JsonFlag, StripOption

app = typer.Typer()


@app.command()
def discriminate(
    vectors: Annotated[
        list[str], typer.Option(metavar="FILE", help=f"{VECTOR_SOURCES} May be repeated.")
    ],
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Has train.txt, validation.txt and truth.txt. Default: the published task.",
        ),
    ] = None,
    systems: Annotated[
        str,
        typer.Option(
            metavar="A,B",
            help="Such as cosine, two-step, v4-svm-g, light, best; `paper` is all of the paper's.",
        ),
    ] = "paper",
    triple: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORD,WORD,ATTRIBUTE", help="Answer this, with the evidence. May be repeated."
        ),
    ] = None,
    triples: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Answer these, and score them if they have labels."),
    ] = None,
    train: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="train, validation or both. Default: as in the paper."),
    ] = None,
    folds: Annotated[str, typer.Option(metavar="A,B", help="grouped, plain or both.")] = "grouped",
    test: Annotated[bool, typer.Option(help="Score on test. Choose a system without it.")] = True,
    language_model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="For `best`. May be repeated.")
    ] = None,
    encoding: Annotated[str, typer.Option(help="Of the files of triples.")] = "utf-8",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write scores, tables and answers.")
    ] = None,
    strip: StripOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Tell whether an attribute is true of one word and not of another (SemEval-2018 Task 10)."""
    from coablate_flows.outputs.discrimination import print_outcome, write_outputs
    from coablate_flows.outputs.folder import ATTRIBUTE_FILES, claimed_folder
    from coablate_flows.pipeline.discrimination import compare_systems
    from coablate_flows.pipeline.runner import open_runner
    from coablate_flows.study.discrimination import Problem, check_models, from_flags

    require(not (triple and triples), "Give either --triple or --triples.")
    chosen = from_flags(
        vectors=vectors,
        strip=strip,
        data=data,
        triples=triples,
        encoding=encoding,
        systems=systems,
        train=train,
        folds=folds,
        test=test,
        language_models=language_model,
    )
    settings = load_settings()
    check_models(settings, chosen)
    problem = Problem.load(chosen, triple or ())
    with ExitStack() as held:
        if out:
            held.enter_context(claimed_folder(out, ATTRIBUTE_FILES, chosen.files()))
        with open_runner(settings, "discriminate") as runner:
            outcome = compare_systems(problem, runner)
        if out:
            write_outputs(out, outcome)
    print_outcome(outcome, bool(triple), as_json)

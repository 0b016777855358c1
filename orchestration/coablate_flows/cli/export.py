"""The command `export`."""

from pathlib import Path
from typing import Annotated

import typer

from coablate.requests import MAX_SEED, ExportFiles, ExportKind
from coablate_flows.cli.options import (
    WHERE_SEVERAL,
    NameOption,
    StackStoreFlag,
    StudyArgument,
    StudyEncoding,
)
from coablate_flows.cli.printing import print_written
from coablate_flows.execution import carry_out

app = typer.Typer()


@app.command()
def export(
    what: Annotated[ExportKind, typer.Argument(case_sensitive=False)],
    study_file: StudyArgument,
    out: Annotated[
        Path,
        typer.Option(
            metavar="PATH",
            help="A file, which may end in .gz, .bz2, .xz or .zst; for model or arms, a folder.",
        ),
    ],
    arm: Annotated[
        str,
        typer.Option(
            help="with, without, placebo, blind, blind_placebo, inserted or rewritten. Without it, "
            "a corpus is written whole, with the reserve."
        ),
    ] = "",
    corpus: NameOption = None,
    dataset: NameOption = None,
    rule: NameOption = None,
    dose: Annotated[float | None, WHERE_SEVERAL] = None,
    replacement: NameOption = None,
    second_order: NameOption = None,
    route: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Blind arms: the ladder's step that ends with this route."
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=1, max=MAX_SEED, help="Each has a split of its own.")
    ] = 1,
    binary: Annotated[bool, typer.Option("--binary", help="Vectors: the binary format.")] = False,
    contexts: Annotated[
        bool, typer.Option("--contexts", help="Vectors: the output vectors.")
    ] = False,
    as_trained: Annotated[
        bool, typer.Option("--as-trained", help="Corpus: the view's words, not the sentences.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Corpus: JSON lines.")] = False,
    parquet: Annotated[
        bool, typer.Option("--parquet", help="Arms: Parquet, in place of JSON lines.")
    ] = False,
    encoding: StudyEncoding = "utf-8",
    remote: StackStoreFlag = False,
) -> None:
    """Write a corpus, one arm's vectors, text or language model, or all arms for your trainer."""
    request = ExportFiles(
        study=study_file,
        what=what,
        out=out,
        arm=arm,
        seed=seed,
        corpus=corpus,
        dataset=dataset,
        rule=rule,
        dose=dose,
        replacement=replacement,
        second_order=second_order,
        route=route,
        binary=binary,
        contexts=contexts,
        as_trained=as_trained,
        as_json=as_json,
        parquet=parquet,
        encoding=encoding,
        remote=remote,
    )
    print_written(carry_out(request))

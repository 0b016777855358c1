"""The command `probe`."""

from pathlib import Path
from typing import Annotated

import typer

from coablate.requests import ProbeModel, ProtocolName, probe_names, set_names
from coablate_flows.cli.options import (
    VECTOR_SOURCES,
    JsonFlag,
    LanguageOption,
    MissingOption,
    ProtocolOption,
    StripOption,
)
from coablate_flows.cli.printing import print_scores
from coablate_flows.execution import carry_out

app = typer.Typer()


@app.command()
def probe(
    language: LanguageOption,
    vectors: Annotated[str, typer.Option(metavar="FILE", help=VECTOR_SOURCES)] = "",
    model: Annotated[
        str, typer.Option(metavar="hf:NAME", help="Or a causal language model, by name or folder.")
    ] = "",
    pairs: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A concept-trait file or, for --model, minimal pairs or their folder.",
        ),
    ] = None,
    template: Annotated[
        list[str] | None,
        typer.Option(help="For --model: 'The {concept} is {trait}.' May be repeated."),
    ] = None,
    suite: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For --model: a SyntaxGym suite, or their folder."),
    ] = None,
    start_token: Annotated[
        bool, typer.Option(help="For --suite: score a sentence after the model's start token.")
    ] = True,
    surprisals: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For --model: write each word's surprisal, as Parquet."),
    ] = None,
    sets: Annotated[Path | None, typer.Option(metavar="FILE", help="A file of word sets.")] = None,
    targets: Annotated[
        str, typer.Option(metavar="X,Y", help="Two of the sets, or single words.")
    ] = "",
    attributes: Annotated[
        str, typer.Option(metavar="A,B", help="The two sets that they lean to.")
    ] = "",
    ratings: Annotated[Path | None, typer.Option(metavar="FILE", help="A file of ratings.")] = None,
    missing: MissingOption = None,
    contexts: Annotated[
        str | None, typer.Option(metavar="FILE", help="Output vectors, for `association`.")
    ] = None,
    protocol: ProtocolOption = ProtocolName.CONTROLLED,
    probes: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Default: the protocol's, or else weat, lean or ratings."),
    ] = None,
    encoding: Annotated[str, typer.Option(help="Of the dataset's file.")] = "utf-8",
    strip: StripOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure what any vectors, or any causal language model, know of a dataset."""
    request = ProbeModel(
        language=language,
        vectors=vectors,
        contexts=contexts,
        strip=tuple(strip or ()),
        model=model,
        template=tuple(template or ()),
        pairs=pairs,
        suite=suite,
        start_token=start_token,
        surprisals=surprisals,
        sets=sets,
        targets=set_names(targets),
        attributes=set_names(attributes),
        ratings=ratings,
        missing=tuple(missing or ()),
        encoding=encoding,
        protocol=protocol,
        probes=probe_names(probes or ""),
    )
    print_scores(carry_out(request), as_json)

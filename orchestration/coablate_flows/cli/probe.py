"""The command `probe`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coablate.errors import require
from coablate.settings import load_settings
from coablate_flows.cli.options import (
    VECTOR_SOURCES,
    JsonFlag,
    LanguageOption,
    Protocol,
    ProtocolOption,
    StripOption,
)

if TYPE_CHECKING:
    from coablate_flows.inputs.datasets.kinds import LoadedDataset

app = typer.Typer()


@app.command()
def probe(
    vectors: Annotated[str, typer.Option(metavar="FILE", help=VECTOR_SOURCES)],
    language: LanguageOption,
    pairs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A concept-trait file.")
    ] = None,
    sets: Annotated[Path | None, typer.Option(metavar="FILE", help="A file of word sets.")] = None,
    targets: Annotated[
        str, typer.Option(metavar="X,Y", help="Two of the sets, or single words.")
    ] = "",
    attributes: Annotated[
        str, typer.Option(metavar="A,B", help="The two sets that they lean to.")
    ] = "",
    ratings: Annotated[Path | None, typer.Option(metavar="FILE", help="A file of ratings.")] = None,
    contexts: Annotated[
        str | None, typer.Option(metavar="FILE", help="Output vectors, for `association`.")
    ] = None,
    protocol: ProtocolOption = Protocol.CONTROLLED,
    probes: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Default: the protocol's, or else weat, lean or ratings."),
    ] = None,
    encoding: Annotated[str, typer.Option(help="Of the dataset's file.")] = "utf-8",
    strip: StripOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure what any vectors know of a dataset: pairs, word sets or ratings."""
    from coablate.nlp.languages import get_language
    from coablate_flows.outputs.summary import print_probes
    from coablate_flows.pipeline.probe_vectors import probe_file
    from coablate_flows.study.keys import Method

    code = get_language(language.lower()).code
    file, loaded = _dataset(pairs, sets, _listed(targets), _listed(attributes), ratings, encoding)
    named = probes.replace(",", " ").split() or [probes] if probes else loaded.leading_probes
    method = Method.model_validate(
        {"protocol": protocol.value} | ({"probes": named} if named else {})
    )
    scores, decimals = probe_file(
        load_settings(), vectors, contexts, file, loaded, code, method, strip or ()
    )
    if as_json:
        for score in scores:
            print(json.dumps(score))
    else:
        print_probes(scores, decimals)


def _listed(names: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, names.split(",")))))


def _dataset(
    pairs: Path | None,
    sets: Path | None,
    targets: list[str],
    attributes: list[str],
    ratings: Path | None,
    encoding: str,
) -> tuple[Path, "LoadedDataset"]:
    from coablate_flows.inputs.datasets.pairs import PairDataset
    from coablate_flows.inputs.datasets.ratings.dataset import RatingsDataset
    from coablate_flows.inputs.datasets.ratings.files import RatingsKeys
    from coablate_flows.inputs.datasets.word_sets.dataset import WordSetDataset

    require(bool(pairs) != bool(sets or ratings), "Give one of --pairs, --sets and --ratings.")
    if sets and not ratings:
        require(targets and attributes, "--sets needs --targets X,Y and --attributes A,B.")
        return sets, WordSetDataset.read(sets, targets, attributes, encoding)
    require(not (targets or attributes), "--targets and --attributes are for --sets alone.")
    if ratings:
        return ratings, RatingsDataset.read(ratings, RatingsKeys(), encoding, sets)
    assert pairs
    return pairs, PairDataset.read(pairs, encoding)

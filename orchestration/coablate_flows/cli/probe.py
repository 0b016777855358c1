"""The command `probe`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coablate.errors import InputError, require
from coablate.settings import load_settings
from coablate_flows.cli.options import (
    VECTOR_SOURCES,
    JsonFlag,
    LanguageOption,
    MissingOption,
    Protocol,
    ProtocolOption,
    StripOption,
)

if TYPE_CHECKING:
    from coablate_flows.inputs.datasets.kinds import LoadedDataset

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
    protocol: ProtocolOption = Protocol.CONTROLLED,
    probes: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Default: the protocol's, or else weat, lean or ratings."),
    ] = None,
    encoding: Annotated[str, typer.Option(help="Of the dataset's file.")] = "utf-8",
    strip: StripOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure what any vectors, or any causal language model, know of a dataset."""
    from coablate.nlp.languages import get_language
    from coablate_flows.inputs.datasets.sentences.paradigms import has_paradigms
    from coablate_flows.outputs.summary import print_paradigms, print_probes
    from coablate_flows.pipeline.probe_language_model import probe_language_model
    from coablate_flows.pipeline.probe_vectors import probe_file
    from coablate_flows.study.keys import Method

    code = get_language(language.lower()).code
    require(bool(vectors) != bool(model), "Give either --vectors or --model.")
    require(ratings or not missing, "--missing is for --ratings.")
    if model:
        others = sets or targets or attributes or ratings or contexts or strip
        require(pairs and not others, "--model takes --pairs, and no other dataset or vectors.")
        assert pairs
        file, datasets = pairs, _sentences(pairs, template or [], encoding)
        loaded = next(iter(datasets.values()))
    else:
        require(not template, "--template is for --model.")
        sides = _listed(targets), _listed(attributes)
        file, loaded = _dataset(pairs, sets, *sides, ratings, missing or [], encoding)
    named = probes.replace(",", " ").split() or [probes] if probes else loaded.leading_probes
    method = Method.model_validate(
        {"protocol": protocol.value} | ({"probes": named} if named else {})
    )
    settings, is_by_paradigm = load_settings(), bool(model) and has_paradigms(file)
    if model:
        probed = probe_language_model(settings, model, datasets, code, method)
        scores, decimals = next(iter(probed.values()))
    else:
        scores, decimals = probe_file(
            settings, vectors, contexts, file, loaded, code, method, strip or ()
        )
    if is_by_paradigm:
        scores = [{"paradigm": name} | row for name, (rows, _) in probed.items() for row in rows]
    if as_json:
        for score in scores:
            print(json.dumps(score))
    elif is_by_paradigm:
        print_paradigms(scores, decimals)
    else:
        print_probes(scores, decimals, loaded.wording)


def _listed(names: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, names.split(",")))))


def _dataset(
    pairs: Path | None,
    sets: Path | None,
    targets: list[str],
    attributes: list[str],
    ratings: Path | None,
    missing: list[str],
    encoding: str,
) -> tuple[Path, "LoadedDataset"]:
    from coablate_flows.inputs.datasets.pairs import PairDataset
    from coablate_flows.inputs.datasets.ratings.dataset import RatingsDataset
    from coablate_flows.inputs.datasets.ratings.files import RatingsKeys
    from coablate_flows.inputs.datasets.word_sets.dataset import WordSetDataset

    require(bool(pairs) != bool(sets or ratings), "Give one of --pairs, --sets and --ratings.")
    if sets and not ratings:
        require(targets and attributes, "--sets needs both --targets and --attributes.")
        return sets, WordSetDataset.read(sets, targets, attributes, encoding)
    require(not (targets or attributes), "--targets and --attributes are for --sets alone.")
    if ratings:
        return ratings, RatingsDataset.read(ratings, RatingsKeys(missing=missing), encoding, sets)
    assert pairs
    return pairs, PairDataset.read(pairs, encoding)


def _sentences(path: Path, templates: list[str], encoding: str) -> dict[str, "LoadedDataset"]:
    """By the name of its file, or of each of its paradigms."""
    from coablate_flows.inputs.datasets.pairs import PairDataset
    from coablate_flows.inputs.datasets.sentences.minimal_pairs import MinimalPairsDataset
    from coablate_flows.inputs.datasets.sentences.paradigms import has_paradigms, paradigm_files
    from coablate_flows.inputs.datasets.sentences.templates import TemplateDataset, checked_template

    try:
        checked = list(dict.fromkeys(map(checked_template, templates)))
    except ValueError as error:
        raise InputError(f"--template {error}.") from None
    if checked:
        return {path.name: TemplateDataset.of(PairDataset.read(path, encoding), checked, path)}
    if has_paradigms(path):
        names = paradigm_files(path)
        return {name: MinimalPairsDataset.read_paradigm(path, name, encoding) for name in names}
    return {path.name: MinimalPairsDataset.read(path, encoding)}

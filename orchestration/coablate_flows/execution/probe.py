"""Carries out `ProbeModel`."""

from contextlib import ExitStack
from pathlib import Path

from coablate.caller import argument
from coablate.errors import InputError, require
from coablate.nlp.languages import get_language
from coablate.requests import ProbeModel
from coablate.settings import load_settings
from coablate_flows.execution.outcomes import ProbeScores
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.datasets.pairs import PairDataset
from coablate_flows.inputs.datasets.ratings.dataset import RatingsDataset
from coablate_flows.inputs.datasets.ratings.files import RatingsKeys
from coablate_flows.inputs.datasets.sentences.base import ParadigmDataset
from coablate_flows.inputs.datasets.sentences.minimal_pairs import MinimalPairsDataset
from coablate_flows.inputs.datasets.sentences.paradigms import has_paradigms, paradigm_files
from coablate_flows.inputs.datasets.sentences.suites import SuiteDataset
from coablate_flows.inputs.datasets.sentences.templates import TemplateDataset, checked_template
from coablate_flows.inputs.datasets.word_sets.dataset import WordSetDataset
from coablate_flows.outputs.guard import claimed_file
from coablate_flows.pipeline.probe_language_model import probe_language_model
from coablate_flows.pipeline.probe_vectors import probe_file
from coablate_flows.study.method import Method


def probe_model(request: ProbeModel) -> ProbeScores:
    language = get_language(request.language.lower()).code
    require(
        bool(request.vectors) != bool(request.model),
        f"Give either {argument('vectors')} or {argument('model')}.",
    )
    require(
        request.ratings or not request.missing,
        f"{argument('missing')} is for {argument('ratings')}.",
    )
    require(
        request.suite or request.start_token,
        f"Only {argument('suite')} can be scored without the start token.",
    )
    if request.model:
        return _probe_language_model(request, language)
    return _probe_vectors(request, language)


def _probe_vectors(request: ProbeModel, language: str) -> ProbeScores:
    for flag in ("template", "suite", "surprisals"):
        require(not getattr(request, flag), f"{argument(flag)} is for {argument('model')}.")
    file, dataset = _word_dataset(request)
    rows, decimals = probe_file(
        load_settings(),
        request.vectors,
        request.contexts,
        file,
        dataset,
        language,
        _method(request, dataset),
        request.strip,
    )
    return ProbeScores(rows, decimals, dataset.wording)


def _probe_language_model(request: ProbeModel, language: str) -> ProbeScores:
    other_datasets = request.sets or request.targets or request.attributes or request.ratings
    path, out = request.pairs or request.suite, request.surprisals
    has_both = request.suite and (request.pairs or request.template)
    if not path or has_both or other_datasets or request.contexts or request.strip:
        raise InputError(
            f"{argument('model')} takes {argument('pairs')} or {argument('suite')}, and no other "
            "dataset or vectors."
        )
    require(
        not out or out.suffix.lower() == ".parquet",
        f"{argument('surprisals', out)} will be a Parquet file. End its name with .parquet.",
    )
    datasets = _sentence_datasets(request, path)
    first_name, first = next(iter(datasets.items()))
    with ExitStack() as held:
        if out:
            held.enter_context(claimed_file(out, [path], flag="surprisals"))
        method = _method(request, first)
        probed = probe_language_model(load_settings(), request, datasets, language, method)
    rows, decimals = probed[first_name]
    if not has_paradigms(path):
        return ProbeScores(rows, decimals, first.wording)
    rows = [{"paradigm": name} | row for name, (scores, _) in probed.items() for row in scores]
    return ProbeScores(rows, decimals, first.wording, is_by_paradigm=True)


def _method(request: ProbeModel, dataset: LoadedDataset) -> Method:
    keys: dict[str, object] = {"protocol": request.protocol.value}
    if probes := request.probes or dataset.leading_probes:
        keys["probes"] = list(probes)
    return Method.model_validate(keys)


def _word_dataset(request: ProbeModel) -> tuple[Path, LoadedDataset]:
    """The dataset for a set of vectors, and the file that it is known by."""
    pairs, sets, ratings, encoding = request.pairs, request.sets, request.ratings, request.encoding
    targets = list(dict.fromkeys(request.targets))
    attributes = list(dict.fromkeys(request.attributes))
    sides = f"{argument('targets')} and {argument('attributes')}"
    require(
        bool(pairs) != bool(sets or ratings),
        f"Give one of {argument('pairs')}, {argument('sets')} and {argument('ratings')}.",
    )
    if sets and not ratings:
        require(targets and attributes, f"{argument('sets')} needs both {sides}.")
        return sets, WordSetDataset.read(sets, targets, attributes, encoding)
    require(not (targets or attributes), f"{sides} are for {argument('sets')} alone.")
    if ratings:
        keys = RatingsKeys(missing=list(request.missing))
        return ratings, RatingsDataset.read(ratings, keys, encoding, sets)
    assert pairs
    return pairs, PairDataset.read(pairs, encoding)


def _sentence_datasets(request: ProbeModel, path: Path) -> dict[str, LoadedDataset]:
    """The datasets for a language model, by the name of their file or of each paradigm."""
    encoding = request.encoding
    try:
        checked = list(dict.fromkeys(map(checked_template, request.template)))
    except ValueError as error:
        raise InputError(f"{argument('template')} {error}.") from None
    if checked:
        return {path.name: TemplateDataset.of(PairDataset.read(path, encoding), checked, path)}
    kind: type[ParadigmDataset] = SuiteDataset if request.suite else MinimalPairsDataset
    if has_paradigms(path):
        return {name: kind.read_paradigm(path, name, encoding) for name in paradigm_files(path)}
    return {path.name: kind.read(path, encoding)}

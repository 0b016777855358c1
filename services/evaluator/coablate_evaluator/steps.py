"""The long calls that list nouns, probe stored models and estimate effects."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from coablate.data import tables
from coablate.data.triples import PAPER_SYSTEMS
from coablate.data.vectors import read_vectors, read_vocabulary
from coablate.errors import require
from coablate.libraries import library_versions
from coablate.nlp.languages import get_language
from coablate.nlp.wordnet import wordnet_versions
from coablate.plugins.probes import PROBES, WordModel
from coablate.rpc.request_checks import (
    check_count,
    check_name,
    numbered,
    requested_language,
)
from coablate.store.artifacts import Artifacts, check_digest
from coablate.store.steps import Step, Work
from coablate.v1.evaluator_pb2 import (
    EstimateEffectsRequest,
    EvaluateRequest,
    ListNounsRequest,
    Model,
    ProbeTask,
)
from coablate_evaluator.datasets import TaskDataset
from coablate_evaluator.evaluation import Evaluation, check_models, check_nouns, check_task, word_of
from coablate_evaluator.probes.nouns import list_nouns
from coablate_evaluator.sentences.steps import sentence_reader
from coablate_evaluator.statistics.effects import (
    Difference,
    judge_family,
)
from coablate_evaluator.statistics.pairing import paired_difference

_MAX_LUCK = 1000


def _check_nouns(request: ListNounsRequest) -> dict[str, str]:
    return wordnet_versions(requested_language(request.language))


def _list_nouns(request: ListNounsRequest, work: Work) -> None:
    nouns = sorted(list_nouns(get_language(request.language)))
    work.counts["nouns"] = len(nouns)
    work.save("nouns", tables.from_rows(tables.WORDS, [(noun,) for noun in nouns]))


def _check_evaluate(request: EvaluateRequest) -> dict[str, str]:
    probes = check_task(request.task)
    check_models(request.models, task=request.task)
    check_nouns(request.nouns, probes)
    versions = {name: version for probe in probes for name, version in probe.versions().items()}
    return library_versions("scikit-learn") | versions


def open_evaluation(
    artifacts: Artifacts, models: Sequence[Model], task: ProbeTask, nouns: str = ""
) -> Evaluation:
    """Select the items from the words that every model has."""
    dataset = TaskDataset.of(task)
    listed = set(artifacts.read_optional(nouns, tables.WORDS)["word"].to_pylist())
    if dataset.sentences:
        return Evaluation(task, set(), set(), listed)
    concepts = {word_of(term, task) for term in dataset.concept_terms}
    contexts = {word_of(term, task) for term in dataset.trait_terms}
    shared: set[str] | None = None
    has_a_concept = False
    for model in models:
        contexts &= read_vocabulary(artifacts, model.contexts) if model.contexts else set()
        vocabulary = read_vocabulary(artifacts, model.vectors)
        has_a_concept |= not concepts.isdisjoint(vocabulary)
        shared = vocabulary if shared is None else shared & vocabulary
    require(
        has_a_concept,
        "no concept is in the vocabulary. Use a larger corpus, or lower `embedding.min_count`.",
    )
    return Evaluation(task, shared or set(), contexts, listed)


def read_model(artifacts: Artifacts, evaluation: Evaluation, model: Model, index: int) -> WordModel:
    vectors = read_vectors(artifacts, model.vectors, evaluation.words())
    traits = evaluation.context_words()
    outputs = read_vectors(artifacts, model.contexts, traits) if traits else {}
    require(
        len({len(vector) for vector in (*vectors.values(), *outputs.values())}) <= 1,
        f"models[{index}].contexts and its vectors differ in length. Use one model's.",
    )
    return evaluation.by_term(vectors, outputs)


def model_reader(artifacts: Artifacts, evaluation: Evaluation) -> Callable[[Model, int], Any]:
    """A function that gives a stored model as the probes read it. It takes its index too."""
    if sentences := evaluation.dataset.sentences:
        return sentence_reader(artifacts, sentences)
    return partial(read_model, artifacts, evaluation)


def save_left_out(evaluation: Evaluation, work: Work) -> None:
    work.notices += evaluation.notices()
    work.save("left_out", tables.from_rows(tables.LEFT_OUT, evaluation.left_out()))


def _evaluate(request: EvaluateRequest, work: Work) -> None:
    evaluation = open_evaluation(work.artifacts, request.models, request.task, request.nouns)
    scores: list[tuple[Any, ...]] = []
    items: list[tuple[Any, ...]] = []
    read = model_reader(work.artifacts, evaluation)
    for index, model in enumerate(request.models):
        for probe, result in evaluation.score_model(read(model, index)).items():
            label = (model.arm, model.seed, probe)
            scores.append((*label, result.score, len(result.per_item), result.baselines))
            scored = zip(evaluation.selections[probe].items, result.per_item, strict=True)
            items += [(*label, *item, score) for item, score in scored]
        work.report_progress((index + 1) / len(request.models))
    work.save("scores", tables.from_rows(tables.SCORES, scores))
    work.save("items", _item_table(items, evaluation.dataset))
    save_left_out(evaluation, work)


def _item_table(items: Sequence[tuple[Any, ...]], dataset: TaskDataset) -> pa.Table:
    """The table of items. Minimal pairs have `cluster` too, if they form enough clusters."""
    table = tables.from_rows(tables.ITEMS, items)
    if not dataset.clusters:
        return table
    pairs = tables.to_rows(table.select(["concept", "trait"]))
    numbers = [dataset.clusters.get(pair) for pair in pairs]
    return pa.table([*table.columns, numbers], schema=tables.CLUSTERED_ITEMS)


def check_equivalence(bounds: Mapping[str, float]) -> None:
    measures = {*PROBES.installed(), *PAPER_SYSTEMS}
    check_count(bounds, "equivalence", len(measures))
    for probe, bound in bounds.items():
        require(probe in measures, f"equivalence has {probe[:40]!r}, which is no probe or system.")
        require(0 < bound < math.inf, f"equivalence[{probe}] must be above 0.")


def _check_effects(request: EstimateEffectsRequest) -> dict[str, str]:
    for name, comparison in numbered(request.comparisons, "comparisons", least=1):
        check_digest(comparison.items, f"{name}.items")
        for field in ("first", "second", "contrast"):
            check_name(getattr(comparison, field), f"{name}.{field}")
        require(
            0 <= comparison.selection_luck <= _MAX_LUCK,
            f"{name}.selection_luck must be from 0 to {_MAX_LUCK:,}.",
        )
    check_equivalence(request.equivalence)
    return library_versions("scipy")


def _estimate_effects(request: EstimateEffectsRequest, work: Work) -> None:
    families: dict[tuple[str, str], dict[int, Difference]] = defaultdict(dict)
    for number, comparison in enumerate(request.comparisons):
        with work.artifacts.open_table(comparison.items, tables.ITEMS) as file:
            items = file.read(use_threads=False)
        arms, luck = (comparison.first, comparison.second), comparison.selection_luck
        for probe in items["probe"].unique().to_pylist():
            difference = paired_difference(items, probe, arms, luck, f"comparisons[{number}]")
            families[probe, comparison.contrast][number] = difference
    rows = [
        (number, probe, *effect)
        for (probe, _), family in families.items()
        for number, effect in zip(
            family, judge_family(list(family.values()), request.equivalence.get(probe)), strict=True
        )
    ]
    work.save("effects", tables.from_rows(tables.FORECAST_EFFECTS, rows))


LIST_NOUNS = Step("list_nouns", 1, ListNounsRequest, _check_nouns, _list_nouns)
EVALUATE = Step("evaluate", 4, EvaluateRequest, _check_evaluate, _evaluate)
EFFECTS = Step("effects", 4, EstimateEffectsRequest, _check_effects, _estimate_effects)

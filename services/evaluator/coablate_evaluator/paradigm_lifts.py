"""The lifts of a dataset without traits, as MeasureLifts stores and AnswerQuestions reads them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import WITH
from coablate.data.vectors import Matrix
from coablate.errors import SetupError
from coablate.plugins import SentenceModel
from coablate_evaluator.evaluation import Evaluation
from coablate_evaluator.scores import checked_score
from coablate_evaluator.statistics.paradigms import ParadigmScores


def paradigm_lifts(evaluation: Evaluation, models: Sequence[tuple[int, SentenceModel]]) -> pa.Table:
    """From the full text's models, each after its seed."""
    rows = [
        (WITH, seed, name, *row)
        for name, selection in evaluation.selections.items()
        if selection.items
        for seed, model in models
        for row in _item_rows(evaluation, name, model)
    ]
    return tables.from_rows(tables.PARADIGM_LIFTS, rows)


def _item_rows(
    evaluation: Evaluation, name: str, model: SentenceModel
) -> Iterator[tuple[Any, ...]]:
    probe, selection = evaluation.probes[name], evaluation.selections[name]
    assert probe.plugin.chance
    scores = checked_score(probe, selection, model).per_item
    chances = np.asarray(probe.plugin.chance(selection, model), np.float64)
    if chances.shape != (len(scores),) or not np.isfinite(chances).all():
        raise SetupError(f"The `chance` of the probe {name} must return a number for each item.")
    by_frequency: Sequence[float | None] = [None] * len(scores)
    if best := model.by_frequency(lambda unigram: checked_score(probe, selection, unigram)):
        by_frequency = best.per_item
    for item, score, chance, unigram in zip(
        selection.items, scores, chances.tolist(), by_frequency, strict=True
    ):
        texts = item.concept, item.trait
        cluster = evaluation.dataset.clusters.get(texts)
        yield *texts, score, chance, score - chance, unigram, cluster


def is_of_paradigm(lifts: pa.Table) -> bool:
    return set(tables.PARADIGM_LIFTS.names) <= set(lifts.column_names)


def paradigm_scores(lifts: pa.Table, probe: str) -> ParadigmScores:
    of_probe = lifts.filter(pc.field("probe") == probe)
    seeds = len(of_probe["seed"].unique())

    def by_seed(column: str) -> Matrix:
        return np.reshape(of_probe[column].to_numpy(), (seeds, -1))

    unigram = None if of_probe["unigram"].null_count else by_seed("unigram")
    clusters = None if of_probe["cluster"].null_count else by_seed("cluster")[0]
    return ParadigmScores(by_seed("score"), by_seed("chance"), unigram, clusters)

"""Single words' leans, each with its interval over seeds and beside words of like frequency."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from coablate.data import tables
from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH
from coablate.data.decoys import of_like_frequency
from coablate.data.text import is_plain_word
from coablate.data.vectors import Matrix, read_vectors, read_vocabulary
from coablate.plugins.probes import Item, WordModel
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import MeasureLiftsRequest
from coablate_evaluator.evaluation import Evaluation, word_of
from coablate_evaluator.scores import checked_score
from coablate_evaluator.statistics.effects import ALPHA, seed_estimate

_REFERENCE_WORDS = 200
# With fewer, the middle 95% of them would be little more than their range.
_LEAST_REFERENCE = 40
_NO_REFERENCE = (None,) * 6


def lean_rows(
    artifacts: Artifacts,
    request: MeasureLiftsRequest,
    evaluation: Evaluation,
    name: str,
    by_arm: Mapping[str, Sequence[WordModel]],
) -> Iterator[tuple[Any, ...]]:
    """Rows of `tables.LEANS` for one probe. Each arm has its models in the order of their seeds."""
    probe, selection = evaluation.probes[name], evaluation.selections[name]
    leans = {
        arm: np.array([checked_score(probe, selection, model).per_item for model in models])
        for arm, models in by_arm.items()
    }
    if {BLIND, BLIND_PLACEBO} <= leans.keys():
        leans[f"{BLIND_PLACEBO}-{BLIND}"] = leans[BLIND_PLACEBO] - leans[BLIND]
    references = _references(artifacts, request, evaluation, name, by_arm[WITH])
    for arm, by_seed in leans.items():
        for item, of_item in zip(selection.items, by_seed.T, strict=True):
            mean, interval = float(of_item.mean()), _interval(of_item)
            reference: tuple[Any, ...] = _NO_REFERENCE
            if arm == WITH and item.concept in references:
                count, others = references[item.concept]
                middle = np.quantile(others, [ALPHA / 2, 1 - ALPHA / 2])
                reference = (count, len(others), others.mean(), *middle, (others < mean).mean())
            yield name, arm, item.concept, item.trait, mean, *interval, len(of_item), *reference


def _interval(by_seed: Matrix) -> tuple[float | None, float | None]:
    if len(by_seed) < 2:
        return None, None
    estimate = seed_estimate(by_seed)
    half = estimate.reach(1 - ALPHA / 2)
    return estimate.mean - half, estimate.mean + half


def _references(
    artifacts: Artifacts,
    request: MeasureLiftsRequest,
    evaluation: Evaluation,
    name: str,
    models: Sequence[WordModel],
) -> dict[str, tuple[int, Matrix]]:
    """By concept: its occurrences under the first seed, and the mean leans of words like it."""
    probe, selection = evaluation.probes[name], evaluation.selections[name]
    in_order = sorted((m for m in request.models if m.arm == WITH), key=lambda model: model.seed)
    stored = [model.vectors for model in in_order]
    counts = dict(tables.to_rows(artifacts.read_table(stored[0], tables.VECTORS, "word", "count")))
    shared = set.intersection(*(read_vocabulary(artifacts, digest) for digest in stored))
    terms = evaluation.dataset.concept_terms | evaluation.dataset.trait_terms
    # Vectors from a file come without counts.
    others = {w for w in shared - terms - evaluation.words() if is_plain_word(w) and counts[w]}
    if len(others) < _LEAST_REFERENCE:
        return {}
    occurrences = {
        item.concept: counts[word_of(item.concept, request.task)] for item in selection.items
    }
    alike = of_like_frequency(
        occurrences, {word: counts[word] for word in others}, _REFERENCE_WORDS
    )
    words = sorted(set().union(*alike.values()))
    as_items = replace(selection, items=[Item(word, "") for word in words])
    by_seed = []
    for digest, model in zip(stored, models, strict=True):
        vectors = read_vectors(artifacts, digest, set(words)) | model.vectors
        by_seed.append(checked_score(probe, as_items, replace(model, vectors=vectors)).per_item)
    leans = dict(zip(words, np.mean(by_seed, axis=0), strict=True))
    return {
        c: (occurrences[c], np.array([leans[word] for word in near])) for c, near in alike.items()
    }

"""The probes of SyntaxGym's suites: whether, and by how much, an item's predictions hold."""

import math
from collections.abc import Callable
from itertools import pairwise, permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coablate.data import works
from coablate.data.formulas import ALL_REGIONS, Junction, Region, margin
from coablate.data.suites import METRICS, Suite, SuiteEntry, sentence_of
from coablate.data.vectors import Matrix
from coablate.plugins import Candidates, Score, Selection, SentenceModel, probe
from coablate.rpc.cancellation import stop_if_cancelled

# Six conditions have this many orders. More get a sample.
_MOST_ORDERS = 720
# In bits. A smaller margin is a tie, with a rounding error.
_ROUNDING = 1e-5
_NUDGE = 1e-6

_SHARED: dict[str, Any] = {
    "needs": ("sentences",),
    "scores": ("suite",),
    "select": Candidates.by_suite_item,
    "precedence": 1,
}


def _by_region(suite: Suite, item: SuiteEntry, model: SentenceModel) -> Matrix:
    """By condition and by a region's number, its surprisal. An empty region has 0."""
    surprisals = np.zeros((len(item.versions), 1 + max(map(len, item.versions))))
    for condition, regions in enumerate(item.versions):
        by_word = model.by_word(sentence_of(regions))
        edges = np.cumsum([0, *(len(region.split()) for region in regions)])
        for number, (start, end) in enumerate(pairwise(edges), 1):
            if end > start:
                surprisals[condition, number] = METRICS[suite.metric](by_word[start:end])
    surprisals[:, ALL_REGIONS] = surprisals.sum(axis=1)
    return surprisals


def _orders(conditions: int) -> NDArray[np.int64]:
    """Permutations of the conditions, a row each. The first is their true order."""
    if math.factorial(conditions) <= _MOST_ORDERS:
        return np.array(list(permutations(range(conditions))))
    orders = np.tile(np.arange(conditions), (_MOST_ORDERS, 1))
    orders[1:] = np.random.default_rng(0).permuted(orders[1:], axis=1)
    return orders


def _margins(suite: Suite, surprisals: Matrix, orders: NDArray[np.int64]) -> Matrix:
    """For each order of an item's conditions, the margin of its weakest prediction."""

    def surprisal(region: Region) -> Matrix:
        if region.number >= surprisals.shape[1]:
            return np.zeros(len(orders))
        conditions = orders[:, suite.conditions.index(region.condition)]
        by_order: Matrix = surprisals[conditions, region.number]
        return by_order

    return margin(Junction(tuple(suite.formulas), needs_all=True), surprisal)


def _scores_and_chances(
    selection: Selection, model: SentenceModel, value: Callable[[Matrix], Matrix]
) -> tuple[Matrix, Matrix]:
    """Each item's score, and its mean score with its conditions in any order."""
    suite = selection.candidates.suite
    assert suite
    orders, rows = _orders(len(suite.conditions)), []
    for item in suite.items:
        stop_if_cancelled()
        values = value(_margins(suite, _by_region(suite, item, model), orders))
        rows.append((values[0], values.mean()))
    scores, chances = np.array(rows).T
    return scores, chances


def _score(selection: Selection, model: SentenceModel, value: Callable[[Matrix], Matrix]) -> Score:
    scores, chances = _scores_and_chances(selection, model, value)
    baselines = {"shuffled": float(chances.mean())}
    if by_frequency := model.by_frequency(lambda unigram: _score(selection, unigram, value)):
        baselines["unigram"] = by_frequency.score
    return Score(float(scores.mean()), scores.tolist(), baselines)


def _holds(margins: Matrix) -> Matrix:
    return (margins > _ROUNDING).astype(np.float64)


def _chance(selection: Selection, model: SentenceModel) -> Matrix:
    return _scores_and_chances(selection, model, _holds)[1]


@probe(
    "suite",
    chance=_chance,
    method="Predictions were about the surprisals of regions (as in Hu et al. 2020), and the "
    "probability of a space counted towards the word before it (Pimentel and Meister 2024).",
    citations=[works.HU_2020, works.PIMENTEL_2024],
    **_SHARED,
)
def suite(selection: Selection, model: SentenceModel) -> Score:
    """It is the share of a suite's items in which all of the suite's predictions hold."""
    return _score(selection, model, _holds)


def _gap_gradient(selection: Selection, model: SentenceModel, weights: Matrix) -> SentenceModel:
    """A margin is made of straight pieces, so nudging each word's surprisal gives its slope."""
    suite, slopes = selection.candidates.suite, dict[str, Matrix]()
    assert suite
    true_order = _orders(len(suite.conditions))[:1]

    def gap(item: SuiteEntry, surprisals: dict[str, Matrix]) -> float:
        by_region = _by_region(suite, item, SentenceModel({}, surprisals=surprisals))
        return float(_margins(suite, by_region, true_order)[0])

    for item, weight in zip(suite.items, weights.tolist(), strict=True):
        stop_if_cancelled()
        bits = {text: model.by_word(text) for text in map(sentence_of, item.versions)}
        for text, of_words in bits.items():
            nudges = _NUDGE * np.eye(len(of_words))
            rises = [
                gap(item, bits | {text: of_words + nudge})
                - gap(item, bits | {text: of_words - nudge})
                for nudge in nudges
            ]
            slopes[text] = slopes.get(text, 0) + weight * np.array(rises) / (2 * _NUDGE)
    return SentenceModel({}, surprisals=slopes)


@probe("suite_gap", smooth=True, gradient=_gap_gradient, **_SHARED)
def suite_gap(selection: Selection, model: SentenceModel) -> Score:
    """It is the number of bits by which an item's weakest prediction holds, on average. It is
    below 0 where that prediction fails."""
    return _score(selection, model, np.positive)

"""The probes of language models: whether, and by how much, they prefer the good sentence."""

from collections.abc import Callable
from typing import Any

import numpy as np

from coablate.data import works
from coablate.data.vectors import Matrix
from coablate.plugins import Candidates, Score, Selection, SentenceModel, probe
from coablate_evaluator.probes.cosines import (
    mean_difference,
    mean_difference_slopes,
    score_against_rivals,
    share_of_wins,
)


def _select(candidates: Candidates) -> Selection:
    return candidates.by_concept() if candidates.templates else candidates.by_minimal_pair()


_SHARED: dict[str, Any] = {
    "needs": ("sentences",),
    "scores": ("minimal_pairs", "templates"),
    "select": _select,
    "precedence": 1,
    "itemwise": True,
    "method": "A sentence's score was the sum of its tokens' natural log-probabilities after a "
    "start token (as in Warstadt et al. 2020).",
    "citations": [works.WARSTADT_2020],
}


def _of_pairs(
    selection: Selection, model: SentenceModel, value: Callable[[Matrix], Matrix]
) -> Score:
    good, bad, _ = zip(*selection.items, strict=True)
    per_item = value(model.of(good) - model.of(bad))
    # With the good and the bad sentence shuffled, a pair scores as a tie does on average.
    chance = float(value(np.zeros(1))[0])
    return Score(float(per_item.mean()), per_item.tolist(), {"shuffled": chance})


def _with_unigram(score: Callable[[SentenceModel], Score], model: SentenceModel) -> Score:
    result, by_frequency = score(model), model.by_frequency(score)
    unigram = {"unigram": by_frequency.score} if by_frequency else {}
    return result._replace(baselines=result.baselines | unigram)


def _coin_toss(selection: Selection, model: SentenceModel) -> Matrix:
    return np.full(len(selection.items), 0.5)


@probe("preference", chance=_coin_toss, **_SHARED)
def preference(selection: Selection, model: SentenceModel) -> Score:
    """It is the share of pairs in which the model finds the good sentence more probable than the
    bad one."""

    def score(model: SentenceModel) -> Score:
        if selection.candidates.templates:
            return share_of_wins(selection, model.nearness(selection))
        return _of_pairs(selection, model, lambda gaps: (np.sign(gaps) + 1) / 2)

    return _with_unigram(score, model)


def _gap_gradient(selection: Selection, model: SentenceModel, weights: Matrix) -> SentenceModel:
    if selection.candidates.templates:
        return model.nearness_gradient(selection, mean_difference_slopes(selection, weights))
    good, bad, _ = zip(*selection.items, strict=True)
    return model.of_weights(good + bad, np.concatenate([weights, -weights]))


@probe("preference_gap", smooth=True, gradient=_gap_gradient, **_SHARED)
def preference_gap(selection: Selection, model: SentenceModel) -> Score:
    """It is the log-probability of the good sentence minus that of the bad one, on average. At
    0.7, the good one is twice as probable."""

    def score(model: SentenceModel) -> Score:
        if selection.candidates.templates:
            return score_against_rivals(selection, model.nearness(selection), mean_difference)
        return _of_pairs(selection, model, np.positive)

    return _with_unigram(score, model)

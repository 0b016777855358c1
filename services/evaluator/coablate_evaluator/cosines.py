"""The probes that compare cosines, and fit nothing."""

from collections.abc import Callable

import numpy as np

from coablate.vectors import Vectors
from coablate_evaluator.items import Selection
from coablate_evaluator.scores import Matrix, Score, unit_rows


def margins(cosines: Matrix) -> Matrix:
    others: Matrix = (cosines.sum(axis=1, keepdims=True) - cosines) / (cosines.shape[1] - 1)
    return cosines - others


def ranks(cosines: Matrix) -> Matrix:
    """A tie counts half."""
    wins = np.sign(cosines[:, :, None] - cosines[:, None, :]).sum(axis=2)
    shares: Matrix = 0.5 + wins / (2 * (cosines.shape[1] - 1))
    return shares


def score_cosines(
    selection: Selection, concepts: Vectors, traits: Vectors, measure: Callable[[Matrix], Matrix]
) -> Score:
    """`measure` gives the score that each concept would have with each trait as its own."""
    items, rivals = selection.items, selection.rivals
    cosines = unit_rows(concepts, (item.concept for item in items)) @ unit_rows(traits, rivals).T
    scores, own = measure(cosines), [rivals.index(item.trait) for item in items]
    per_item = scores[np.arange(len(items)), own]
    # The mean over all shuffles: every concept with every item's trait.
    shuffled = scores.mean(axis=0)[own].mean()
    return Score(float(per_item.mean()), per_item.tolist(), {"shuffled": float(shuffled)})

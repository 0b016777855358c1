"""`knows` for a paradigm: is a model's accuracy above chance, and above word frequencies?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coablate.data.vectors import Matrix
from coablate_evaluator.statistics.effects import Estimate, mean_estimate
from coablate_evaluator.statistics.questions import Tests


class ParadigmScores(NamedTuple):
    """The full text's models on one paradigm. Each matrix is by seed and item."""

    scores: Matrix
    chance: Matrix
    # What word frequencies alone score, if they are known.
    unigram: Matrix | None
    # Items with the same number are no independent samples.
    clusters: NDArray[np.int64] | None


def weigh_paradigm(paradigm: ParadigmScores) -> tuple[Estimate, Tests]:
    """The lift over chance, and the two tests. Each is paired by item."""
    scores, chance, unigram, clusters = paradigm
    lift, p_chance = _advantage(scores - chance, clusters)
    if unigram is None:
        return lift, Tests(p_chance, None, is_of_paradigm=True)
    over_unigram, p_unigram = _advantage(scores - unigram, clusters)
    return lift, Tests(p_chance, p_unigram, is_of_paradigm=True, over_unigram=over_unigram)


def _advantage(differences: Matrix, clusters: NDArray[np.int64] | None) -> tuple[Estimate, float]:
    """Its p is an effect's, so that it is under 0.05 only if the 95% interval lies above 0."""
    estimate = mean_estimate(differences, clusters=clusters)
    return estimate, estimate.p if estimate.mean > 0 else 1

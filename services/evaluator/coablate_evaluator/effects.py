"""Differences between two arms, with the uncertainty that comes from both seeds and items."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coablate_evaluator.scores import Matrix

_ALPHA = 0.05
_POWER = 0.8
# Differences below this are rounding errors of a mean.
_TINY = 1e-12


class Effect(NamedTuple):
    """A row of `tables.EFFECTS`, from `estimate` on."""

    estimate: float
    ci_low: float | None
    ci_high: float | None
    verdict: str | None
    p: float | None
    p_holm: float | None
    detectable: float | None
    equivalence_bound: float | None
    n_items: int
    n_seeds: int


class _Estimate(NamedTuple):
    mean: float
    error: float
    freedom: float
    items: int

    def reach(self, probability: float) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, probability)) * self.error

    @property
    def p(self) -> float:
        from scipy.special import stdtr

        if not self.error:
            # Every item moved alike, which leaves only the sign test.
            return 1 if abs(self.mean) < _TINY else 0.5 ** (self.items - 1)
        return 2 * float(stdtr(self.freedom, -abs(self.mean) / self.error))


def _estimate(differences: Matrix) -> _Estimate | None:
    seeds, items = differences.shape
    if min(seeds, items) < 2:
        return None
    by_seed = float(differences.mean(axis=1).var(ddof=1)) / seeds
    by_item = float(differences.mean(axis=0).var(ddof=1)) / items
    mean, error = float(differences.mean()), math.sqrt(by_seed + by_item)
    if error < _TINY:
        return _Estimate(mean, 0, 1, items)
    freedom = error**4 / (by_seed**2 / (seeds - 1) + by_item**2 / (items - 1))
    return _Estimate(mean, error, freedom, items)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    steps = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return list(map(float, np.minimum(steps, 1)[np.argsort(order)]))


def judge_family(family: Sequence[Matrix], bound: float | None) -> list[Effect]:
    """Each member is a matrix of differences, by seed and item. They are corrected together."""
    estimates = list(map(_estimate, family))
    corrected = holm([estimate.p if estimate else 1 for estimate in estimates])
    effects = []
    for differences, estimate, p_holm in zip(family, estimates, corrected, strict=True):
        rest = (bound, differences.shape[1], differences.shape[0])
        if estimate is None:
            mean = float(differences.mean())
            effects.append(Effect(mean, None, None, None, None, None, None, *rest))
            continue
        # Scores that never vary say nothing of how large a change could have gone unseen.
        varies = estimate.error > 0
        if p_holm < _ALPHA:
            verdict = "effect"
        elif varies and bound and abs(estimate.mean) + estimate.reach(1 - _ALPHA) < bound:
            verdict = "equivalent"
        else:
            verdict = "inconclusive"
        half = estimate.reach(1 - _ALPHA / 2)
        detectable = estimate.reach(1 - _ALPHA / 2 / len(family)) + estimate.reach(_POWER)
        interval = (estimate.mean, estimate.mean - half, estimate.mean + half)
        effects.append(
            Effect(*interval, verdict, estimate.p, p_holm, detectable if varies else None, *rest)
        )
    return effects

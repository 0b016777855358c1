"""Differences between two arms, with the uncertainty that comes from both seeds and items."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from coablate.data.vectors import Matrix
from coablate_evaluator.attributes.scoring import Answers, f1_of, outcomes, resampled_f1

ALPHA = 0.05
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


class Estimate(NamedTuple):
    mean: float
    error: float
    freedom: float
    items: int

    def reach(self, probability: float) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, probability)) * self.error

    def is_within(self, bound: float | None) -> bool:
        """Whether the 90% interval lies inside a bound. Scores that never vary cannot show it."""
        return bool(self.error and bound and abs(self.mean) + self.reach(1 - ALPHA) < bound)

    @property
    def p(self) -> float:
        from scipy.special import stdtr

        if not self.error:
            # Every item moved alike, which leaves only the sign test.
            return 1 if abs(self.mean) < _TINY else 0.5 ** (self.items - 1)
        return 2 * float(stdtr(self.freedom, -abs(self.mean) / self.error))


class Difference(NamedTuple):
    mean: float
    # None with one seed.
    estimate: Estimate | None
    n_items: int
    n_seeds: int


def _estimate(mean: float, by_seed: float, seeds: int, by_item: float, items: int) -> Estimate:
    """Combine the variances from seeds and items, with Satterthwaite's degrees of freedom."""
    error = math.sqrt(by_seed + by_item)
    if error < _TINY:
        return Estimate(mean, 0, 1, items)
    freedom = error**4 / (by_seed**2 / max(seeds - 1, 1) + by_item**2 / (items - 1))
    return Estimate(mean, error, freedom, items)


def mean_difference(differences: Matrix) -> Difference:
    """The mean and its standard error, from differences by seed and item."""
    (seeds, items), mean = differences.shape, float(differences.mean())
    if seeds < 2:
        return Difference(mean, None, items, seeds)
    estimate = mean_estimate(differences) if items > 1 else seed_estimate(differences)
    return Difference(mean, estimate, items, seeds)


def mean_estimate(values: Matrix) -> Estimate:
    """The mean of values by seed and item. With one seed, its error covers the items alone."""
    seeds, items = values.shape
    by_seed = float(values.mean(axis=1).var(ddof=1)) / seeds if seeds > 1 else 0
    by_item = float(values.mean(axis=0).var(ddof=1)) / items
    return _estimate(float(values.mean()), by_seed, seeds, by_item, items)


def bootstrap_estimate(values: Matrix, items: int) -> Estimate:
    """Each seed has a row: its value, and then its values in bootstrap samples of the items."""
    observed, seeds = values[:, 0], len(values)
    by_seed = float(observed.var(ddof=1)) / seeds if seeds > 1 else 0
    # Drawing as many items as there are understates their variance by this factor.
    by_item = float(values[:, 1:].mean(axis=0).var(ddof=1)) * items / (items - 1)
    return _estimate(float(observed.mean()), by_seed, seeds, by_item, items)


def seed_estimate(values: Matrix) -> Estimate:
    """The mean of one item's values under two seeds or more."""
    error = float(values.std(ddof=1)) / math.sqrt(len(values))
    return Estimate(float(values.mean()), error if error > _TINY else 0, len(values) - 1, 1)


def f1_difference(
    labels: Answers, first: Answers, second: Answers, attributes: Sequence[str]
) -> Difference:
    """The difference in F1 of two arms' answers by seed and triple, with a bootstrapped error."""
    (seeds, items), groups = first.shape, len(set(attributes))
    before, after = (f1_of(outcomes(labels, arm).sum(axis=1)) for arm in (first, second))
    mean = float((before - after).mean())
    if min(seeds, groups) < 2:
        return Difference(mean, None, items, seeds)
    resampled = resampled_f1(labels, first, attributes) - resampled_f1(labels, second, attributes)
    # Drawing as many seeds as there are would understate their variance, by a fifth with five.
    drawn = np.random.default_rng(1).integers(seeds, size=(len(resampled), seeds - 1))
    total = float(np.take_along_axis(resampled, drawn, axis=1).mean(axis=1).var(ddof=1))
    by_seed = float((before - after).var(ddof=1)) / seeds
    estimate = _estimate(mean, by_seed, seeds, max(total - by_seed, 0), groups)
    return Difference(mean, estimate, items, seeds)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    steps = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return list(map(float, np.minimum(steps, 1)[np.argsort(order)]))


def judge_family(family: Sequence[Difference], bound: float | None) -> list[Effect]:
    """Intervals and verdicts for a family of differences, with Holm's correction over it."""
    corrected = holm([each.estimate.p if each.estimate else 1 for each in family])
    effects = []
    for (mean, estimate, n_items, n_seeds), p_holm in zip(family, corrected, strict=True):
        rest = (bound, n_items, n_seeds)
        if estimate is None:
            effects.append(Effect(mean, None, None, None, None, None, None, *rest))
            continue
        # Scores that never vary say nothing of how large a change could have gone unseen.
        varies = estimate.error > 0
        if p_holm < ALPHA:
            verdict = "effect"
        elif estimate.is_within(bound):
            verdict = "equivalent"
        else:
            verdict = "inconclusive"
        half = estimate.reach(1 - ALPHA / 2)
        detectable = estimate.reach(1 - ALPHA / 2 / len(family)) + estimate.reach(_POWER)
        interval = (estimate.mean, estimate.mean - half, estimate.mean + half)
        effects.append(
            Effect(*interval, verdict, estimate.p, p_holm, detectable if varies else None, *rest)
        )
    return effects

"""Differences between two arms, with the uncertainty that comes from both seeds and items."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coablate.data.reasons import LIMITED_BY_ITEMS, LIMITED_BY_SEEDS, LIMITED_BY_TEXT
from coablate.data.vectors import Matrix
from coablate_evaluator.attributes.scoring import Answers, f1_of, outcomes, resampled_f1

ALPHA = 0.05
_POWER = 0.8
# Differences below this are rounding errors of a mean.
_TINY = 1e-12
# So many times the seeds stand for any number of them.
_ENDLESS = 10**9
# More seeds are worth having if enough of them would take this share off an interval.
_WORTHWHILE = 0.2


class Variances(NamedTuple):
    """The parts of a mean's variance."""

    by_seed: float
    seeds: int
    by_item: float
    # The independent samples among the items.
    items: int
    # The part of `by_item` that is the seeds' noise in each item's mean, which more seeds lessen.
    item_noise: float = 0
    # The luck of one selection of text, or of one corpus, which no number of seeds lessens.
    by_text: float = 0
    # How many independent sets of seeds `by_seed` and `by_text` were estimated from, in effect.
    seed_sets: float = 1

    def with_more_seeds(self, times: int) -> Self:
        noise = min(self.item_noise, self.by_item)
        return self._replace(
            by_seed=self.by_seed / times,
            seeds=self.seeds * times,
            by_item=self.by_item - noise + noise / times,
            item_noise=noise / times,
        )


class SeedForecast(NamedTuple):
    """Half the width of a 95% interval with twice the seeds and with any number, and its limit."""

    half_width_doubled: float | None = None
    half_width_limit: float | None = None
    limited_by: str | None = None


class Effect(NamedTuple):
    """A row of `tables.FORECAST_EFFECTS`, from `estimate` on."""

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
    half_width_doubled: float | None = None
    half_width_limit: float | None = None
    limited_by: str | None = None


@dataclass(frozen=True)
class Estimate:
    mean: float
    error: float
    freedom: float
    items: int
    variances: Variances | None = field(default=None, kw_only=True)

    def reach(self, probability: float) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, probability)) * self.error

    @property
    def with_interval(self) -> tuple[float, float, float]:
        """The mean, and the ends of its 95% interval."""
        half = self.reach(1 - ALPHA / 2)
        return self.mean, self.mean - half, self.mean + half

    @property
    def forecast(self) -> SeedForecast:
        """What more seeds would do, if they varied as these do. One seed cannot show that."""
        variances, level = self.variances, 1 - ALPHA / 2
        if not variances or variances.seeds < 2:
            return SeedForecast()
        now, doubled, limit = (
            estimate_from(self.mean, variances.with_more_seeds(times)).reach(level)
            for times in (1, 2, _ENDLESS)
        )
        if not now:
            return SeedForecast()
        lasting = variances.with_more_seeds(_ENDLESS)
        limited_by = LIMITED_BY_ITEMS if lasting.by_item >= lasting.by_text else LIMITED_BY_TEXT
        if limit < (1 - _WORTHWHILE) * now:
            limited_by = LIMITED_BY_SEEDS
        # A classifier's error may have been raised above what its variances give.
        scale = self.reach(level) / now
        return SeedForecast(doubled * scale, limit * scale, limited_by)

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


@dataclass(frozen=True)
class SelectionEstimate(Estimate):
    """A difference that rests on one selection of text, whose luck the seeds do not average out.

    A few seeds then tell most of the error, and Satterthwaite's degrees of freedom would trust them
    too far. So each of the two errors keeps its own.
    """

    # The error that comes from the seeds and the selection, with its degrees of freedom. `freedom`
    # is that of the rest, which comes from the items.
    seed_error: float
    seed_freedom: float

    def reach(self, probability: float) -> float:
        from scipy.special import stdtrit

        item_error = math.sqrt(max(self.error**2 - self.seed_error**2, 0))
        return math.hypot(
            stdtrit(self.seed_freedom, probability) * self.seed_error,
            stdtrit(self.freedom, probability) * item_error,
        )

    @property
    def p(self) -> float:
        """The level at which the interval reaches 0."""
        from scipy.optimize import brentq

        def beyond_zero(log_p: float) -> float:
            return self.reach(1 - math.exp(log_p) / 2) - abs(self.mean)

        least = math.log(_TINY)
        return _TINY if beyond_zero(least) <= 0 else math.exp(brentq(beyond_zero, least, 0))


class Difference(NamedTuple):
    mean: float
    # None with one seed.
    estimate: Estimate | None
    n_items: int
    n_seeds: int


def estimate_from(mean: float, variances: Variances) -> Estimate:
    """Combine the variances of a mean that come from seeds, from items and from the text."""
    by_seed, by_item, items = (
        variances.by_seed + variances.by_text,
        variances.by_item,
        variances.items,
    )
    error, item_freedom = math.sqrt(by_seed + by_item), max(items - 1, 1)
    seed_freedom = max(variances.seeds - 1, 1) * variances.seed_sets
    if error < _TINY:
        return Estimate(mean, 0, 1, items, variances=variances)
    if variances.by_text:
        seed_part = math.sqrt(by_seed), seed_freedom
        return SelectionEstimate(mean, error, item_freedom, items, *seed_part, variances=variances)
    # Satterthwaite's degrees of freedom.
    freedom = error**4 / (by_seed**2 / seed_freedom + by_item**2 / item_freedom)
    return Estimate(mean, error, freedom, items, variances=variances)


def _with_luck(variances: Variances, selection_luck: float) -> Variances:
    return variances._replace(by_text=selection_luck * variances.seeds * variances.by_seed)


def mean_difference(
    differences: Matrix, clusters: NDArray[np.int64] | None = None, selection_luck: float = 0
) -> Difference:
    """The mean and its standard error, from differences by seed and item.

    Items with the same number in `clusters` are no independent samples. `selection_luck` is the
    variance that a selection of text adds, as a multiple of that between the seeds.
    """
    (seeds, items), mean = differences.shape, float(differences.mean())
    if seeds < 2:
        return Difference(mean, None, items, seeds)
    variances = _with_luck(_variances(differences, 1, clusters), selection_luck)
    return Difference(mean, estimate_from(mean, variances), items, seeds)


def _variance_of_mean(values: Matrix, clusters: NDArray[np.int64] | None) -> tuple[float, int]:
    """The cluster-robust variance, with the number of clusters. Without any, each value is one."""
    sums = values - values.mean()
    if clusters is not None:
        sums = np.bincount(np.unique(clusters, return_inverse=True)[1], sums)
    count = len(sums)
    return float(sums @ sums) / len(values) ** 2 * count / max(count - 1, 1), count


def _item_noise(values: Matrix, variance: Callable[[Matrix], float]) -> float:
    """How much of the variance of the seeds' mean row comes from the seeds' straying from it."""
    seeds = len(values)
    return sum(map(variance, values - values.mean(axis=0))) / seeds / max(seeds - 1, 1)


def _variances(values: Matrix, dependence: float, clusters: NDArray[np.int64] | None) -> Variances:
    seeds = len(values)
    by_seed = float(values.mean(axis=1).var(ddof=1)) / seeds if seeds > 1 else 0
    by_item, samples = _variance_of_mean(values.mean(axis=0), clusters)
    noise = _item_noise(values, lambda row: _variance_of_mean(row, clusters)[0])
    return Variances(by_seed, seeds, by_item * dependence, samples, noise * dependence)


def mean_estimate(
    values: Matrix, dependence: float = 1, clusters: NDArray[np.int64] | None = None
) -> Estimate:
    """The mean of values by seed and item. With one seed, its error covers the items alone.

    `dependence` multiplies the variance between the items.
    """
    return estimate_from(float(values.mean()), _variances(values, dependence, clusters))


def bootstrap_estimate(values: Matrix, items: int) -> Estimate:
    """The mean over the seeds, with its error from bootstrap samples.

    Each seed has a row: its value, and then its values in bootstrap samples of the items.
    """

    def variance(samples: Matrix) -> float:
        # Drawing as many items as there are understates their variance by this factor.
        return float(samples.var(ddof=1)) * items / (items - 1)

    observed, samples, seeds = values[:, 0], values[:, 1:], len(values)
    by_seed = float(observed.var(ddof=1)) / seeds if seeds > 1 else 0
    by_item, noise = variance(samples.mean(axis=0)), _item_noise(samples, variance)
    return estimate_from(float(observed.mean()), Variances(by_seed, seeds, by_item, items, noise))


def seed_estimate(values: Matrix) -> Estimate:
    """The mean of one item's values under two seeds or more."""
    error = float(values.std(ddof=1)) / math.sqrt(len(values))
    return Estimate(float(values.mean()), error if error > _TINY else 0, len(values) - 1, 1)


def f1_difference(
    labels: Answers,
    first: Answers,
    second: Answers,
    attributes: Sequence[str],
    selection_luck: float = 0,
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
    noise = _item_noise(resampled.T, lambda samples: float(samples.var(ddof=1)))
    variances = Variances(by_seed, seeds, max(total - by_seed, 0), groups, noise)
    return Difference(
        mean, estimate_from(mean, _with_luck(variances, selection_luck)), items, seeds
    )


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    steps = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return list(map(float, np.minimum(steps, 1)[np.argsort(order)]))


def judge_family(family: Sequence[Difference], bound: float | None) -> list[Effect]:
    """Intervals and verdicts for a family of differences, with Holm's correction over it."""
    corrected = holm([member.estimate.p if member.estimate else 1 for member in family])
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
        detectable = estimate.reach(1 - ALPHA / 2 / len(family)) + estimate.reach(_POWER)
        interval, smallest = estimate.with_interval, detectable if varies else None
        effect = Effect(*interval, verdict, estimate.p, p_holm, smallest, *rest)
        effects.append(effect._replace(**estimate.forecast._asdict()))
    return effects

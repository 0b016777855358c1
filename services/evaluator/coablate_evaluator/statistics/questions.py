"""The three questions: does the model know the relation, does that survive, and what was lost?"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH
from coablate.data.vectors import Matrix
from coablate_evaluator.statistics.effects import ALPHA, Estimate, holm, mean_estimate

# Each question is about a sum of arms' lifts, with these signs.
QUESTIONS = {
    "knows": {WITH: 1},
    "survives": {BLIND: 1},
    "lost": {BLIND_PLACEBO: 1, BLIND: -1},
}


# Takes lifts with a row for each seed. Sums of arms' lifts are estimated in the same way.
Estimator = Callable[[Matrix], Estimate]


class Answer(NamedTuple):
    """A row of `tables.KNOWLEDGE`, from `estimate` on."""

    estimate: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None
    verdict: str | None = None
    p_holm: float | None = None
    equivalence_bound: float | None = None


def by_question(by_arm: Mapping[str, Matrix]) -> dict[str, Matrix]:
    """The arms' values combined, for each question whose arms are there."""
    return {
        question: sum(sign * by_arm[arm] for arm, sign in signs.items())  # type: ignore[misc]
        for question, signs in QUESTIONS.items()
        if signs.keys() <= by_arm.keys()
    }


def answer_family(family: Sequence[tuple[Estimate, float]], bound: float | None) -> list[Answer]:
    """One question's answers for several datasets, from each one's lift and p-value.

    The p-values are corrected together.
    """
    answers = []
    for (estimate, p), p_holm in zip(family, holm([p for _, p in family]), strict=True):
        half = estimate.reach(1 - ALPHA / 2)
        if p_holm < ALPHA and estimate.mean > half:
            verdict = "yes"
        elif estimate.is_within(bound):
            verdict = "no"
        else:
            verdict = "inconclusive"
        mean = estimate.mean
        answers.append(Answer(mean, mean - half, mean + half, p, verdict, p_holm, bound))
    return answers


def share_lost(placebo: Matrix, blind: Matrix, estimate: Estimator = mean_estimate) -> Answer:
    """The share of the placebo's lift that the blind arm lacks, with Fieller's interval.

    The interval holds each share s for which `lost - s * placebo` could be 0. It has no ends if the
    placebo's own lift could be 0.
    """
    lost = placebo - blind
    whole, part = estimate(placebo), estimate(lost)
    if whole.mean <= 0:
        return Answer()
    share = part.mean / whole.mean
    covariance = (estimate(placebo + lost).error ** 2 - whole.error**2 - part.error**2) / 2
    freedom = estimate(lost - share * placebo).freedom
    t_squared = Estimate(0, 1, freedom, whole.items).reach(1 - ALPHA / 2) ** 2
    a = whole.mean**2 - t_squared * whole.error**2
    b = part.mean * whole.mean - t_squared * covariance
    c = part.mean**2 - t_squared * part.error**2
    if a <= 0:
        return Answer(share)
    root = math.sqrt(max(b**2 - a * c, 0))
    return Answer(share, (b - root) / a, (b + root) / a)

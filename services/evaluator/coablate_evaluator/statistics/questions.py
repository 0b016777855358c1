"""The three questions: does the model know the relation, does that survive, and what was lost?"""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH, of_step, without_step
from coablate.data.reasons import (
    DECOYS_DO_AS_WELL,
    FREQUENCIES_DO_AS_WELL,
    NO_DECOYS,
    NO_FREQUENCIES,
)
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


class Tests(NamedTuple):
    """One question's p-values: against shuffled concepts, and against decoys for the traits.

    A paradigm has neither, and its two are against chance and against word frequencies.
    """

    p_concepts: float
    p_traits: float | None
    reads_traits: bool = True
    is_of_paradigm: bool = False
    # A paradigm's score minus that of word frequencies.
    over_unigram: Estimate | None = None

    @property
    def of_decoys(self) -> float:
        """The least that `p` can be. Without decoys, nothing shows the traits to be special."""
        if not self.reads_traits:
            return 0
        return 1 if self.p_traits is None else self.p_traits

    @property
    def p(self) -> float:
        return max(self.p_concepts, self.of_decoys)

    @property
    def reason(self) -> str | None:
        if self.reads_traits and self.p_traits is None:
            return NO_FREQUENCIES if self.is_of_paradigm else NO_DECOYS
        if self.p_concepts < ALPHA <= self.of_decoys:
            return FREQUENCIES_DO_AS_WELL if self.is_of_paradigm else DECOYS_DO_AS_WELL
        return None


class QuestionAnswer(NamedTuple):
    """The answer to one question, as some columns of `tables.KNOWLEDGE`."""

    estimate: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p: float | None = None
    verdict: str | None = None
    p_holm: float | None = None
    equivalence_bound: float | None = None
    p_concepts: float | None = None
    p_traits: float | None = None
    reason: str | None = None
    over_unigram: float | None = None
    over_unigram_low: float | None = None
    over_unigram_high: float | None = None
    half_width_doubled: float | None = None
    half_width_limit: float | None = None
    limited_by: str | None = None


def by_question(by_arm: Mapping[str, Matrix]) -> dict[str, Matrix]:
    """The arms' values combined, for each question whose arms are there, in each step."""
    steps = sorted({without_step(arm)[1] for arm in by_arm})
    combined: dict[str, Any] = {}
    for step, (question, signs) in product(steps, QUESTIONS.items()):
        arms = {of_step(arm, step): sign for arm, sign in signs.items()}
        if arms.keys() <= by_arm.keys():
            combined[of_step(question, step)] = sum(s * by_arm[arm] for arm, s in arms.items())
    return combined


def decoys_arm(question: str) -> str:
    """The arm in which a question sets the traits against decoys.

    Decoys have no removal of their own, so `lost` can ask only that the traits beat them in the
    full text.
    """
    asked, step = without_step(question)
    return of_step(BLIND, step) if asked == "survives" else WITH


def answer_family(
    question: str, family: Sequence[tuple[Estimate, Tests]], bound: float | None
) -> list[QuestionAnswer]:
    """One question's answers for several datasets, whose p-values are corrected together."""
    if question == "lost":
        # Its decoys test nothing about the loss. They are a condition, and so are not corrected.
        of_concepts = holm([tests.p_concepts for _, tests in family])
        corrected = [max(p, t.of_decoys) for p, (_, t) in zip(of_concepts, family, strict=True)]
    else:
        corrected = holm([tests.p for _, tests in family])
    answers = []
    for (estimate, tests), p_holm in zip(family, corrected, strict=True):
        lift, low, high = estimate.with_interval
        if p_holm < ALPHA and low > 0:
            verdict = "yes"
        elif estimate.is_within(bound):
            verdict = "no"
        else:
            verdict = "inconclusive"
        behind = tests.p_concepts, tests.p_traits, tests.reason
        answer = QuestionAnswer(lift, low, high, tests.p, verdict, p_holm, bound, *behind)
        answer = answer._replace(**estimate.forecast._asdict())
        if tests.over_unigram:
            over, low, high = tests.over_unigram.with_interval
            answer = answer._replace(
                over_unigram=over, over_unigram_low=low, over_unigram_high=high
            )
        answers.append(answer)
    return answers


def share_lost(
    placebo: Matrix, blind: Matrix, estimate: Estimator = mean_estimate
) -> QuestionAnswer:
    """The share of the placebo's lift that the blind arm lacks, with Fieller's interval.

    The interval holds each share s for which `lost - s * placebo` could be 0. It has no ends if the
    placebo's own lift could be 0.
    """
    lost = placebo - blind
    whole, part = estimate(placebo), estimate(lost)
    if whole.mean <= 0:
        return QuestionAnswer()
    share = part.mean / whole.mean
    covariance = (estimate(placebo + lost).error ** 2 - whole.error**2 - part.error**2) / 2
    freedom = estimate(lost - share * placebo).freedom
    t_squared = Estimate(0, 1, freedom, whole.items).reach(1 - ALPHA / 2) ** 2
    a = whole.mean**2 - t_squared * whole.error**2
    b = part.mean * whole.mean - t_squared * covariance
    c = part.mean**2 - t_squared * part.error**2
    if a <= 0:
        return QuestionAnswer(share)
    root = math.sqrt(max(b**2 - a * c, 0))
    return QuestionAnswer(share, (b - root) / a, (b + root) / a)

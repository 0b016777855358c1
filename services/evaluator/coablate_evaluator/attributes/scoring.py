"""Macro-averaged F1, and its bootstrap interval.

Triples that share an attribute share a vector, and tend to be right or wrong together. So the
bootstrap draws attributes, each with all its triples.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coablate.data.vectors import Matrix

Answers = NDArray[np.bool_]
RESAMPLES = 2000


class MacroScores(NamedTuple):
    """F1, precision and recall, each averaged over the two classes."""

    f1: float
    precision: float
    recall: float


def outcomes(labels: ArrayLike, answers: ArrayLike) -> Matrix:
    """One-hot outcomes on a new last axis: true no, false yes, false no, true yes."""
    result: Matrix = np.eye(4)[2 * np.asarray(labels, int) + np.asarray(answers, int)]
    return result


def _mean_share(counts: Matrix, totals: Matrix) -> Matrix:
    """The share of right answers, averaged over the classes. An empty class counts as 0."""
    shares: Matrix = (counts[..., [0, 3]] / np.where(totals > 0, totals, 1)).mean(axis=-1)
    return shares


def _answered(counts: Matrix) -> Matrix:
    return counts[..., [0, 1]] + counts[..., [2, 3]]


def _labelled(counts: Matrix) -> Matrix:
    return counts[..., [0, 2]] + counts[..., [1, 3]]


def f1_of(counts: Matrix) -> Matrix:
    """Macro-averaged F1, from sums of `outcomes`."""
    return _mean_share(counts, (_answered(counts) + _labelled(counts)) / 2)


def score(labels: ArrayLike, answers: ArrayLike) -> MacroScores:
    counts = outcomes(labels, answers).sum(axis=0)
    precision, recall = (_mean_share(counts, totals(counts)) for totals in (_answered, _labelled))
    return MacroScores(float(f1_of(counts)), float(precision), float(recall))


def resampled_f1(labels: ArrayLike, answers: Answers, attributes: Sequence[str]) -> Matrix:
    """Bootstrapped F1, by resample and row of `answers`. The draws depend only on `attributes`."""
    names, groups = np.unique(attributes, return_inverse=True)
    counts = np.zeros((len(names), len(answers), 4))
    np.add.at(counts, groups, outcomes(labels, answers).swapaxes(0, 1))
    chances = np.full(len(names), 1 / len(names))
    draws = np.random.default_rng(0).multinomial(len(names), chances, RESAMPLES)
    return f1_of(np.tensordot(draws, counts, 1))


def interval(
    labels: ArrayLike, answers: Answers, attributes: Sequence[str]
) -> tuple[float | None, float | None]:
    """The 95% bootstrap interval of F1. With a single attribute there is none."""
    if len(set(attributes)) < 2:
        return None, None
    low, high = np.quantile(resampled_f1(labels, answers[None], attributes), [0.025, 0.975])
    return float(low), float(high)

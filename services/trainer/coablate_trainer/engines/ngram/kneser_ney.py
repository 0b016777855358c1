"""Interpolated modified Kneser-Ney smoothing, after Chen and Goodman (1999)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coablate.data.ngrams import START, Level

# For counts of 0, 1, 2, and 3 or more, where the text cannot tell them.
_DEFAULT_DISCOUNTS = (0, 0.5, 1, 1.5)
# Discounts are estimated from the numbers of n-grams that occur 1, 2, 3 and 4 times. With fewer
# than this of any, a single changed sentence would move every probability of the model.
_LEAST_TO_ESTIMATE = 10


class _Counted(NamedTuple):
    """The distinct n-grams of one length."""

    # As in `Level`.
    keys: NDArray[np.int64]
    # The row of all but the first token, in the level below.
    endings: NDArray[np.int32]
    counts: NDArray[np.int64]


def estimate(ids: NDArray[np.int32], vocabulary: int, order: int) -> list[Level]:
    """The model of a text. `ids` has its sentences, each between START and END."""
    levels: list[Level] = []
    # Below single tokens lies one empty context, after which any token but START is as probable.
    below = np.array([1 / (vocabulary - 1)])
    for keys, endings, counts in _count(ids, vocabulary, order):
        contexts, taken = keys // vocabulary, discounts(counts)[counts.clip(max=3)]
        totals = np.bincount(contexts, counts, len(below))
        freed = np.bincount(contexts, taken, len(below))
        # A context that nothing followed leaves all to the shorter one.
        weights = np.divide(freed, totals, out=np.ones(len(below)), where=totals > 0)
        below = (counts - taken) / totals.clip(min=1)[contexts] + weights[contexts] * below[endings]
        if levels:
            levels[-1].backoffs[:] = np.log(weights)
        levels.append(
            Level(keys, np.log(below).astype(np.float32), np.zeros(len(keys), np.float32))
        )
    levels[0].log_probabilities[START] = -np.inf
    return levels


def discounts(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    with_count = np.bincount(counts.clip(max=5), minlength=6)[1:5]
    if with_count.min() >= _LEAST_TO_ESTIMATE:
        once, twice = with_count[:2]
        times = np.arange(1, 4)
        estimated = (
            times - (times + 1) * once / (once + 2 * twice) * with_count[1:] / with_count[:3]
        )
        if (estimated > 0).all():
            return np.append(0, estimated)
    return np.array(_DEFAULT_DISCOUNTS)


def _count(ids: NDArray[np.int32], vocabulary: int, order: int) -> list[_Counted]:
    """By length. The longest n-grams have their counts, and so have those that open a sentence.

    Any other counts the distinct tokens that came before it.
    """
    is_predicted = ids != START
    counts = np.bincount(ids[is_predicted], minlength=vocabulary)
    counted = [_Counted(np.arange(vocabulary), np.zeros(vocabulary, np.int32), counts)]
    # By place, the row of the n-gram that ends there, or -1 too near a sentence's start.
    rows = ids
    for _ in range(1, order):
        is_end = is_predicted.copy()
        is_end[1:] &= rows[:-1] >= 0
        keys, found, counts = np.unique(
            rows[:-1][is_end[1:]].astype(np.int64) * vocabulary + ids[is_end],
            return_inverse=True,
            return_counts=True,
        )
        endings = np.zeros(len(keys), np.int32)
        endings[found] = rows[is_end]
        shorter = counted[-1].counts
        preceding = np.bincount(endings, minlength=len(shorter))
        np.copyto(shorter, preceding, where=preceding > 0)
        counted.append(_Counted(keys, endings, counts))
        rows = np.full(len(ids), -1, np.int32)
        rows[is_end] = found
    return counted

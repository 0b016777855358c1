"""Finds the sentences whose influence repeats over the seeds, at a false discovery rate of 10%.

If a sentence's influence is pure luck, then each seed's sign is a toss of a coin, and the same
numbers with some seeds' signs flipped agree just as often. So the flipped numbers show how many
sentences reach any level of agreement by luck alone. The luck may have any spread and any tails,
but must be as likely to go up as down.

Sizes differ by many orders of magnitude, and the largest are the ones that are read. The rate is
therefore held within each band of like size, or a million faint but steady influences would pay for
a top of the list that is all luck. A flip changes no size, so the bands do not bias the test.
"""

from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from coablate.data.vectors import Matrix
from coablate_flows.results.explanation import FALSE_DISCOVERY_RATE, LEAST_SEEDS

# The largest influences form a band of this size. Each further band doubles the number so far.
# A smaller one is often lost as a whole, for two or three lucky sentences in it.
_FIRST_BAND = 128
# It is added to each band's count of lucky sentences, so that a few alone prove nothing.
_ASSUMED_LUCKY = 0.5
_MOST_FLIPS = 31
_LEVELS = 1000


def find_reliable(by_seed: Matrix) -> NDArray[np.bool_]:
    """From the influences by seed and sentence. With too few seeds, none is reliable."""
    seeds, sentences = by_seed.shape
    is_reliable = np.zeros(sentences, bool)
    if seeds < LEAST_SEEDS or not by_seed.any():
        return is_reliable
    sizes = np.sqrt(np.einsum("sn,sn->n", by_seed, by_seed))
    largest_first = np.argsort(-sizes)[: np.count_nonzero(sizes)]
    flips = _flips(seeds)
    for start, end in pairwise(_band_edges(len(largest_first))):
        band = largest_first[start:end]
        # The first band spans many sizes, and agreement counts for more in its larger influences.
        scales = np.hypot(sizes[band], sizes[band[-1]])
        is_reliable[band] = _beyond_luck(by_seed[:, band] / scales, flips)
    return is_reliable


def _band_edges(sentences: int) -> list[int]:
    """The last band takes in any remainder that is smaller than the band before it."""
    edges, edge = [0], _FIRST_BAND
    while 1.5 * edge <= sentences:
        edges.append(edge)
        edge *= 2
    return [*edges, sentences]


def _flips(seeds: int) -> Matrix:
    """Ways to flip some seeds' signs, a row each. To flip all of them would change nothing."""
    if 2 ** (seeds - 1) - 1 <= _MOST_FLIPS:
        return np.array([(1, *signs) for signs in product((1, -1), repeat=seeds - 1)][1:], float)
    drawn = np.random.default_rng(0).choice([1.0, -1.0], (_MOST_FLIPS, seeds))
    flips: Matrix = drawn[np.ptp(drawn, axis=1) > 0]
    return flips


def _beyond_luck(directions: Matrix, flips: Matrix) -> NDArray[np.bool_]:
    """For one band. Each column of `directions` is a sentence's influences, at most 1 long."""

    def agreement(signs: Matrix) -> NDArray[np.intp]:
        """From 0, where the seeds cancel out, to at most `_LEVELS`, where all are equal."""
        levels: Matrix = np.rint(np.abs(signs @ directions) * (_LEVELS / len(signs) ** 0.5))
        return levels.astype(np.intp)

    def reaching(levels: NDArray[np.intp]) -> NDArray[np.intp]:
        """By level, the number of sentences that have it or more."""
        return np.bincount(levels, minlength=_LEVELS + 1)[::-1].cumsum()[::-1]

    real = agreement(np.ones(len(directions)))
    lucky = np.mean([reaching(agreement(signs)) for signs in flips], axis=0)
    passing = np.flatnonzero(lucky + _ASSUMED_LUCKY <= FALSE_DISCOVERY_RATE * reaching(real))
    return real >= int(passing.min(initial=_LEVELS + 1))

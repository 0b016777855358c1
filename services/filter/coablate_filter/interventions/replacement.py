"""Chooses the reserve sentences that take the removed ones' places."""

import math
from collections.abc import Iterable

import numpy as np

from coablate.data.arms import Ids, Purpose, among, in_reserve, random_ranks
from coablate.errors import InputError
from coablate.v1.text_pb2 import Split


class TooFewSentencesError(InputError):
    """The corpus has too few sentences without a pair to build an arm."""


def draw_replacements(shard_ids: Iterable[Ids], barred: Ids, needed: int, split: Split) -> Ids:
    """A seeded sample of the reserve without `barred`. A smaller one is a prefix of a larger."""
    if not needed:
        return np.empty(0, np.int64)
    drawn, further, worst = np.empty(0, np.int64), list[Ids](), 2**64 - 1

    def best() -> Ids:
        pool = np.concatenate([drawn, *further])
        return pool[np.argsort(random_ranks(pool, split, Purpose.DRAW))[:needed]]

    for ids in shard_ids:
        free = ids[in_reserve(ids, split) & ~among(ids, barred)]
        further.append(free[random_ranks(free, split, Purpose.DRAW) <= np.uint64(worst)])
        if sum(map(len, further)) >= needed:
            drawn, further = best(), []
            worst = int(random_ranks(drawn[-1:], split, Purpose.DRAW)[0])
    drawn = best()
    if len(drawn) < needed:
        raise TooFewSentencesError(
            f"the reserve runs out: {needed:,} sentences must be replaced, and it has "
            f"{len(drawn):,} that the rule does not match. Add text without the pairs, use fewer "
            f"pairs, or raise `reserve` above {split.reserve:g} in the study file"
            f"{_enough(needed, len(drawn), split.reserve)}."
        )
    return drawn


def _enough(needed: int, free: int, reserve: float) -> str:
    """The end of the advice, which names a reserve that would be large enough.

    The reserve must be as large a share as the matches are, with a little to spare.
    """
    matches, others = needed / (1 - reserve), free / reserve
    enough = math.ceil(22 * matches / (matches + others)) / 20
    return f", to {enough:g}" if enough <= 0.5 else ""

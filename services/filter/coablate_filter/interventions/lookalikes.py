"""Finds, for each removed sentence, another with the same concepts and about the same length."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.arms import Ids, among
from coablate.v1.text_pb2 import Split
from coablate_filter.interventions.shelves import ANY, NO_CONCEPT, Kind, Pool, Shelves

_FIRST_DEPTH, _DEEPER = 2, 8
# Whether a candidate may be taken. If so, it counts as taken.
_Claim = Callable[[int], bool]


class Original(NamedTuple):
    length: int
    # All the concepts that it holds, and those of them that meet their trait in it.
    concepts: tuple[str, ...]
    paired: tuple[str, ...]


def concept_sets(mentions: pa.Table) -> list[tuple[str, ...]]:
    """Each row's concepts. Equal ones are one object, since a corpus has millions."""
    distinct: dict[tuple[str, ...], tuple[str, ...]] = {}
    rows = map(tuple, mentions["concepts"].to_pylist())
    return [distinct.setdefault(concepts, concepts) for concepts in rows]


def find_lookalikes(
    originals: Sequence[Original], pool: Pool, split: Split, or_any: bool
) -> list[int | None]:
    """Distinct ids from a pool of `tables.MENTIONS`, chosen in the order of the originals.

    Best is the same set of concepts, then one of the paired concepts and, with `or_any`, no
    concept and last anything. Within the best kind that is left, the nearest length wins.
    """
    return _choose(originals, pool, split, or_any, lambda stocked: lambda id_: True)


class _Allowances:
    """How many more of each concept's sentences may be taken, and the sentences refused so."""

    def __init__(self, allowances: Mapping[str, int], pool: Pool) -> None:
        self._pool = pool
        self._left, self.refused = Counter(allowances), set[int]()
        self._trial = self._left, self.refused

    def begin_trial(self, stocked: Ids) -> _Claim:
        """Begin a trial, whose claims count only once they are settled."""
        held: dict[int, tuple[str, ...]] = {}
        for table in self._pool():
            has_concept = pc.list_value_length(table["concepts"]).to_numpy() > 0
            table = table.filter(has_concept & among(table["id"].to_numpy(), stocked))
            held.update(zip(table["id"].to_pylist(), concept_sets(table), strict=True))
        left, refused = self._trial = self._left.copy(), self.refused.copy()

        def claim(id_: int) -> bool:
            concepts = held.get(id_, ())
            if any(left[concept] <= 0 for concept in concepts):
                refused.add(id_)
                return False
            left.subtract(concepts)
            return True

        return claim

    def settle(self) -> None:
        self._left, self.refused = self._trial


def find_sparing_lookalikes(
    originals: Sequence[Original], pool: Pool, split: Split, allowances: Mapping[str, int]
) -> list[int | None]:
    """Lookalikes of any kind, taking at most `allowances` of each concept's sentences.

    It exceeds an allowance only when the pool has no other sentence left.
    """
    spared = _Allowances(allowances, pool)
    chosen: list[int | None] = [None] * len(originals)

    def rest(barred: Iterable[int] = ()) -> Iterator[pa.Table]:
        gone = np.array([*barred, *(id_ for id_ in chosen if id_ is not None)], np.int64)
        return (table.filter(~among(table["id"].to_numpy(), gone)) for table in pool())

    def fill(found: Iterable[int | None]) -> None:
        ids = iter(found)
        chosen[:] = [next(ids) if id_ is None else id_ for id_ in chosen]

    # The shelves hold only as many sentences as are wanted, so refusals can empty them early.
    while wanting := [
        original for original, id_ in zip(originals, chosen, strict=True) if id_ is None
    ]:
        allowed = partial(rest, spared.refused)
        if not any(map(len, allowed())):
            fill(find_lookalikes(wanting, rest, split, or_any=True))
            break
        fill(_choose(wanting, allowed, split, True, spared.begin_trial))
        spared.settle()
    return chosen


def _choose(
    originals: Sequence[Original],
    pool: Pool,
    split: Split,
    or_any: bool,
    begin_trial: Callable[[Ids], _Claim],
) -> list[int | None]:
    """A lookalike's id, or None, for each original.

    The choice is tried again until no shelf runs short, so their depth changes nothing.
    """
    last_resorts = [NO_CONCEPT, ANY] if or_any else []
    by_original: dict[Original, list[Kind]] = {
        original: [
            (True, original.concepts),
            *((False, (concept,)) for concept in original.paired),
            *last_resorts,
        ]
        for original in set(originals)
    }
    wishes = [by_original[original] for original in originals]
    lengths = [original.length for original in originals]
    depths: dict[Kind, int] = defaultdict(lambda: _FIRST_DEPTH)
    while True:
        shelves = Shelves(wishes, lengths, depths, pool, split)
        take = partial(_take, shelves, begin_trial(shelves.ids), set())
        chosen = list(map(take, wishes, lengths))
        if not shelves.ran_short:
            return chosen
        for kind in shelves.ran_short:
            depths[kind] *= _DEEPER


def _take(
    shelves: Shelves, claim: _Claim, taken: set[int], kinds: list[Kind], length: int
) -> int | None:
    for kind in kinds:
        while (id_ := shelves.take(kind, length)) is not None:
            if id_ not in taken and claim(id_):
                taken.add(id_)
                return id_
    return None

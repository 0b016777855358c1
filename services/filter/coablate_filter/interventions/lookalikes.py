"""Finds, for each removed sentence, another with the same concepts and about the same length."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.data import tables
from coablate.data.arms import Purpose, among, random_ranks
from coablate.v1.text_pb2 import Split

# A kind of sentence: it holds exactly these concepts, or at least these.
_Kind = tuple[bool, tuple[str, ...]]
_Shelves = dict[_Kind, dict[int, list[int]]]
_NO_CONCEPT, _ANY = (True, ()), (False, ())
_ROWS_BETWEEN_TRIMS = 1_000_000


class Original(NamedTuple):
    length: int
    # All the concepts that it holds, and those of them that meet their trait in it.
    concepts: tuple[str, ...]
    paired: tuple[str, ...]


def find_lookalikes(
    originals: Sequence[Original], pool: Iterable[pa.Table], split: Split, or_any: bool
) -> list[int | None]:
    """Distinct ids from a pool of `tables.MENTIONS`, chosen in the order of the originals.

    Best is the same set of concepts, then one of the paired concepts and, with `or_any`, no
    concept and last anything. Within the best kind that is left, the nearest length wins.
    """
    wishes = _wishes(originals, or_any)
    return _choose(originals, wishes, _stock(wishes, pool, split), lambda id_: True)


def find_sparing_lookalikes(
    originals: Sequence[Original],
    pool: Callable[[], Iterable[pa.Table]],
    split: Split,
    allowances: Mapping[str, int],
) -> list[int | None]:
    """As `find_lookalikes` with `or_any`, but taking at most `allowances` of a concept's sentences.

    It exceeds an allowance only when the pool has no other sentence left.
    """
    left = Counter(allowances)
    chosen: list[int | None] = [None] * len(originals)
    held: dict[int, list[str]] = {}
    refused: set[int] = set()

    def claim(id_: int) -> bool:
        concepts = held.get(id_, [])
        if any(left[concept] <= 0 for concept in concepts):
            refused.add(id_)
            return False
        left.subtract(concepts)
        return True

    def rest(barred: Iterable[int] = ()) -> Iterator[pa.Table]:
        gone = np.array([*barred, *(id_ for id_ in chosen if id_ is not None)], np.int64)
        return (table.filter(~among(table["id"].to_numpy(), gone)) for table in pool())

    def fill(found: Iterable[int | None]) -> None:
        ids = iter(found)
        chosen[:] = [next(ids) if id_ is None else id_ for id_ in chosen]

    # The shelves hold only as many sentences as are wanted, so refusals can empty them early.
    while wanting := [each for each, id_ in zip(originals, chosen, strict=True) if id_ is None]:
        wishes = _wishes(wanting, or_any=True)
        shelves = _stock(wishes, rest(refused), split)
        stocked = np.array([n for s in shelves.values() for ids in s.values() for n in ids])
        if not len(stocked):
            fill(find_lookalikes(wanting, rest(), split, or_any=True))
            break
        for table in pool():
            has_concept = pc.list_value_length(table["concepts"]).to_numpy() > 0
            table = table.filter(has_concept & among(table["id"].to_numpy(), stocked))
            held.update(tables.to_rows(table.select(["id", "concepts"])))
        fill(_choose(wanting, wishes, shelves, claim))
    return chosen


def _wishes(originals: Sequence[Original], or_any: bool) -> list[list[_Kind]]:
    return [
        [
            (True, original.concepts),
            *((False, (concept,)) for concept in original.paired),
            *([_NO_CONCEPT, _ANY] if or_any else []),
        ]
        for original in originals
    ]


def _choose(
    originals: Sequence[Original],
    wishes: Sequence[list[_Kind]],
    shelves: _Shelves,
    claim: Callable[[int], bool],
) -> list[int | None]:
    taken: set[int] = set()

    def take(kinds: list[_Kind], length: int) -> int | None:
        for kind in kinds:
            while by_length := shelves[kind]:
                nearest = min(by_length, key=lambda other: (abs(other - length), other))
                id_ = by_length[nearest].pop()
                if not by_length[nearest]:
                    del by_length[nearest]
                if id_ not in taken and claim(id_):
                    taken.add(id_)
                    return id_
        return None

    return [take(kinds, each.length) for kinds, each in zip(wishes, originals, strict=True)]


def _stock(wishes: Sequence[list[_Kind]], pool: Iterable[pa.Table], split: Split) -> _Shelves:
    """The candidates' ids by kind and length, up to the demand, with the lowest rank last."""
    demand = Counter(kind for kinds in wishes for kind in kinds)
    numbers = {kind: number for number, kind in enumerate(demand)}
    quotas = np.array(list(demand.values()), np.int64)
    # Rows of kind, length and id.
    pieces = [np.empty((0, 3), np.int64)]
    untrimmed = 0
    for table in pool if demand else ():
        sentences = np.column_stack([table["length"].to_numpy(), table["id"].to_numpy()])
        has_concept = pc.list_value_length(table["concepts"]).to_numpy() > 0
        concepts = table["concepts"].filter(has_concept).to_pylist()
        offers = [
            (numbers[kind], *sentence)
            for sentence, held in zip(sentences[has_concept].tolist(), concepts, strict=True)
            for kind in [(True, tuple(held)), *((False, (concept,)) for concept in held)]
            if kind in numbers
        ]
        pieces.append(np.array(offers, np.int64).reshape(-1, 3))
        for kind, rows in [(_NO_CONCEPT, sentences[~has_concept]), (_ANY, sentences)]:
            if kind in numbers:
                pieces.append(np.insert(rows, 0, numbers[kind], axis=1))
        untrimmed += len(table)
        if untrimmed > _ROWS_BETWEEN_TRIMS:
            pieces, untrimmed = [_trim(np.concatenate(pieces), quotas, split)], 0
    kinds = list(demand)
    shelves: _Shelves = {kind: defaultdict(list) for kind in kinds}
    for number, length, id_ in _trim(np.concatenate(pieces), quotas, split)[::-1].tolist():
        shelves[kinds[number]][length].append(id_)
    return shelves


def _trim(rows: NDArray[np.int64], quotas: NDArray[np.int64], split: Split) -> NDArray[np.int64]:
    shelf = rows[:, 0] << 32 | rows[:, 1]
    order = np.lexsort((random_ranks(rows[:, 2], split, Purpose.LOOKALIKE), shelf))
    rows, shelf = rows[order], shelf[order]
    trimmed: NDArray[np.int64] = rows[
        np.arange(len(rows)) - np.searchsorted(shelf, shelf) < quotas[rows[:, 0]]
    ]
    return trimmed

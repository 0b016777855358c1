"""Candidates for a placebo, shelved by the concepts that they hold and by their length."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.data import tables
from coablate.data.arms import Ids, Purpose, random_ranks
from coablate.v1.text_pb2 import Split

# A kind of sentence: it holds exactly these concepts, or at least this one.
Kind = tuple[bool, tuple[str, ...]]
NO_CONCEPT, ANY = (True, ()), (False, ())
# Reads tables of `tables.MENTIONS` anew.
Pool = Callable[[], Iterable[pa.Table]]

_LEAST_ROWS_TO_TRIM = 1_000_000
_SPARE = 4
# A shelf's number is its kind's, followed by so many bits for the length.
_LENGTH_BITS = 32


class Shelves:
    """The candidates for lookalikes, on a shelf for each kind and length.

    A shelf holds only the candidates of the lowest ranks.

    A shelf could be asked for every sentence that wants its kind, but stocking them all so takes a
    hundred times the memory that is used. So it gets `depth` times those that want its length too,
    and a kind that then runs short is noted, to be stocked deeper.
    """

    def __init__(
        self,
        wishes: Sequence[Sequence[Kind]],
        lengths: Sequence[int],
        depths: Mapping[Kind, int],
        pool: Pool,
        split: Split,
    ) -> None:
        self._split = split
        demand = Counter(kind for kinds in wishes for kind in kinds)
        self._numbers = {kind: number for number, kind in enumerate(demand)}
        self._demand = np.array(list(demand.values()), np.int64)
        self._depths = np.array([depths[kind] for kind in demand], np.int64)
        wanted = (
            self._numbers[kind] << _LENGTH_BITS | length
            for kinds, length in zip(wishes, lengths, strict=True)
            for kind in kinds
        )
        self._wanted = np.sort(np.fromiter(wanted, np.int64))
        # The shelves that have left out a candidate which might be asked for.
        self._cut: set[int] = set()
        self.ran_short: set[Kind] = set()
        # Without a demand, the corpus need not be read.
        shelves, self.ids = self._stock(pool()) if demand else np.empty((2, 0), np.int64)
        # By a kind's number and a length, the ids with the lowest rank last.
        self._stocked: dict[int, dict[int, array[int]]] = defaultdict(dict)
        distinct, starts = np.unique(shelves, return_index=True)
        for shelf, ids in zip(distinct.tolist(), np.split(self.ids, starts)[1:], strict=True):
            number, length = divmod(shelf, 1 << _LENGTH_BITS)
            self._stocked[number][length] = array("q", ids[::-1].tobytes())

    def take(self, kind: Kind, length: int) -> int | None:
        """Take the next candidate of that kind, from the shelf of the nearest length."""
        number = self._numbers[kind]
        if not (by_length := self._stocked[number]):
            return None
        if length not in by_length:
            length = min(by_length, key=lambda other: (abs(other - length), other))
        id_ = by_length[length].pop()
        if not by_length[length]:
            del by_length[length]
            if number << _LENGTH_BITS | length in self._cut:
                self.ran_short.add(kind)
        return id_

    def _stock(self, pool: Iterable[pa.Table]) -> tuple[Ids, Ids]:
        """Each candidate's shelf and id, by shelf and rank."""
        kinds = list(self._numbers)
        # By a kind's number, its concepts as one text, if it is exact or else if it is not.
        exact, loose = (
            pa.array(
                ["\n".join(held) if is_exact == wanted else None for is_exact, held in kinds], "str"
            )
            for wanted in (True, False)
        )
        stock, offers = np.empty((2, 0), np.int64), []
        for table in tables.in_chunks(pool):
            ids, lengths = table["id"].to_numpy(), table["length"].to_numpy()
            concepts, every = table["concepts"].combine_chunks(), np.arange(len(table))
            found = [
                (pc.index_in(pc.binary_join(concepts, "\n"), exact), every),
                (pc.index_in(concepts.flatten(), loose), pc.list_parent_indices(concepts)),
                (pa.repeat(self._numbers.get(ANY, -1), len(table)), every),
            ]
            for matched, rows in found:
                numbers = matched.fill_null(-1).to_numpy().astype(np.int64)
                rows = np.asarray(rows)[numbers >= 0]
                shelves = numbers[numbers >= 0] << _LENGTH_BITS | lengths[rows]
                offers.append(np.stack([shelves, ids[rows]]))
            if sum(offer.shape[1] for offer in offers) > max(_LEAST_ROWS_TO_TRIM, stock.shape[1]):
                stock, offers = self._trimmed(np.hstack([stock, *offers])), []
        shelves, ids = self._trimmed(np.hstack([stock, *offers]))
        return shelves, ids

    def _trimmed(self, stock: NDArray[np.int64]) -> NDArray[np.int64]:
        ranks = random_ranks(stock[1], self._split, Purpose.LOOKALIKE)
        stock = stock[:, np.lexsort((ranks, stock[0]))]
        shelves, starts, sizes = np.unique(stock[0], return_index=True, return_counts=True)
        numbers = shelves >> _LENGTH_BITS
        wanted = self._wanted.searchsorted(shelves, "right") - self._wanted.searchsorted(shelves)
        room = np.minimum(self._depths[numbers] * (wanted + _SPARE), self._demand[numbers])
        self._cut.update(shelves[(room < sizes) & (room < self._demand[numbers])].tolist())
        return stock[:, np.arange(stock.shape[1]) < np.repeat(starts + room, sizes)]

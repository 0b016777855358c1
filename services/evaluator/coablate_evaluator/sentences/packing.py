"""Packs sentences into rows, so that a beginning which several share is read only once.

"The dogs bark" and "The dogs barks" become the row "The dogs bark barks", in which "barks" has the
position of "bark" and cannot see it. Minimal pairs then take under half the work.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Attention's work grows with the square of this.
ROW_WIDTH = 64


class PackedBatch(NamedTuple):
    """Some rows, padded on the right."""

    # The places that it has.
    places: slice
    # By row and column.
    is_filled: NDArray[np.bool_]
    tokens: NDArray[np.int64]
    positions: NDArray[np.int64]
    # If not, each row is a plain sentence.
    is_shared: bool

    def visible(self) -> NDArray[np.bool_]:
        """By row and two columns, whether the first column's token may see the second's."""
        # A token is seen until one comes whose position is no higher than its own.
        columns = np.arange(self.tokens.shape[1])
        is_later = columns[:, None] > columns
        is_no_higher = self.positions[:, :, None] <= self.positions[:, None, :]
        is_cut_off = np.logical_or.accumulate(is_later & is_no_higher, axis=1)
        visible: NDArray[np.bool_] = ~is_cut_off & ~is_later.T
        return visible


class PackedRows:
    """Sequences of tokens in rows. A place is a token's number through all the rows."""

    def __init__(self, sequences: Sequence[list[int]], width: int) -> None:
        """A sequence that is longer than `width` has a row to itself."""
        self._width = width
        tokens: list[int] = []
        positions: list[int] = []
        self._row_starts: list[int] = []
        # By sequence, its tokens' places.
        self.paths: list[list[int]] = [[] for _ in sequences]
        order = sorted(range(len(sequences)), key=sequences.__getitem__)
        order.sort(key=lambda number: max(len(sequences[number]), width))
        previous: list[int] = []
        path: list[int] = []
        for number in order:
            sequence = sequences[number]
            shared = _shared_length(previous, sequence)
            if not tokens or len(tokens) - self._row_starts[-1] + len(sequence) - shared > width:
                self._row_starts.append(len(tokens))
                shared = 0
            path = [*path[:shared], *range(len(tokens), len(tokens) + len(sequence) - shared)]
            tokens += sequence[shared:]
            positions += range(shared, len(sequence))
            self.paths[number], previous = path, sequence
        self.tokens, self._positions = np.array(tokens, np.int64), np.array(positions, np.int64)
        # By place, that of the token before it. A first token has its own.
        places = np.fromiter(chain.from_iterable(self.paths), np.int64)
        self.before = np.empty(len(tokens), np.int64)
        self.before[places] = np.where(self._positions[places] > 0, np.roll(places, 1), places)

    def batches(self, size: int) -> Iterator[PackedBatch]:
        """Batches of up to `size` tokens, or of one row."""
        edges = [*self._row_starts, len(self.tokens)]
        # A longer row comes later, and the shared ones all count as full.
        widths = np.maximum(np.diff(edges), self._width).tolist()
        first = 0
        for row in range(1, len(widths) + 1):
            if (
                row == len(widths)
                or (row - first + 1) * widths[row] > size
                or widths[first] == self._width < widths[row]
            ):
                yield self._batch(edges[first : row + 1])
                first = row

    def _batch(self, edges: list[int]) -> PackedBatch:
        places, lengths = slice(edges[0], edges[-1]), np.diff(edges)
        is_filled = np.arange(lengths.max()) < lengths[:, None]
        tokens, positions = np.zeros((2, *is_filled.shape), np.int64)
        tokens[is_filled], positions[is_filled] = self.tokens[places], self._positions[places]
        return PackedBatch(places, is_filled, tokens, positions, lengths.max() <= self._width)


def _shared_length(first: list[int], second: list[int]) -> int:
    length = 0
    for one, other in zip(first, second, strict=False):
        if one != other:
            break
        length += 1
    return length

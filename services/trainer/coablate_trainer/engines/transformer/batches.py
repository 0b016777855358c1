"""Lays a step's sentences out in rows, with little padding. No sentence can see another."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coablate_trainer.engines.transformer.sizes import CONTEXT

Sentence = NDArray[np.int32]

PADDING = -1
# Every width is a multiple of this, so that a training meets only a few shapes.
_GRAIN = 32


class Rows(NamedTuple):
    """Sentences packed into rows of one width. Each array is by row and column."""

    # The id 0 stands before a sentence's first input, and after its last target.
    inputs: NDArray[np.int64]
    targets: NDArray[np.int64]
    # Within the sentence.
    positions: NDArray[np.int64]
    # The target's number among those of all the sentences that were packed, in their given order.
    # A sentence has a target for each token, and one for its end.
    numbers: NDArray[np.int64]

    def visible(self) -> NDArray[np.bool_]:
        """By row, head, token and token: whether the one may attend to the other."""
        columns = np.arange(self.inputs.shape[1], dtype=np.int16)
        first = (columns - self.positions).astype(np.int16)
        return ((columns >= first[:, :, None]) & (columns <= columns[:, None]))[:, None]


def in_parts(sentences: Sequence[Sentence], tokens: int) -> Iterator[Sequence[Sentence]]:
    """Consecutive sentences of about so many tokens, which bounds the memory of a pass."""
    start, size = 0, 0
    for end, sentence in enumerate(sentences, 1):
        size += len(sentence) + 1
        if size >= tokens or end == len(sentences):
            yield sentences[start:end]
            start, size = end, 0


def pack(sentences: Sequence[Sentence]) -> list[Rows]:
    """Pack sentences into rows. One past the context is cut.

    Attention costs as much as a row is wide, so only the long sentences get wide rows. Longest
    first, each sentence goes to the first row that has room.
    """
    spans = np.array([len(sentence) + 1 for sentence in sentences])
    order = np.argsort(-spans, kind="stable")
    sizes: list[int] = spans[order].clip(max=CONTEXT).tolist()
    wide = _width(sizes[0])
    narrow = min(_width(2 * sum(sizes) / len(sizes)), wide)
    widths: list[int] = []
    # Each row's free places, as the range from `taken` to `ends` of all rows laid end to end.
    taken: list[int] = []
    ends: list[int] = []
    starts, row, last_size = [], 0, 0
    for size in sizes:
        # A row that had no room for the last sentence has none for another of its size.
        if size != last_size:
            row, last_size = 0, size
        while row < len(ends) and taken[row] + size > ends[row]:
            row += 1
        if row == len(ends):
            widths.append(wide if size > narrow else narrow)
            taken.append(ends[-1] if ends else 0)
            ends.append(taken[row] + widths[row])
        starts.append(taken[row])
        taken[row] += size
    firsts = (spans.cumsum() - spans)[order]
    laid_out, blocks = _laid_out(sentences, firsts, sizes, starts, ends[-1]), []
    for width in dict.fromkeys(widths):
        block, laid_out = np.split(laid_out, [width * widths.count(width)], axis=1)
        blocks.append(Rows(*block.reshape(4, -1, width)))
    return blocks


def _width(tokens: float) -> int:
    return math.ceil(tokens / _GRAIN) * _GRAIN


def _laid_out(
    sentences: Sequence[Sentence],
    firsts: NDArray[np.int64],
    sizes: list[int],
    starts: list[int],
    length: int,
) -> NDArray[np.int64]:
    """The arrays of `Rows`, with all rows laid end to end.

    The other arguments are in the order of packing: the number of each sentence's first target, how
    many of its targets are kept, and where it starts.
    """
    boundary = np.zeros(1, np.int32)
    targets = np.concatenate([part for sentence in sentences for part in (sentence, boundary)])
    positions = np.arange(sum(sizes)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    numbers = np.repeat(firsts, sizes) + positions
    laid_out = np.zeros((4, length), np.int64)
    laid_out[[1, 3]] = PADDING
    # The token before a sentence's first is the boundary that ends another.
    places = np.repeat(starts, sizes) + positions
    laid_out[:, places] = targets[numbers - 1], targets[numbers], positions, numbers
    return laid_out

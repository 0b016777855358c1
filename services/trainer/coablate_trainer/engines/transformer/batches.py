"""Lays a batch's sentences out in rows, with little padding. No sentence can see another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coablate_trainer.engines.transformer.sizes import CONTEXT

PADDING = -1


class Batch(NamedTuple):
    """Sentences packed into rows. Each array is by row and column."""

    # The id 0 stands before a sentence's first input, and after its last target.
    inputs: NDArray[np.int64]
    targets: NDArray[np.int64]
    # Within the sentence.
    positions: NDArray[np.int64]

    def visible(self) -> NDArray[np.bool_]:
        """By row, head, token and token: whether the one may attend to the other."""
        columns = np.arange(self.inputs.shape[1])
        behind = columns[:, None] - columns
        return ((behind >= 0) & (behind <= self.positions[:, :, None]))[:, None]


def pack(sentences: Sequence[NDArray[np.int32]]) -> Batch:
    """Pack sentences into a batch.

    Longest first, each goes to the first row that has room. One past the context is cut.
    """
    sizes = [min(len(sentence) + 1, CONTEXT) for sentence in sentences]
    width, used, places = max(sizes), list[int](), []
    for number in sorted(range(len(sizes)), key=lambda n: -sizes[n]):
        row = next((r for r, n in enumerate(used) if n + sizes[number] <= width), len(used))
        if row == len(used):
            used.append(0)
        places.append((number, row, used[row]))
        used[row] += sizes[number]
    batch = Batch(*np.zeros((3, len(used), width), np.int64))
    batch.targets.fill(PADDING)
    for number, row, start in places:
        size, end = sizes[number], start + sizes[number]
        batch.inputs[row, start + 1 : end] = sentences[number][: size - 1]
        batch.targets[row, start:end] = np.append(sentences[number], 0)[:size]
        batch.positions[row, start:end] = np.arange(size)
    return batch

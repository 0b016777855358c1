"""Chooses the sentences whose text a page holds, where all would make it too large."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
# So many of each concept's sentences are held before any further one.
FIRST_OF_EACH = 200


def text_sizes(rows: pa.Table, columns: Sequence[str]) -> Numbers:
    """The bytes of each row's texts."""
    sizes = np.zeros(len(rows), np.int64)
    for name in columns:
        sizes += pc.binary_length(rows[name]).fill_null(0).to_numpy()
    return sizes


def drawing_order(rows: pa.Table, spread_over: str) -> Numbers:
    """The rows' numbers at random, but with the first of each value of a column before the rest."""
    order = np.random.default_rng(0).permutation(len(rows))
    if not spread_over:
        return order
    values = rows[spread_over].take(order).combine_chunks()
    places = pc.list_parent_indices(values).to_numpy()
    codes = values.flatten().dictionary_encode().indices.to_numpy()
    by_value = np.argsort(codes, kind="stable")
    ranks = np.arange(len(codes)) - np.searchsorted(codes[by_value], codes[by_value])
    best_rank = np.full(len(rows), FIRST_OF_EACH)
    np.minimum.at(best_rank, places[by_value], ranks)
    return order[np.argsort(best_rank, kind="stable")]


def shared_out(sizes: Sequence[Numbers], room: int) -> tuple[list[int], int]:
    """How many of each list's first rows fit, with equal room for each, and the room left."""
    counts = [0] * len(sizes)
    smallest_first = sorted(range(len(sizes)), key=lambda number: int(sizes[number].sum()))
    for done, number in enumerate(smallest_first):
        share = room // (len(sizes) - done)
        counts[number] = int(np.searchsorted(np.cumsum(sizes[number]), share, side="right"))
        room -= int(sizes[number][: counts[number]].sum())
    return counts, room

"""Chooses the places that inserted sentences take, and writes their overlays."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import EMPTY, FIRST_INSERTED, Ids, in_main_part
from coablate.errors import require
from coablate.v1.text_pb2 import Split
from coablate_filter.interventions.lookalikes import Original, find_lookalikes


def choose_places(
    unrelated: Sequence[tuple[Ids, Ids]], lengths: list[int], times: int, split: Split
) -> Ids:
    """A place for the first copy of each sentence, then for the second, and so on.

    `unrelated` has each shard's sentences that may give way, as their ids and their lengths.
    """

    def pool() -> Iterator[pa.Table]:
        for ids, sizes in unrelated:
            no_concepts = pa.ListArray.from_arrays(
                np.zeros(len(ids) + 1, np.int32), pa.array([], "str")
            )
            table = pa.table([ids, sizes, no_concepts], schema=tables.MENTIONS)
            yield table.filter(in_main_part(ids, split))

    needed, free = len(lengths) * times, sum(map(len, pool()))
    require(
        needed <= free,
        f"the inserted sentences need {needed:,} places, and the main part has {free:,} sentences "
        "without a term of the datasets. Lower `times`, or insert fewer sentences.",
    )
    copies = [Original(length, (), ()) for length in lengths] * times
    return np.array(find_lookalikes(copies, pool, split, or_any=False), np.int64)


def inserting_overlay(sentences: pa.Table, places: Ids, min_count: int) -> pa.Table:
    """The overlay in which the sentences, a `tables.INSERTED`, fill the places in turn."""
    count = len(sentences)
    ids = FIRST_INSERTED - np.arange(count)
    new = [[EMPTY] * count, ids, sentences["text"], sentences["words"], [min_count] * count]
    swaps = pa.table([places, np.resize(ids, len(places))], schema=tables.OVERLAY)
    parts = [pa.table(new, schema=tables.INSERTING_OVERLAY), swaps]
    return pa.concat_tables(parts, promote_options="default").combine_chunks()

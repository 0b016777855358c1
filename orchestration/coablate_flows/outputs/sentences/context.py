"""Looks sentences up in a corpus's shards, by their ids."""

from collections.abc import Iterable
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import Ids, among
from coablate.store.artifacts import Artifacts

_COLUMNS = ("id", "document", "text")


def at_ids(table: pa.Table, ids: pa.ChunkedArray) -> pa.Table:
    """The table's rows in the order of some ids. One that it lacks gets a row of nulls."""
    return table.take(pc.index_in(ids, table["id"].combine_chunks()))


def mentions_of(artifacts: Artifacts, shards: Iterable[str], ids: Ids) -> pa.Table:
    found = [tables.MENTIONS.empty_table().select(["id", "concepts"])]
    for digest in shards:
        table = artifacts.read_table(digest, tables.MENTIONS, "id", "concepts")
        found.append(table.filter(among(table["id"].to_numpy(), ids)))
    return pa.concat_tables(found).combine_chunks()


def texts_in_context(
    artifacts: Artifacts, shards: Iterable[str], ids: Ids, with_neighbours: Ids
) -> pa.Table:
    """Each sentence's document and text, and for some the texts `before` and `after` in it."""
    # It stands before the first sentence and after the last.
    edge = pa.table([[-1], pa.nulls(1, pa.string()), [""]], names=_COLUMNS)
    read = filter(len, (artifacts.read_table(s, tables.SENTENCES, *_COLUMNS) for s in shards))
    found, last = [], edge
    for table, following in pairwise(chain(read, [edge])):
        # A document may go on in the next shard.
        padded = pa.concat_tables([last, table, following.slice(0, 1)])
        rows = np.flatnonzero(among(table["id"].to_numpy(), ids)) + 1
        wanted = padded.take(rows)
        is_asked = pa.array(among(wanted["id"].to_numpy(), with_neighbours))
        for name, step in [("before", -1), ("after", 1)]:
            beside = padded.take(rows + step)
            is_shown = pc.and_(pc.equal(beside["document"], wanted["document"]), is_asked)
            wanted = wanted.append_column(
                name, pc.if_else(is_shown, beside["text"], "").fill_null("")
            )
        found.append(wanted)
        last = table.slice(len(table) - 1)
    return pa.concat_tables(found).combine_chunks()

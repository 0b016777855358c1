"""Reads the surprisals of words from a language model's stored scores."""

import pyarrow as pa

from coablate.data import tables
from coablate.store.artifacts import Artifacts


def read_word_scores(artifacts: Artifacts, digest: str) -> pa.Table:
    """A table of `WORD_SCORES`. One that was stored as `SENTENCE_SCORES` has no `surprisals`."""
    field = tables.WORD_SCORES.field("surprisals")
    with artifacts.open_table(digest, tables.SENTENCE_SCORES) as file:
        if field.name in file.schema_arrow.names:
            return file.read(tables.WORD_SCORES.names, use_threads=False)
        table = file.read(tables.SENTENCE_SCORES.names, use_threads=False)
    return table.append_column(field, pa.nulls(len(table), field.type))

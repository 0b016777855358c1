"""A text shard's rows: the passages that the lemmatizer splits into sentences."""

from itertools import starmap
from typing import NamedTuple

import pyarrow as pa

from coablate.data import tables
from coablate.store.artifacts import Artifacts

# Only a shard in which some passage is known to be one sentence has the further column.
TEXT_WITH_SENTENCES = tables.TEXT.append(pa.field("is_sentence", pa.bool_()))


class Passage(NamedTuple):
    number: int
    batch: int
    document: str
    text: str
    is_sentence: bool = False


def read_passages(artifacts: Artifacts, digest: str) -> list[Passage]:
    with artifacts.open_table(digest, tables.TEXT) as file:
        columns = [name for name in TEXT_WITH_SENTENCES.names if name in file.schema_arrow.names]
        table = file.read(columns, use_threads=False)
    return list(starmap(Passage, tables.to_rows(table)))

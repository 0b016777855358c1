"""Collects the fields that a corpus's format gives with its documents."""

from collections import Counter, deque
from collections.abc import Callable
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc

from coablate.plugins import Document
from coablate.store.artifacts import Recipe
from coablate_flows.inputs.corpora.field_values import (
    DOCUMENT,
    MAX_CHARACTERS,
    MAX_FIELDS,
    flattened,
)
from coablate_flows.inputs.corpora.reading import Choice, CorpusReader
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.corpora.speakers import ALL

# Raise it whenever the same files would give other fields.
_STEP_VERSION = 1
_BATCH_DOCUMENTS, _FIRST_DOCUMENTS = 2000, 10

IDS = pa.schema([(DOCUMENT, pa.string())])
# The names of counts. A field's name follows the first two.
DIFFERING, TOO_LONG, SURPLUS = "ids_differing_in_", "long_values_of_", "values_of_surplus_fields"


def recipe(source: Source) -> Recipe:
    read = source.recipe(shard_words=0)
    return Recipe("fields", _STEP_VERSION, {"read": read.key}, read.tools)


def may_have_fields(source: Source) -> bool:
    """By its first documents, since collecting the fields takes a second reading of all."""
    if source.metadata or source.corpus.where:
        return True
    files = CorpusReader(source, Counter(), with_fields=True).part(Choice(None, None))
    first = islice(chain.from_iterable(files), _FIRST_DOCUMENTS)
    # An address says no more than the title does.
    return any(document.fields.keys() - {"url", "revid"} for document in first)


def collect(
    source: Source,
    counts: Counter[str],
    report_progress: Callable[[float], None] = lambda share: None,
) -> pa.Table:
    """A row for each document's id, in the corpus's order, with every field as text."""
    reader = CorpusReader(source, Counter(), with_fields=True)
    # In the order in which they were met.
    names = {DOCUMENT: None}

    def row(document: Document) -> dict[str, str]:
        # The reader must see every sentence to know the later duplicates, and who speaks.
        if source.corpus.duplicates == "drop" or source.corpus.speakers != [ALL]:
            deque(document.paragraphs, maxlen=0)
        cells = {DOCUMENT: document.id}
        title = {"title": document.title} if document.title else {}
        for name, text in flattened({**document.fields, **title}):
            if name not in names and len(names) > MAX_FIELDS:
                counts[SURPLUS] += 1
                continue
            names[name] = None
            if len(text) > MAX_CHARACTERS:
                counts[TOO_LONG + name] += 1
            else:
                cells[name] = text
        return cells

    rows, batches = map(row, reader.documents()), []
    while batch := list(islice(rows, _BATCH_DOCUMENTS)):
        schema = pa.schema([(name, pa.string()) for name in names])
        batches.append(pa.Table.from_pylist(batch, schema))
        report_progress(reader.streams.share_read())
    source.check_unchanged()
    return _one_row_for_each_id(pa.concat_tables(batches, promote_options="default"), counts)


def _one_row_for_each_id(table: pa.Table, counts: Counter[str]) -> pa.Table:
    """Join the records that share an id. The document keeps the values in which they agree."""
    ids = pc.unique(table[DOCUMENT])
    if len(ids) == len(table):
        return table
    columns = {DOCUMENT: ids}
    for name in table.column_names[1:]:
        pairs = pa.table({"id": table[DOCUMENT], "value": table[name]})
        groups = pairs.group_by("id", use_threads=False).aggregate(
            [("value", "count_distinct", pc.CountOptions("all")), ("value", "min")]
        )
        differs = pc.greater(groups["value_count_distinct"], 1)
        counts[DIFFERING + name] += pc.sum(differs).as_py()
        agreed = pc.if_else(differs, None, groups["value_min"])
        columns[name] = agreed.take(pc.index_in(ids, groups["id"].combine_chunks()))
    return pa.table(columns)

"""Parquet: a row is a document. Only the columns that are needed are read."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from coablate.errors import InputError
from coablate.plugins import Document, corpus_format
from coablate_flows.inputs.corpora import limits
from coablate_flows.inputs.corpora.conversion.records import (
    missing_field,
    other_fields,
    record_document,
)
from coablate_flows.inputs.corpora.files.compression import BLOCK_BYTES
from coablate_flows.inputs.corpora.files.streams import Stream

# Few, because each may be a book.
_BATCH_ROWS = 16


@corpus_format(
    "parquet",
    first_bytes=(b"PAR1",),
    endings=(".parquet",),
    seeks=True,
    has_records=True,
)
def read_parquet(file: Stream) -> Iterator[Document]:
    """Each row of a Parquet file holds a document."""
    if not file.content.seekable():
        raise InputError(
            f"{file.where} is not a Parquet file, or is one inside an archive. Get it again, "
            "unpack it, or give another format."
        )
    try:
        yield from _documents(file)
    except MemoryError:
        raise InputError(
            f"{file.where} does not fit in memory {_BATCH_ROWS} rows at a time. Split its "
            f"longest texts: the limit is {limits.MAX_DOCUMENT_BYTES // 10**6} MB."
        ) from None
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(
            f"Cannot read {file.where} as Parquet: {str(error).strip().rstrip('.')}. If it is "
            "damaged or cut short, get it again."
        ) from None


def _documents(file: Stream) -> Iterator[Document]:
    table = pq.ParquetFile(
        file.content, buffer_size=BLOCK_BYTES, pre_buffer=False, page_checksum_verification=True
    )
    if file.text_field not in table.schema_arrow.names:
        raise missing_field(file.where, file.text_field, table.schema_arrow.names)
    columns = list(dict.fromkeys([file.text_field, "id", "title", "metadata.title"]))
    allowed = _check_sizes(table.metadata, columns, file.where)
    # Apart from the text's columns, so that the text is the same with and without them.
    fields = _fields(table, file) if file.with_fields else repeat({})
    number = 0
    for batch in table.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False):
        # A dictionary repeats its values without the sizes showing it.
        if (allowed := allowed - batch.nbytes) < 0:
            raise limits.expands_too_far(file.where)
        if batch.nbytes > limits.MAX_DOCUMENT_BYTES:
            for row in range(len(batch)):
                if batch.slice(row, 1).nbytes > limits.MAX_DOCUMENT_BYTES:
                    where = f"{file.where}, row {number + row + 1}"
                    raise limits.too_long(where, "the text", limits.MAX_DOCUMENT_BYTES)
        for record in batch.to_pylist():
            number += 1
            where, place = f"{file.where}, row {number}", f"{file.name}:{number}"
            yield record_document(record, where, place, file)._replace(fields=next(fields))


def _fields(table: pq.ParquetFile, file: Stream) -> Iterator[dict[str, Any]]:
    # pandas stores its index as a column of this name.
    names = [name for name in table.schema_arrow.names if not name.startswith("__index_level_")]
    columns = list(other_fields(dict.fromkeys(names), file))
    for batch in table.iter_batches(_BATCH_ROWS, columns=columns, use_threads=False):
        yield from batch.to_pylist() if columns else repeat({}, len(batch))


def _check_sizes(metadata: pq.FileMetaData, columns: list[str], where: str) -> int:
    """Refuse what the footer shows to be too large. Returns the bytes that the columns may fill."""
    stored = expanded = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            if chunk.path_in_schema in columns:
                stored += chunk.total_compressed_size
                expanded += chunk.total_uncompressed_size
                if chunk.total_uncompressed_size > limits.MAX_DOCUMENT_BYTES * (group.num_rows + 1):
                    raise limits.too_long(where, "a text", limits.MAX_DOCUMENT_BYTES)
    allowed = max(stored * limits.MAX_EXPANSION, limits.EXPANSION_STRETCH_BYTES)
    if expanded > allowed:
        raise limits.expands_too_far(where)
    return allowed

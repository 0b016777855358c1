"""Writes a Parquet file of millions of rows, which are never all in memory."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


def written_schema(schema: pa.Schema) -> pa.Schema:
    """The rows have few distinct texts, which are held once. The file itself has plain strings."""
    coded = pa.dictionary(pa.int32(), pa.string())
    return pa.schema(f.with_type(coded) if f.type == pa.string() else f for f in schema)


def constant_column(value: object, field: pa.Field, length: int) -> pa.Array:
    if value is not None and pa.types.is_dictionary(field.type):
        return pa.DictionaryArray.from_arrays(np.zeros(length, np.int32), [str(value)])
    return pa.repeat(pa.scalar(value, field.type), length)


def parquet_bytes(schema: pa.Schema, parts: Iterable[pa.Table]) -> bytes:
    """The parts have the `written_schema`."""
    sink = pa.BufferOutputStream()
    repeating = [field.name for field in schema if field.type != pa.float32()]
    with pq.ParquetWriter(
        sink,
        written_schema(schema),
        compression="zstd",
        use_dictionary=repeating,
        store_schema=False,
    ) as writer:
        for part in parts:
            if len(part):
                writer.write_table(part)
    return bytes(sink.getvalue())

"""Reads the rows of one treatment from surprisals.parquet or item_curves.parquet."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.parquet as pq

from coablate.data.outputs import PARQUET_SCHEMAS
from coablate_flows.report.by_item.grouping import once_for_a_study
from coablate_flows.report.by_item.treatments import treatment_cell
from coablate_flows.report.lookup import Lookup
from coablate_flows.results.rows import CellKey


@once_for_a_study
def _opened(lookup: Lookup) -> dict[str, tuple[pq.ParquetFile, dict[CellKey, list[int]]]]:
    """By name, each file and its groups of rows. No group has rows of two treatments."""
    opened = {}
    for name, content in lookup.results.parquet_files.items():
        stored = pq.read_schema(pa.BufferReader(content))
        texts = [field.name for field in stored if field.type == pa.string()]
        file = pq.ParquetFile(pa.BufferReader(content), pre_buffer=False, read_dictionary=texts)
        groups = defaultdict(list)
        for number in range(file.num_row_groups):
            batches = file.iter_batches(1, [number], list(CellKey._fields), use_threads=False)
            groups[treatment_cell(lookup, next(batches).to_pylist()[0])].append(number)
        opened[name] = file, dict(groups)
    return opened


def rows_of(lookup: Lookup, name: str, cell: CellKey, columns: Sequence[str]) -> pa.Table:
    """It has no rows if the study wrote no such file."""
    if name in _opened(lookup):
        file, groups = _opened(lookup)[name]
        if cell in groups:
            return file.read_row_groups(groups[cell], list(columns), use_threads=False)
    return PARQUET_SCHEMAS[name].empty_table().select(columns)


def as_plain(rows: pa.Table) -> pa.Table:
    """With strings in place of the codes that stand for them. It is for a few rows."""
    fields = (
        f.with_type(pa.string()) if pa.types.is_dictionary(f.type) else f for f in rows.schema
    )
    return rows.cast(pa.schema(fields))

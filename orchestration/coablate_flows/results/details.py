"""The folder `details`: tables that only the pages need. Parquet keeps their lists as they are."""

import io
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from coablate.data.outputs import EXPLANATION_SCHEMAS
from coablate.data.tables import MATCHES, RANKINGS

_TEXT = pa.string()
_RELATION = [("corpus", _TEXT), ("dataset", _TEXT)]
_SPANS = MATCHES.field("spans")

STUDY_DETAILS = {
    # A row for each line of the file of that name: the places of the words to mark.
    "removed": pa.schema([_SPANS]),
    "knowledge_removed": pa.schema([_SPANS]),
    # The same for near_misses.csv, with the count of all the sentences that have the row's reason.
    "near_misses": pa.schema([_SPANS, ("sentences", pa.int64())]),
    "rankings": pa.schema([*_RELATION, *RANKINGS]),
    # A sample of the sentences that each route adds to the steps before it.
    "route_samples": pa.schema(
        [*_RELATION, ("route", _TEXT), ("document", _TEXT), ("text", _TEXT), _SPANS]
    ),
    "ratings": pa.schema(
        [("dataset", _TEXT), ("concept", _TEXT), ("trait", _TEXT), ("rating", pa.float64())]
    ),
    "titles": pa.schema([("corpus", _TEXT), ("document", _TEXT), ("title", _TEXT)]),
    "fields": pa.schema([(name, _TEXT) for name in ("corpus", "document", "field", "value")]),
    "inserted": pa.schema([("corpus", _TEXT), ("rule", _TEXT), ("text", _TEXT)]),
}
EXPLANATION_DETAILS = {
    # The sentences that the page has: of the asked score, whose `part` is empty, and of its parts.
    "listed": pa.schema(
        [
            *EXPLANATION_SCHEMAS["parts"],
            *((name, _TEXT) for name in ("kind", "before", "after")),
            # The words that carry much of the influence, and the dataset's words.
            _SPANS,
            _SPANS.with_name("bold"),
            # As they are trained on: all its words, and the dataset's.
            *((name, pa.list_(_TEXT)) for name in ("words", "scored_words")),
        ]
    ),
    "fields": pa.schema([(name, _TEXT) for name in ("document", "field", "value")]),
}


def detail_file(name: str) -> str:
    return f"details/{name}.parquet"


def detail_bytes(table: pa.Table) -> bytes:
    file = io.BytesIO()
    pq.write_table(table, file, compression="zstd")
    return file.getvalue()


def read_detail(folder: Path, name: str) -> pa.Table:
    with (
        (folder / detail_file(name)).open("rb") as file,
        pq.ParquetFile(file, pre_buffer=False) as stored,
    ):
        return stored.read(use_threads=False)

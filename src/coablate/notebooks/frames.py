"""Turns data frames, records and texts into the lines of the files that a study reads."""

import json
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa

from coablate.data.outputs import csv_text
from coablate.errors import InputError, require

# Above this, a float cannot tell neighbouring whole numbers apart.
_EXACT = 2**53


def is_frame(value: object) -> bool:
    """Whether it is a table of pandas, polars, Arrow, or another library that exports Arrow."""
    has_columns = hasattr(value, "columns") and hasattr(value, "__arrow_c_stream__")
    return has_columns or isinstance(value, pa.RecordBatchReader)


def is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def members(values: Any) -> Iterable[Any]:
    # A set's order changes from one session to the next, and with it would the results.
    return sorted(values, key=repr) if isinstance(values, Set) else values


def plain(value: Any, where: str) -> Any:
    """The value as JSON has it, the same from every library. A missing one is None."""
    if isinstance(value, pa.Scalar):
        value = value.as_py()
    if isinstance(value, np.datetime64):
        value = value.astype("datetime64[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int):
        return value
    if value is None or _is_missing_in_pandas(value):
        return None
    # A database's long serial numbers would lose digits as floats.
    if isinstance(value, Decimal) and value.is_finite() and value == int(value):
        return int(value)
    if isinstance(value, float | Decimal):
        if math.isnan(number := float(value)):
            return None
        # pandas makes floats of whole numbers as soon as one of them is missing.
        return int(number) if number.is_integer() and abs(number) <= _EXACT else number
    if isinstance(value, date | time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, PurePath | timedelta):
        return str(value)
    if isinstance(value, Mapping):
        return {str(name): plain(part, where) for name, part in value.items()}
    if is_collection(value) and not is_frame(value):
        return [plain(part, where) for part in members(value)]
    raise InputError(
        f"`{where}` holds a value of the type {type(value).__name__}, which a study cannot take. "
        "Make text or a number of it, or leave it out."
    )


def _is_missing_in_pandas(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def records_of(frame: Any, where: str) -> Iterator[dict[str, Any]]:
    if (pandas := sys.modules.get("pandas")) and isinstance(frame, pandas.DataFrame):
        # Not through Arrow, which refuses a column of mixed types.
        require(frame.columns.nlevels == 1, f"`{where}` has several levels of columns. Keep one.")
        index = frame.index
        # An unnamed index of numbers only counts the rows.
        if any(index.names) or not pandas.api.types.is_numeric_dtype(index):
            absent = [n for n, name in enumerate(index.names) if name not in frame.columns]
            names = [name or "" for name in index.names]
            frame = frame.reset_index(absent, names=names, allow_duplicates=True)
        names, rows = list(map(str, frame.columns)), frame.itertuples(index=False, name=None)
    else:
        batches = pa.RecordBatchReader.from_stream(frame)
        names = batches.schema.names
        rows = (row for batch in batches for row in zip(*batch.columns, strict=True))
    for name in names:
        require(names.count(name) == 1, f"`{where}` has two columns named {name!r}. Rename one.")
    return (dict(zip(names, row, strict=True)) for row in rows)


def table_lines(records: Iterable[Mapping[str, Any]], where: str) -> list[str]:
    """As CSV. A cell that holds a list has its members parted by `|`, as aliases are."""
    rows = [plain(record, where) for record in records]
    require(rows, f"`{where}` has no rows. Check the data.")
    header = list(dict.fromkeys(name for row in rows for name in row))
    return [csv_text(header, ([_cell(row.get(name)) for name in header] for row in rows))]


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return "|".join(str(member) for member in value if member is not None)
    return value


def corpus_lines(texts: Any, text_field: str, where: str) -> Iterator[str]:
    """As JSON lines, one by one, because a corpus need not fit in memory."""
    if is_frame(texts):
        texts = records_of(texts, where)
    elif isinstance(texts, Mapping):
        texts = ({"id": id_, text_field: text} for id_, text in texts.items())
    require(
        is_collection(texts),
        f"`{where}` should be a data frame, or a list or another iterable of texts or records. "
        "To name a file, use `path`.",
    )
    number = 0
    for number, item in enumerate(members(texts), 1):
        given = plain(item._asdict() if hasattr(item, "_asdict") else item, where)
        record = given if isinstance(given, dict) else {text_field: given}
        require(
            text_field in record,
            f"Record {number} of `{where}` has no field {text_field!r}, but "
            f"{', '.join(map(repr, record))}. Name the text's with the corpus's key `text_field`.",
        )
        require(
            isinstance(record[text_field], str | None) and not isinstance(item, PurePath),
            f"Text {number} of `{where}` is not a string. Join a list of words with spaces, and "
            "name files with `path`.",
        )
        yield json.dumps(record, ensure_ascii=False) + "\n"
    require(number, f"`{where}` is empty. If it is a generator, it can be read only once.")


def text_lines(texts: Any, where: str) -> list[str]:
    """As plain text, with a line for each."""
    if is_frame(texts):
        records = list(records_of(texts, where))
        require(all(len(record) == 1 for record in records), f"`{where}` should be one column.")
        texts = [text for record in records for text in record.values()]
    given = plain(texts, where)
    require(all(isinstance(text, str) for text in given), f"`{where}` should hold only texts.")
    return [" ".join(text.split()) + "\n" for text in given]

"""Reads the rows of a table that a program may have written: a sheet, JSON lines or Parquet."""

import io
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from xopen import xopen

from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate_flows.inputs.sheets import column_name, find_table
from coablate_flows.inputs.textfiles import decode

# An array comes here too, to be refused for what it is.
_JSON = re.compile(rb"(\[\s*)?\{")
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")

# Each after its file and line, as a message names them. The keys are as `column_name` gives them.
Records = Iterator[tuple[str, Mapping[str, Any]]]


class Columns(NamedTuple):
    """What a kind of table has, and how a message asks for it."""

    read: Collection[str]
    suffice: Callable[[Collection[str]], object]
    # It follows the name of a file whose columns do not suffice.
    lacking: str
    # The mend for a line that is no JSON object, and for a row with too many cells.
    json_mend: str
    cells_mend: str = "Quote a cell that holds the separator"
    # Those that must not have been rounded.
    exact: Collection[str] = ()


def read_records(path: Path, columns: Columns, encoding: str = "utf-8") -> Records:
    try:
        with path.open("rb") as file:
            start = file.read(1000)
        if start.startswith(b"PAR1"):
            return _parquet(path, columns)
        # The bytes before it are a byte order mark, or the zeros of a wide encoding.
        is_json = _JSON.match(start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"))
        if is_json or start.startswith(_COMPRESSED):
            with xopen(path, "rb", threads=0) as packed:
                text = decode(packed.read(), encoding, path, quotes_corpus=True)
            return _json_lines(path, text, columns)
    except (OSError, EOFError, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or "it is damaged or cut short"
        raise InputError(f"Cannot read {path}: {cause}. Check the path.") from None
    return _sheet(path, encoding, columns)


def _parquet(path: Path, columns: Columns) -> Records:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        names = [name for name in file.schema_arrow.names if column_name(name) in columns.read]
        table = file.read(names, use_threads=False).rename_columns(list(map(column_name, names)))
    require(columns.suffice(table.column_names), f"{path} {columns.lacking}")
    for name in columns.exact:
        require(
            table[name].type not in (pa.float16(), pa.float32()),
            f"{path} has `{name}` as {table[name].type}, which rounds it. Save it as int64.",
        )
    return ((f"{path}, row {number}", row) for number, row in enumerate(table.to_pylist(), 1))


def _json_lines(path: Path, text: str, columns: Columns) -> Records:
    for number, line in enumerate(io.StringIO(text), 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            record = {column_name(name): value for name, value in json.loads(line).items()}
        except (ValueError, AttributeError, RecursionError):
            raise InputError(
                f"{place} is not a JSON object. {columns.json_mend}, or give a table that is not "
                "compressed."
            ) from None
        require(columns.suffice(record.keys()), f"{place} {columns.lacking}")
        yield place, record


def _sheet(path: Path, encoding: str, columns: Columns) -> Records:
    def is_header(cells: list[str]) -> bool:
        return bool(columns.suffice(list(map(column_name, cells))))

    if not (found := find_table(path, is_header, encoding, quotes_corpus=True)):
        raise InputError(f"{path} {columns.lacking}")
    sheet, lines = found
    header: list[str] = []
    for number, cells in lines:
        if number < sheet.header_line or not normalize("".join(cells)):
            continue
        # Files that were pasted together repeat the header.
        names = list(map(column_name, cells))
        if not header or names == header:
            header = names
            for name in (name for name in columns.read if header.count(name) > 1):
                raise sheet.error(number, f"two columns are named {name}. Rename one")
        elif sorted(names) == sorted(header):
            problem = "this is a second header, with its columns elsewhere. Align them"
            raise sheet.error(number, problem)
        elif normalize("".join(cells[len(header) :])):
            problem = f"more cells than the table has named columns. {columns.cells_mend}"
            raise sheet.error(number, problem)
        else:
            yield f"{sheet.source}, line {number}", dict(zip(header, cells, strict=False))

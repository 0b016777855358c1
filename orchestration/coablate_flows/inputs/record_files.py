"""Reads the rows of a table that a program may have written: a sheet, JSON lines or Parquet."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from xopen import xopen

from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate_flows.inputs.corpora.files.compression import BLOCK_BYTES, naming_damage
from coablate_flows.inputs.corpora.files.streams import Stream
from coablate_flows.inputs.sheets import column_name, find_table
from coablate_flows.inputs.textfiles import codec_of_file, small_content

MAX_ROWS = 1_000_000
# Unpacked.
MAX_BYTES = 500_000_000
MAX_ROW_BYTES = 1_000_000

# An array comes here too, to be refused for what it is.
_JSON = re.compile(rb"(\[\s*)?\{")
_PARQUET = b"PAR1"
_BATCH_ROWS = 256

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


@contextmanager
def open_unpacked(path: Path) -> Iterator[BufferedReader]:
    """Open a file that may be compressed. Its reader must bound what it takes."""
    require(not path.is_dir(), f"{path} is a folder. Name a file.")
    with naming_damage(path), xopen(path, "rb", threads=0) as file:
        yield BufferedReader(file, BLOCK_BYTES)  # type: ignore[arg-type]


def read_records(path: Path, columns: Columns, encoding: str = "utf-8") -> Records:
    # Counting the lines takes a hundredth of the time that reading them does.
    with open_unpacked(path) as content:
        rows = size = 0
        if not content.peek(1).startswith(_PARQUET) and not is_sheet(content):
            while block := content.read(BLOCK_BYTES):
                rows, size = rows + block.count(b"\n"), size + len(block)
                _check_size(path, rows, size)
    with open_unpacked(path) as content:
        yield from records_in(path, content, columns, encoding)


def is_sheet(content: BufferedReader) -> bool:
    start = content.peek(BLOCK_BYTES)
    # The bytes before it are a byte order mark, or the zeros of a wide encoding.
    is_json = _JSON.match(start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"))
    return not (is_json or start.startswith(_PARQUET))


def records_in(path: Path, content: BufferedReader, columns: Columns, encoding: str) -> Records:
    """A file's records, one by one so that a limit stops the reading. `path` is for messages."""
    if is_sheet(content):
        return sheet_records(path, small_content(path, content), columns, encoding)
    if content.peek(1).startswith(_PARQUET):
        return _parquet(path, content, columns)
    return _json_lines(path, content, columns, encoding)


def _check_size(path: Path, rows: int, size: int) -> None:
    if rows > MAX_ROWS or size > MAX_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_ROWS:,} rows, or of {MAX_BYTES // 10**6} MB when "
            "unpacked. Check the path, or keep only the rows and columns that you need."
        )


def _parquet(path: Path, content: BufferedReader, columns: Columns) -> Records:
    try:
        yield from _parquet_rows(path, content, columns)
    except pa.ArrowException:
        raise InputError(f"Cannot read {path}: it is damaged or cut short. Get it again.") from None


def _parquet_rows(path: Path, content: BufferedReader, columns: Columns) -> Records:
    schema = pq.read_schema(content)
    names = [name for name in schema.names if column_name(name) in columns.read]
    keys = list(map(column_name, names))
    require(columns.suffice(keys), f"{path} {columns.lacking}")
    for field in (schema.field(name) for name in names if column_name(name) in columns.exact):
        require(
            field.type not in (pa.float16(), pa.float32()),
            f"{path} has `{field.name}` as {field.type}, which rounds it. Save it as int64.",
        )
    # One long text can stand for every row's, so it is measured before it is copied to them.
    texts = [name for name in names if schema.field(name).type in (pa.string(), pa.large_string())]
    with pq.ParquetFile(content, pre_buffer=False, read_dictionary=texts) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        _check_size(path, file.metadata.num_rows, sum(group.total_byte_size for group in groups))
        number = size = 0
        for batch in file.iter_batches(MAX_ROWS, columns=names, use_threads=False):
            for column in map(batch.column, texts):
                lengths = pc.binary_length(column.dictionary).take(column.indices)
                size += pc.sum(lengths, min_count=0).as_py()
            _check_size(path, 0, size)
            for start in range(0, len(batch), _BATCH_ROWS):
                cells = (column.to_pylist() for column in batch.slice(start, _BATCH_ROWS).columns)
                for row in zip(*cells, strict=True):
                    number += 1
                    yield f"{path}, row {number}", dict(zip(keys, row, strict=True))


def _json_lines(path: Path, content: BufferedReader, columns: Columns, encoding: str) -> Records:
    codec = codec_of_file(encoding, content.peek(4))
    size = 0
    stream = Stream(str(path), path.name, content, Counter(), codec)
    for number, line in enumerate(stream.lines(MAX_ROW_BYTES), 1):
        size += len(line)
        _check_size(path, number, size)
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            record = {column_name(name): value for name, value in json.loads(line).items()}
        except (ValueError, AttributeError, RecursionError):
            raise InputError(f"{place} is not a JSON object. {columns.json_mend}.") from None
        if not columns.suffice(record.keys()):
            raise InputError(f"{place} {columns.lacking}")
        yield place, record


def sheet_records(path: Path, content: bytes, columns: Columns, encoding: str) -> Records:
    def is_header(cells: list[str]) -> bool:
        return bool(columns.suffice(list(map(column_name, cells))))

    if not (found := find_table(path, content, is_header, encoding, quotes_corpus=True)):
        raise InputError(f"{path} {columns.lacking}")
    sheet, lines = found
    header: list[str] = []
    for number, cells in lines:
        if number < sheet.header_line or not normalize("".join(cells)):
            continue
        # Files that were pasted together repeat the header.
        if not header or (column_name(cells[0][:200]) in header and is_header(cells)):
            names = list(map(column_name, cells))
            for name in (name for name in columns.read if names.count(name) > 1):
                raise sheet.error(number, f"two columns are named {name}. Rename one")
            if header and names != header:
                problem = "this is a second header, with its columns elsewhere. Align them"
                raise sheet.error(number, problem)
            header = names
        elif normalize("".join(cells[len(header) :])):
            problem = f"more cells than the table has named columns. {columns.cells_mend}"
            raise sheet.error(number, problem)
        else:
            yield f"{sheet.source}, line {number}", dict(zip(header, cells, strict=False))

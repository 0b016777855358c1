"""Reads a list of sentence ids from a sheet, JSON lines or Parquet."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from xopen import xopen

from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate_flows.inputs.sheets import column_name, find_table
from coablate_flows.inputs.textfiles import decode

_COLUMNS = ("id", "document", "checksum", "text")
_WHOLE = re.compile(r"([0-9]{1,18})(?:[.,]0{1,2})?")
# `65.000` is left out, since it may be 65 with three decimals.
_GROUPED = re.compile(r"(?![0-9]+[.,]000$)[0-9]{1,3}([., '’])[0-9]{3}(?:\1[0-9]{3}){0,4}")
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?e\+?[0-9]+", re.IGNORECASE)
# An array comes here too, to be refused for what it is.
_JSON = re.compile(rb"(\[\s*)?\{")
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")

_Records = Iterable[tuple[str, Mapping[str, Any]]]


class Listed(NamedTuple):
    """A row of a list. A column that the list lacks is empty."""

    # Its file and line, as a message names them.
    place: str
    id: int
    document: str
    checksum: str
    text: str


def read_sentence_list(path: Path, encoding: str = "utf-8") -> list[Listed]:
    rows = [_listed(place, record) for place, record in _records(path, encoding)]
    require(rows, f"{path} lists no sentence. Put an id on each row below the header `id`.")
    return rows


def _records(path: Path, encoding: str) -> _Records:
    try:
        with path.open("rb") as file:
            start = file.read(1000)
        if start.startswith(b"PAR1"):
            return _parquet(path)
        # The bytes before it are a byte order mark, or the zeros of a wide encoding.
        is_json = _JSON.match(start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"))
        if is_json or start.startswith(_COMPRESSED):
            with xopen(path, "rb", threads=0) as packed:
                return _json_lines(path, decode(packed.read(), encoding, path, quotes_corpus=True))
    except (OSError, EOFError, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or "it is damaged or cut short"
        raise InputError(f"Cannot read {path}: {cause}. Check the path.") from None
    return _sheet(path, encoding)


def _no_ids(where: object) -> InputError:
    return InputError(
        f"{where} has no column `id`. Give a list of sentences as `coablate explain` or `coablate "
        "export corpus --json` writes it, or add a line `id` above the ids."
    )


def _parquet(path: Path) -> _Records:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        names = [name for name in file.schema_arrow.names if column_name(name) in _COLUMNS]
        table = file.read(names, use_threads=False).rename_columns(list(map(column_name, names)))
    if "id" not in table.column_names:
        raise _no_ids(path)
    require(
        table["id"].type not in (pa.float16(), pa.float32()),
        f"{path} has its ids as {table['id'].type}, which rounds them. Save them as int64.",
    )
    return ((f"{path}, row {number}", row) for number, row in enumerate(table.to_pylist(), 1))


def _json_lines(path: Path, text: str) -> _Records:
    for number, line in enumerate(io.StringIO(text), 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            record = {column_name(name): value for name, value in json.loads(line).items()}
        except (ValueError, AttributeError, RecursionError):
            raise InputError(
                f"{place} is not a JSON object. Give each sentence a line such as "
                '{"id": 65536}, or give a table that is not compressed.'
            ) from None
        if "id" not in record:
            raise _no_ids(place)
        yield place, record


def _sheet(path: Path, encoding: str) -> Iterator[tuple[str, dict[str, str]]]:
    found = find_table(
        path, lambda cells: "id" in map(column_name, cells), encoding, quotes_corpus=True
    )
    if not found:
        raise _no_ids(path)
    sheet, lines = found
    header: list[str] = []
    for number, cells in lines:
        if number < sheet.header_line or not normalize("".join(cells)):
            continue
        # Files that were pasted together repeat the header.
        if not header or list(map(column_name, cells)) == header:
            header = list(map(column_name, cells))
            for name in (name for name in _COLUMNS if header.count(name) > 1):
                raise sheet.error(number, f"two columns are named {name}. Rename one")
        elif normalize("".join(cells[len(header) :])):
            raise sheet.error(
                number,
                "more cells than the table has named columns. Write the id without separators, "
                "and quote a cell that holds the separator",
            )
        else:
            yield f"{sheet.source}, line {number}", dict(zip(header, cells, strict=False))


def _listed(place: str, record: Mapping[str, Any]) -> Listed:
    id_, *others = ("" if record.get(c) is None else normalize(str(record[c])) for c in _COLUMNS)
    return Listed(place, _sentence_id(place, id_.lstrip("'")), *others)


def _sentence_id(place: str, text: str) -> int:
    if whole := _WHOLE.fullmatch(text):
        return int(whole[1])
    if _GROUPED.fullmatch(text):
        return int(re.sub("[^0-9]", "", text))
    if _ROUNDED.fullmatch(text):
        raise InputError(
            f"{place}: a spreadsheet has rounded the id to {text}, and its last digits are lost. "
            "Start again from the original list, and format the column `id` as a number without "
            "decimals before you save it."
        )
    given = f"is {text[:40]!r}" if text else "is empty"
    raise InputError(f"{place}: the id {given}, but should be a whole number. Mend or delete it.")

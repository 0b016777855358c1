"""Reads a table whose columns are not known beforehand, from a sheet or from JSON records."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate_flows.inputs.datasets.word_sets.files import json_text
from coablate_flows.inputs.sheets import Row, Sheet, column_name, find_table, unescaped
from coablate_flows.inputs.workbooks import NotText

_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d{1,2})?")


class Records(NamedTuple):
    sheet: Sheet
    # By each column's `column_name`, its heading in lower case. Rows have cells by the former.
    columns: dict[str, str]
    rows: list[Row]


def number_in(cell: str) -> float | None:
    """It may have a decimal comma."""
    is_number = len(cell) < 100 and _NUMBER.fullmatch(cell)
    return float(cell.replace(",", ".").replace("−", "-")) if is_number else None


def read_records(
    path: Path, encoding: str, header_tests: Sequence[Callable[[list[str]], bool]]
) -> Records | None:
    """A sheet's header is the first row that a test accepts, and the tests are tried in turn."""
    if text := json_text(path, encoding):
        records = list(_json_records(path, text))
        columns = {column_name(key): _text(key) for _, record in records for key in record}
        rows = [Row(n, {column_name(k): _text(v) for k, v in each.items()}) for n, each in records]
        return Records(Sheet(str(path), 0, [], []), columns, rows)
    found = next(filter(None, (find_table(path, test, encoding) for test in header_tests)), None)
    if not found:
        return None
    sheet, lines = found
    filled = [(n, texts) for n, cells in lines if any(texts := list(map(_text, cells)))]
    (_, header), *body = (line for line in filled if line[0] >= sheet.header_line)
    names = _trimmed(list(map(column_name, header)))
    for twice in (name for name in names if name and names.count(name) > 1):
        raise sheet.error(sheet.header_line, f"two columns are named {twice!r}. Rename one")
    for line, cells in filled:
        is_full = line < sheet.header_line and len(_trimmed(cells)) == len(names) > 2
        if is_full and cells[1] and any(number_in(cell) is not None for cell in cells[1:]):
            raise sheet.error(line, "this looks like a row of the table. Move the header up")
    rows = []
    # Files that were pasted together repeat the header.
    for line, cells in (each for each in body if _trimmed(each[1]) != _trimmed(header)):
        if any(cells[len(names) :]):
            raise sheet.error(
                line,
                "more cells than the table has named columns. Name every column, and quote a cell "
                "that holds the separator",
            )
        # Reversed, so that of the columns without a name, the first is kept.
        rows.append(Row(line, dict(reversed(list(zip(names, cells, strict=False))))))
    return Records(sheet, dict(zip(names, header, strict=False)), rows)


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((place for place, cell in enumerate(cells, 1) if cell), default=0)]


def _text(value: Any) -> str:
    if isinstance(value, NotText):
        value = value.value or value
    return "" if value is None else unescaped(normalize(str(value).lower()))


def _json_records(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """One on each line, or all in a list, whose places then stand for the lines."""
    is_list = text.startswith("[")
    for line, piece in enumerate([text] if is_list else text.split("\n"), 1):
        if not piece.strip():
            continue
        try:
            found = json.loads(piece)
        except (ValueError, RecursionError) as error:
            where = f"{path}" if is_list else f"{path}, line {line}"
            raise InputError(
                f"{where} is not valid JSON: {error}. Give one record a line."
            ) from None
        for place, record in enumerate(found if is_list else [found], line):
            require(isinstance(record, dict), f"{path}, entry {place} is no JSON object. Mend it.")
            yield place, record

"""Reads a table whose columns are not known beforehand, from a sheet or from JSON records."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self

from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate_flows.inputs.datasets.word_sets.files import json_text
from coablate_flows.inputs.sheets import Sheet, column_name, find_table, unescaped
from coablate_flows.inputs.textfiles import read_small_bytes
from coablate_flows.inputs.workbooks import NotText

MAX_COLUMNS = 2000
# With the empty ones.
MAX_CELLS = 5_000_000

_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d{1,2})?", re.IGNORECASE)
# A second header has these below each trait's name.
_STATISTICS = ("m", "mean", "sd", "std", "se", "n", "count", "median", "min", "max")

_Line = tuple[int, list[str]]


class Records(NamedTuple):
    sheet: Sheet
    # By each column's `column_name`, its heading in lower case.
    headings: dict[str, str]
    # By the same names, each column's cells. They keep their capitals.
    columns: dict[str, list[str]]
    # The line of each row.
    lines: list[int]
    # The columns that came from a second table.
    joined: Set[str] = frozenset()

    def take(self, rows: Sequence[int]) -> Self:
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        return self._replace(columns=columns, lines=[self.lines[row] for row in rows])

    def lowered(self, name: str) -> list[str]:
        return list(map(str.lower, self.columns[name]))


@lru_cache(maxsize=4096)
def number_in(cell: str) -> float | None:
    """The number in a cell, which may have a decimal comma."""
    is_number = len(cell) < 100 and _NUMBER.fullmatch(cell)
    return float(cell.replace(",", ".").replace("−", "-")) if is_number else None


def read_records(
    path: Path, encoding: str, header_tests: Sequence[Callable[[list[str]], bool]]
) -> Records | None:
    """Read a table of records.

    A sheet's header is the first row that a test accepts, and the tests are tried in turn.
    """
    content = read_small_bytes(path)
    if text := json_text(path, content, encoding):
        return _of_json(path, text)
    for test in header_tests:
        if found := find_table(path, content, test, encoding):
            return _of_sheet(*found)
    return None


def check_size(source: object, columns: int, rows: int) -> None:
    if columns > MAX_COLUMNS or columns * rows > MAX_CELLS:
        raise InputError(
            f"{source} is over the limit of {MAX_COLUMNS:,} columns, or of {MAX_CELLS:,} cells "
            "with the empty ones. Keep only the columns that you need, or average the raters."
        )


def _of_sheet(sheet: Sheet, lines: Iterable[_Line]) -> Records:
    filled = ((n, texts) for n, cells in lines if any(texts := _trimmed(list(map(_text, cells)))))
    titles = []
    for line, first_header in filled:
        if line >= sheet.header_line:
            break
        titles.append((line, first_header))
    header, body = _with_second_header(first_header, filled)
    names = list(map(column_name, header))
    check_size(sheet.source, len(names), 1)
    for twice in (name for name in names if name and names.count(name) > 1):
        raise sheet.error(sheet.header_line, f"two columns are named {twice!r}. Rename one")
    for line, cells in titles:
        is_full = len(cells) == len(names) > 2 and cells[1]
        if is_full and any(number_in(cell) is not None for cell in cells[1:]):
            raise sheet.error(line, "this looks like a row of the table. Move the header up")
    columns: list[list[str]] = [[] for _ in names]
    numbers = []
    for line, cells in body:
        # Files that were pasted together repeat the header.
        if cells[-1].lower() == header[-1].lower() and list(map(column_name, cells)) == names:
            continue
        if len(cells) > len(names):
            raise sheet.error(
                line,
                "more cells than the table has named columns. Name every column, and quote a cell "
                "that holds the separator",
            )
        numbers.append(line)
        check_size(sheet.source, len(names), len(numbers))
        for column, cell in zip(columns, cells + [""] * (len(names) - len(cells)), strict=True):
            column.append(cell)
    # Of the columns without a name, the first is kept.
    by_name = {name: columns[names.index(name)] for name in names}
    return Records(sheet, dict(zip(names, map(str.lower, header), strict=True)), by_name, numbers)


def _with_second_header(
    header: list[str], body: Iterator[_Line]
) -> tuple[list[str], Iterable[_Line]]:
    """The table with two rows as its header.

    `red` above `M` and `SD` gives the columns `red M` and `red SD`.
    """
    line, second = next(body, (0, []))
    if not second:
        return header, []
    if second[0] or not all(cell.lower() in ("", *_STATISTICS) for cell in second):
        return header, chain([(line, second)], body)
    joined, trait = [], ""
    for place in range(max(len(header), len(second))):
        upper, lower = ("".join(cells[place : place + 1]) for cells in (header, second))
        trait = upper or trait
        joined.append(f"{trait} {lower}" if lower else upper)
    return joined, body


def _of_json(path: Path, text: str) -> Records:
    table = Records(Sheet(str(path), 0, [], []), {}, {}, [])
    for line, record in _json_records(path, text):
        row = len(table.lines)
        table.lines.append(line)
        for key, value in record.items():
            if (name := column_name(key)) not in table.columns:
                table.headings[name], table.columns[name] = _text(key).lower(), []
            check_size(path, len(table.columns), row + 1)
            column = table.columns[name]
            column[row:] = [*[""] * (row - len(column)), "" if value is None else _text(str(value))]
    for column in table.columns.values():
        column += [""] * (len(table.lines) - len(column))
    return table


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


@lru_cache(maxsize=2**16)
def _plain(cell: str) -> str:
    return unescaped(normalize(cell))


def _text(cell: str) -> str:
    return _plain(str(cell.value or cell) if isinstance(cell, NotText) else cell)


def _json_records(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """A JSON file's records: one a line, or all in a list, whose places stand for the lines."""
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

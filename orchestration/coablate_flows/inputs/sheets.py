"""Reads the tables that people keep in spreadsheets: CSV, TSV and xlsx, with named columns."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from coablate.data.text import normalize
from coablate.errors import InputError
from coablate_flows.inputs.textfiles import decode, read_small_bytes
from coablate_flows.inputs.workbooks import MAX_SHEET_ROWS, NotText, is_workbook, read_workbook

MAX_ROWS = 100_000
MAX_LINE_CHARACTERS = 100_000
MAX_CELL_CHARACTERS = 200
MAX_HEADER_LINE = 1000

_SEPARATORS = ",;\t|"
# What `outputs.csv_text` puts before text that a spreadsheet would run.
_ESCAPE = re.compile(r"^'(?='*[=+\-@])")
_FORMULA_ERROR = re.compile(r"#(n/[ad]|¡?(ref|value|valor|div/0|num|null)!|¿?(name|nombre)\?)")
# A line or, where a quoted cell has line breaks, several. A stray quotation mark joins none.
_RECORD = re.compile(
    rf'(?:(?<![^{_SEPARATORS}\n]) *+"(?:[^"]++|"")*+"(?= *(?:[{_SEPARATORS}\n]|\Z))|.)*+\n?'
)

_Line = tuple[int, list[str]]
_RowTest = Callable[[list[str]], bool]


class SheetLayout(NamedTuple):
    """The columns that a table is expected to have."""

    # By a column's role: the names that it may have, in lower case and with `_` for a space.
    columns: Mapping[str, tuple[str, ...]]
    optional: tuple[str, ...] = ()
    # If given, a table may lack its header. It then starts at the first row that this accepts, and
    # has the columns in their order above.
    starts_table: _RowTest | None = None
    # The roles for which a workbook's cell may be TRUE or FALSE.
    truth_values: tuple[str, ...] = ()
    # Whether the rows' cells stay as they were typed, and are not put in lower case.
    keeps_capitals: bool = False
    # Whether the sheet has its `others`.
    keeps_others: bool = False


class Row(NamedTuple):
    line: int
    # By role, normalised and in lower case. An optional column that is absent gives "".
    cells: dict[str, str]


class Sheet(NamedTuple):
    # The file, and in a workbook the sheet, as a message names them.
    source: str
    # Without a header, the line before the first row.
    header_line: int
    rows: list[Row]
    above_header: list[Row]
    # By a row's line and `column_name`, the cells that have no role, as they were typed.
    others: Mapping[int, Mapping[str, str]] = MappingProxyType({})

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.source}, line {line}: {problem}.")


def read_sheet(path: Path, layout: SheetLayout, encoding: str = "utf-8") -> Sheet:
    """Find the table's header in the file, and read the layout's columns below it."""
    find = _finder(path, read_small_bytes(path), encoding)
    if found := find(lambda cells: _is_header(cells, layout), False):
        return _read_rows(*found, layout, None)
    if layout.starts_table and (found := find(layout.starts_table, True)):
        return _read_rows(*found, layout, [name for name, *_ in layout.columns.values()])
    names = [names for role, names in layout.columns.items() if role not in layout.optional]
    listed = ", ".join(
        f"`{name}`" + (f" (or {', '.join(others)})" if others else "") for name, *others in names
    )
    raise InputError(
        f"{path} has no header with the columns {listed}. Check the file, or add a line such as "
        f"`{','.join(name for name, *_ in names)}` at its top."
    )


def find_table(
    path: Path,
    content: bytes,
    is_first: _RowTest,
    encoding: str = "utf-8",
    *,
    quotes_corpus: bool = False,
    has_header: bool = True,
) -> tuple[Sheet, Iterable[_Line]] | None:
    """For a table whose columns are not known: its place, and all its lines as written."""
    return _finder(path, content, encoding, quotes_corpus)(is_first, not has_header)


def _finder(
    path: Path, content: bytes, encoding: str, quotes_corpus: bool = False
) -> Callable[[_RowTest, bool], tuple[Sheet, Iterable[_Line]] | None]:
    if is_workbook(content):
        return partial(_find_in_workbook, path, read_workbook(path, content))
    return partial(
        _find_in_text, path, _text_lines(path, decode(content, encoding, path, quotes_corpus))
    )


def _find_in_workbook(
    path: Path, sheets: Mapping[str, list[_Line]], is_first: _RowTest, headless: bool
) -> tuple[Sheet, Iterable[_Line]] | None:
    found = {
        name: (Sheet(f"{path}, sheet {name!r}", first - headless, [], []), lines)
        for name, lines in sheets.items()
        if (first := next((number for number, cells in lines if is_first(cells)), 0))
    }
    if len(found) > 1:
        raise InputError(
            f"{path} has a table on each of the sheets {', '.join(map(repr, found))}. Hide all "
            "but one, or save that one as a file of its own."
        )
    return next(iter(found.values()), None)


def _text_lines(path: Path, text: str) -> list[str]:
    if text.count("\n") > MAX_SHEET_ROWS:
        raise InputError(f"{path} is over the limit of {MAX_SHEET_ROWS:,} lines. Check the path.")
    lines = io.StringIO(text).readlines()
    for number, line in enumerate(lines, 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(
                f"{path}, line {number} is over the limit of {MAX_LINE_CHARACTERS:,} characters. "
                "Give each row a line."
            )
    return [*_join_records(lines[:MAX_HEADER_LINE]), *lines[MAX_HEADER_LINE:]]


def _join_records(lines: list[str]) -> Iterator[str]:
    """Each row whole in the place of its first line, and "" in the place of its others."""
    for record in _RECORD.findall("".join(lines)):
        parts = io.StringIO(record).readlines()
        if len(parts) > 1 and len(record) <= MAX_LINE_CHARACTERS:
            parts = [record, *[""] * (len(parts) - 1)]
        yield from parts


def _find_in_text(
    path: Path, lines: list[str], is_first: _RowTest, headless: bool
) -> tuple[Sheet, Iterable[_Line]] | None:
    for number, line in enumerate(islice(lines, MAX_HEADER_LINE), 1):
        for separator in _SEPARATORS:
            if is_first(_split_line(line, separator)):
                sheet = Sheet(str(path), number - headless, [], [])
                return sheet, _split_lines(sheet, lines, separator)
    return None


def _split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader(io.StringIO(line), delimiter=separator, skipinitialspace=True), [])


def _split_lines(sheet: Sheet, lines: list[str], separator: str) -> Iterator[_Line]:
    # One by one, so that a title's stray quotation mark cannot swallow the header.
    for number, line in enumerate(lines[: sheet.header_line], 1):
        yield number, _split_line(line, separator)
    # Spaces after a closing quote are harmless, but the strict reader would refuse them.
    quoted = re.compile(f'(?<![^{separator}\n]) *+("(?:[^"]++|"")*+")[^\\S\n\t]*')
    body = io.StringIO(quoted.sub(r"\1", "".join(lines[sheet.header_line :])))
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    above = "".join(lines[: sheet.header_line]).count("\n")
    number = above + 1
    try:
        for cells in reader:
            yield number, cells
            number = above + reader.line_num + 1
    except csv.Error as error:
        raise sheet.error(number, f"{error}. Check its quotation marks") from None


@lru_cache(maxsize=4096)
def column_name(cell: str) -> str:
    return normalize(cell.lower()).replace(" ", "_").replace("-", "_")


def _is_header(cells: list[str], layout: SheetLayout) -> bool:
    names = set(map(column_name, set(cells)))
    return all(
        role in layout.optional or not names.isdisjoint(known)
        for role, known in layout.columns.items()
    )


def _places(sheet: Sheet, header: list[str], layout: SheetLayout) -> dict[str, int | None]:
    places = {}
    for role, known in layout.columns.items():
        # `trait 2` beside `trait` would otherwise be passed over.
        named = re.compile(f"({'|'.join(known)})([_.]?[0-9]+)?")
        found = [place for place, cell in enumerate(header) if named.fullmatch(column_name(cell))]
        if len(found) > 1:
            raise sheet.error(
                sheet.header_line,
                f"{len(found)} columns are named {' or '.join(known)}. Rename all but one, or "
                "give each of their values a row of its own",
            )
        places[role] = found[0] if found else None
    return places


def _read_rows(
    sheet: Sheet, lines: Iterable[_Line], layout: SheetLayout, implied_header: list[str] | None
) -> Sheet:
    filled: Iterator[_Line] = (
        (number, cells) for number, cells in lines if normalize("".join(cells))
    )
    top: list[_Line] = []
    for line in filled:
        if line[0] > sheet.header_line:
            filled = chain([line], filled)
            break
        top.append(line)
    header = implied_header or top.pop()[1]
    places = _places(sheet, header, layout)
    width = max(place for place, cell in enumerate(header, 1) if column_name(cell))
    header_names = {name for known in layout.columns.values() for name in known}
    unused, others = {}, {}
    if layout.keeps_others:
        unused = dict(enumerate(map(column_name, header[:width])))
        unused = {place: name for place, name in unused.items() if place not in places.values()}

    def pick(cells: list[str]) -> dict[str, str]:
        return {
            role: cells[place] if place is not None and place < len(cells) else ""
            for role, place in places.items()
        }

    for number, cells in top:
        # No term has a line break, so this is a title whatever it says.
        if any("\n" in cell.strip() for cell in pick(cells).values()):
            continue
        title = {role: _clean(cell[:MAX_CELL_CHARACTERS]) for role, cell in pick(cells).items()}
        sheet.above_header.append(Row(number, title))
    for count, (number, cells) in enumerate(filled, 1):
        if count > MAX_ROWS:
            raise sheet.error(
                number, f"this is over the limit of {MAX_ROWS:,} rows. Split the file"
            )
        picked = pick(cells)
        # Files that were pasted together repeat the header.
        if any(column_name(cell) in header_names for cell in picked.values()) and _is_header(
            cells, layout
        ):
            if _places(sheet, cells, layout) != places:
                raise sheet.error(
                    number, "this is a second header, with its columns elsewhere. Align them"
                )
            continue
        if normalize("".join(cells[width:])):
            raise sheet.error(
                number,
                "more cells than the table has named columns. Give each value a row of its own, "
                "name every column, and quote a cell that holds the separator",
            )
        for role in layout.truth_values:
            picked[role] = getattr(picked[role], "value", "") or picked[role]
        for role, cell in picked.items():
            if problem := _problem(cell):
                raise sheet.error(number, f"the {role} {problem}")
        clean = _as_typed if layout.keeps_capitals else _clean
        sheet.rows.append(Row(number, {role: clean(cell) for role, cell in picked.items()}))
        others[number] = {unused[n]: cell for n, cell in enumerate(cells) if n in unused}
    return sheet._replace(others=others)


def unescaped(cell: str) -> str:
    return _ESCAPE.sub("", cell)


def _as_typed(cell: str) -> str:
    return unescaped(normalize(cell))


def _clean(cell: str) -> str:
    return _as_typed(cell.lower())


def cell_problem(cell: str) -> str | None:
    """What a spreadsheet has put in place of the text that was typed."""
    if isinstance(cell, NotText):
        return f"is {cell}"
    if _FORMULA_ERROR.fullmatch(cell.strip().lower()):
        return f"is the spreadsheet's error {cell.strip()}. Mend the formula, or type the text"
    return None


def _problem(cell: str) -> str | None:
    if problem := cell_problem(cell):
        return problem
    text = cell.strip()
    if len(text) > MAX_CELL_CHARACTERS:
        return f"is over the limit of {MAX_CELL_CHARACTERS} characters. Shorten it"
    if "\n" in text:
        return "runs over several lines. Give each its own row, or check the quotation marks"
    return None

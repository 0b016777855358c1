"""Reads the cells of an Excel workbook as text."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from datetime import date, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from coablate.errors import InputError

# Excel's own limit, up to which it can save empty rows.
MAX_SHEET_ROWS = 2**20
MAX_UNPACKED_BYTES = 30_000_000
# The library's time and memory go by these. A table the size of McRae's norms has 1,500,000.
MAX_TAGS = 2_000_000
# Empty cells count up to the last of their row, because the library makes them all.
MAX_CELLS = 2_000_000

_ZIP = b"PK\x03\x04"
# That of `.xls`, and of a workbook with a password.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"

# By sheet: the number and the cells of each row that has any.
_Sheets = dict[str, list[tuple[int, list[str]]]]


class NotText(str):
    """A cell that is not text, such as a date. The string says what it is, and how to mend it."""

    # For a table that takes truth values, dates and times.
    value = ""

    def of(self, value: object) -> "NotText":
        self.value = str(value).removesuffix(" 00:00:00")
        return self


_RETYPE = "Format the cell as text, and type it again"
_UNSAVED = NotText("a formula without a saved value. Open the file in a spreadsheet, and save it")


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _COMPOUND_FILE))


def read_workbook(path: Path, content: bytes) -> _Sheets:
    """The sheets that are not hidden. A formula gives the value that was saved with it."""
    import openpyxl

    def load(data_only: bool) -> list[Any]:
        book = openpyxl.load_workbook(
            io.BytesIO(content), read_only=True, data_only=data_only, keep_links=False
        )
        return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]

    try:
        _check_expansion(path, zipfile.ZipFile(io.BytesIO(content)))
        # It warns of styles and extensions, which hold no text.
        with warnings.catch_warnings(action="ignore"):
            sheets = _read_sheets(path, load(data_only=False))
            if any(_UNSAVED in cells for rows in sheets.values() for _, cells in rows):
                _add_saved_values(sheets, load(data_only=True))
    except InputError:
        raise
    except Exception:  # A damaged file gets any error at all out of the library.
        raise InputError(
            f"{path} is not a readable xlsx workbook: it is damaged, locked or of another format. "
            "Save it as xlsx without a password, or as CSV."
        ) from None
    return sheets


def _check_expansion(path: Path, archive: zipfile.ZipFile) -> None:
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise _too_large(path, f"{MAX_UNPACKED_BYTES // 10**6} MB when unpacked")
    # With a size, a member that understates its own is not unpacked whole.
    parts = (archive.open(member).read(member.file_size + 1) for member in members)
    if sum(part.count(b"<") for part in parts) > MAX_TAGS:
        raise _too_large(path, f"{MAX_TAGS:,} XML tags, or about {MAX_TAGS // 4:,} filled cells")


def _too_large(path: Path, limit: str) -> InputError:
    return InputError(f"{path} is over the limit of {limit}. Save the one table as CSV.")


def _rows(sheet: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
    # Some programs state too small a size, and the rows beyond it would be lost.
    sheet.reset_dimensions()
    return enumerate(islice(sheet.iter_rows(), MAX_SHEET_ROWS + 1), 1)


def _read_sheets(path: Path, worksheets: list[Any]) -> _Sheets:
    sheets: _Sheets = {sheet.title: [] for sheet in worksheets}
    count = 0
    for sheet in worksheets:
        for number, row in _rows(sheet):
            count += len(row) or 1
            if count > MAX_CELLS or number > MAX_SHEET_ROWS:
                raise _too_large(path, f"{MAX_CELLS:,} cells or {MAX_SHEET_ROWS:,} rows")
            if any(cells := list(map(_text, row))):
                sheets[sheet.title].append((number, cells))
    return sheets


def _add_saved_values(sheets: _Sheets, worksheets: list[Any]) -> None:
    for sheet in worksheets:
        rows = dict(sheets[sheet.title])
        for number, row in _rows(sheet):
            if number not in rows:
                continue
            for place, cell in enumerate(row):
                # A formula that gave empty text has no value, but has that type.
                if cell.value is not None or cell.data_type == "str":
                    rows[number][place] = _text(cell)


def _text(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "f":
        return _UNSAVED
    if cell.data_type == "e":
        return NotText(f"the spreadsheet's error {value}. Mend the formula, or type the text")
    # A Spanish Excel makes the same value of `falso` as an English one of `false`.
    if isinstance(value, bool):
        return NotText(f"a truth value. {_RETYPE}").of(value)
    if isinstance(value, date | time | timedelta):
        return NotText(f"a date or a time. {_RETYPE}").of(value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)

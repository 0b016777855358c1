"""Reads the table that a corpus's key `metadata` names: a row of fields for each document."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from coablate.data.text import normalize
from coablate.errors import InputError
from coablate_flows.inputs.sheets import Sheet, column_name, find_table, unescaped
from coablate_flows.inputs.textfiles import read_small_bytes
from coablate_flows.inputs.workbooks import NotText

# The first of these that a table has is the column that names the documents.
_KEYS = ("document", "document_id", "doc_id", "file", "filename", "file_name", "path", "id")
_DECIMAL_COMMA = re.compile(r"[+-]?[0-9]+,[0-9]+")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


class MetadataRow(NamedTuple):
    line: int
    key: str
    # One for each of the table's names, and empty where there is no value.
    cells: list[str]


class MetadataTable(NamedTuple):
    path: Path
    sha256: str
    sheet: Sheet
    key: str
    names: list[str]
    rows: list[MetadataRow]


def read_metadata_table(path: Path) -> MetadataTable:
    try:
        found = find_table(path, read_small_bytes(path), _is_header)
    except InputError as error:
        # The key `encoding` is that of the texts, so the table has no way to state another.
        problem = re.split(r"(?:, or state its encoding|\. State )", str(error))[0]
        mend = "" if problem == str(error) else ". A table of metadata must be UTF-8 or xlsx."
        raise InputError(problem + mend) from None
    if not found:
        raise InputError(
            f"{path} has no header with a column that names the documents, and another beside it. "
            f"Name that column `document` (or {', '.join(_KEYS[1:])}), as in `document,year`."
        )
    sheet, lines = found
    (_, header), *body = (
        (number, cleaned)
        for number, cells in lines
        if number >= sheet.header_line and any(cleaned := _cleaned(sheet, number, cells))
    )
    known = list(map(column_name, header))
    key = next(known.index(name) for name in _KEYS if name in known)
    # A first column without a name is the index that pandas and R write.
    places = [place for place, name in enumerate(header) if name and place != key]
    for twice in (name for name in header if name and header.count(name) > 1):
        raise sheet.error(sheet.header_line, f"two columns are named {twice!r}. Rename one")
    rows = []
    # Files that were pasted together repeat the header.
    for number, cells in (line for line in body if line[1] != header):
        if len(cells) > len(header):
            raise sheet.error(
                number,
                "more cells than the table has named columns. Name every column, and quote a cell "
                "that holds the separator",
            )
        cells += [""] * (len(header) - len(cells))
        rows.append(MetadataRow(number, cells[key], [cells[place] for place in places]))
    if not rows:
        raise InputError(f"{sheet.source} has no rows below its header. Check the file.")
    for place in range(len(places)):
        _replace_decimal_commas(rows, place)
    digest = hashlib.sha256(read_small_bytes(path)).hexdigest()
    return MetadataTable(
        path, digest, sheet, header[key], [header[place] for place in places], rows
    )


def _is_header(cells: list[str]) -> bool:
    names = set(map(column_name, cells)) - {""}
    return len(names) > 1 and not names.isdisjoint(_KEYS)


def _cleaned(sheet: Sheet, line: int, cells: list[str]) -> list[str]:
    """The cells as text, up to the last that has any."""
    texts = []
    for cell in cells:
        if isinstance(cell, NotText) and not cell.value:
            raise sheet.error(line, f"a cell is {cell}")
        texts.append(cell.value if isinstance(cell, NotText) else unescaped(normalize(cell)))
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _replace_decimal_commas(rows: Sequence[MetadataRow], place: int) -> None:
    """Make a column's decimal commas points.

    Only where some cell of the column shows that they do not part thousands, as `3,5` does.
    """
    with_comma = [row.cells for row in rows if "," in row.cells[place]]
    values = [cells[place] for cells in with_comma]
    if all(map(_DECIMAL_COMMA.fullmatch, values)) and not all(map(_THOUSANDS.fullmatch, values)):
        for cells in with_comma:
            cells[place] = cells[place].replace(",", ".")

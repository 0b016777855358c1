"""Joins the rows of the table `metadata` to the documents that they name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.text import normalize
from coablate.errors import InputError
from coablate_flows.inputs.corpora.field_values import DOCUMENT, MAX_CHARACTERS, field_name
from coablate_flows.inputs.corpora.files.metadata_table import MetadataRow, MetadataTable

# Not the `.1` of an id such as `3.1`.
_ENDING = re.compile(r"\.[a-z][a-z0-9]{0,6}$")
_LISTED_BY = "`coablate corpus fields --json` lists the documents' ids"


def join_table(texts: pa.Table, table: MetadataTable) -> tuple[pa.Table, list[str]]:
    """The fields with the table's added, and what to say of rows and documents left alone."""
    ids = texts[DOCUMENT].to_pylist()
    rows, strays = _rows_by_document(ids, table)
    if not rows:
        raise InputError(
            f"No row of {table.sheet.source} names a document. Its column `{table.key}` has values "
            f"such as {strays[0].key!r}, and the documents have ids such as {ids[0]!r}. Put those "
            f"in a column `document`: {_LISTED_BY}."
        )
    for row in rows.values():
        if any(len(cell) > MAX_CHARACTERS for cell in row.cells):
            raise table.sheet.error(
                row.line, f"a cell is over the limit of {MAX_CHARACTERS:,} characters. Shorten it"
            )
    columns = dict(zip(texts.column_names, texts.columns, strict=True))
    for place, name in enumerate(map(field_name, table.names)):
        cells = [(rows[id_].cells[place] or None) if id_ in rows else None for id_ in ids]
        given = pa.chunked_array([cells], pa.string())
        columns[name] = pc.coalesce(given, columns[name]) if name in columns else given
    cautions, file = [], table.path.name
    if strays:
        cautions.append(
            f"{len(strays):,} of the {len(table.rows):,} rows of {file} name no document that has "
            f"text, such as {strays[0].key!r} on line {strays[0].line}"
        )
    if alone := [id_ for id_ in ids if id_ not in rows]:
        cautions.append(
            f"{len(alone):,} of its {len(ids):,} documents have no row in {file}, such as "
            f"{alone[0]!r}, and lack the fields of that table"
        )
    return pa.table(columns), cautions


def _rows_by_document(
    ids: Sequence[str], table: MetadataTable
) -> tuple[dict[str, MetadataRow], list[MetadataRow]]:
    """Each document's row, and the rows that name none. An exact id always wins."""
    keys = {row.key for row in table.rows}
    exact = keys.intersection(ids)
    # By a loose form of its whole id, and of the id without its first folders.
    whole: dict[str, set[str]] = defaultdict(set)
    shortened: dict[str, set[str]] = defaultdict(set)
    if keys - exact:
        for id_ in ids:
            for name in _with_and_without_endings(_loose(id_)):
                whole[name].add(id_)
                for tail in _tails(name):
                    shortened[tail].add(id_)

    def named_by(key: str) -> set[str]:
        if key in exact:
            return {key}
        longest = next((whole[tail] for tail in _tails(_loose(key)) if tail in whole), None)
        return (longest or shortened.get(_loose(key), set())) - exact

    rows: dict[str, MetadataRow] = {}
    strays = []
    for row in table.rows:
        first, *others = sorted(named_by(row.key)) or [""]
        if others:
            raise table.sheet.error(
                row.line,
                f"{row.key!r} could be the document {first!r} or {others[0]!r}. Give the whole id: "
                f"{_LISTED_BY}",
            )
        if not first:
            strays.append(row)
        elif rows.setdefault(first, row).cells != row.cells:
            raise table.sheet.error(
                row.line,
                f"line {rows[first].line} has other values for the same document, {first!r}. Give "
                "each document one row",
            )
    return rows, strays


def _loose(name: str) -> str:
    return normalize(name).casefold().replace("\\", "/")


def _with_and_without_endings(name: str) -> Iterator[str]:
    yield name
    while ending := _ENDING.search(name):
        yield (name := name[: ending.start()])


def _tails(path: str) -> list[str]:
    """A path without ever more of its first folders: `a/b/c`, `b/c` and `c`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts)) if parts[-1]]

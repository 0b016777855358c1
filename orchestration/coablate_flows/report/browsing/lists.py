"""The lists of sentences that the concordance shows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate_flows.report.browsing.next_edit import NextEdit
from coablate_flows.report.browsing.packing import Pack
from coablate_flows.report.browsing.sampling import Numbers, drawing_order, shared_out, text_sizes

# The most bytes of text in a page. The main lists may take the first figure of them.
MAIN_ROOM, ROOM = 10_000_000, 12_000_000
# A sampled list with more documents than this names only its sample's, and the largest others.
MOST_DOCUMENTS, _LARGEST_DOCUMENTS = 20_000, 500
_CONTEXT = ("before", "after", "replacement")


class Facet(NamedTuple):
    """A column by which a list is filtered. It holds strings, lists of strings or truth values."""

    # It is also its key in an address. A truth value is `yes` or `no` there.
    column: str
    label: str
    # Whether each line says its value.
    is_shown: bool = False


class NumberColumn(NamedTuple):
    """A number that each line shows, and by which the list can be sorted."""

    column: str
    label: str
    decimals: int
    is_signed: bool = False


class ListedDocument(NamedTuple):
    title: str = ""
    fields: Mapping[str, str] = {}


@dataclass(frozen=True)
class SentenceList:
    """One tab of the concordance.

    `rows` needs only the column `text`. It may have any of these, and the facets and numbers:

    - `id`, without which a sentence cannot be ticked and saved, and `document`;
    - `spans`, the [start, end] in characters of the words to mark, and `span_terms`, the facet's
      value that each stands for, so that the lines are aligned on the word that was asked for;
    - `bold`, further spans;
    - `rewritten`, a text that is shown below it, and its `rewritten_spans`;
    - `before`, `after` and `replacement`, texts that are shown on request, or null if unknown.
    """

    # Its value of `sentences` in an address, and the name on its tab.
    name: str
    title: str
    rows: pa.Table
    language: str
    # The lists of one group are tabs side by side. It is the value of `removal` in an address.
    group: str = ""
    # By key, the values for which the whole list stands, as in {"dataset": ["colour"]}.
    scope: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Whole sentences that say what the list is, and how much of the corpus a search of it covers.
    about: str = ""
    coverage: str = ""
    facets: Sequence[Facet] = ()
    numbers: Sequence[NumberColumn] = ()
    # By the values of `document`. Each field is a facet too, as `field.NAME`.
    documents: Mapping[str, ListedDocument] = field(default_factory=dict)
    # The file that has all its sentences. It is named if the page holds only some.
    file: str = ""
    # The main lists get their room first. A ranked list keeps its first rows. Any other keeps a
    # random sample, which is spread over the values of a facet of lists.
    is_main: bool = True
    is_ranked: bool = False
    spread_over: str = ""
    # What the list's own order is called.
    order: str = "corpus order"
    edit: NextEdit = field(default_factory=NextEdit)


def pack_lists(pack: Pack, lists: Sequence[SentenceList]) -> list[dict[str, Any]]:
    """Every row is counted and filtered, even where the page has no room for its text."""
    orders = [
        np.arange(len(listed.rows))
        if listed.is_ranked
        else drawing_order(listed.rows, listed.spread_over)
        for listed in lists
    ]
    held, with_context = _rows_that_fit(lists, orders)
    return [
        {
            "name": listed.name,
            "title": listed.title,
            "language": listed.language,
            "group": listed.group,
            "scope": {key: list(values) for key, values in listed.scope.items()},
            "about": listed.about,
            "coverage": listed.coverage,
            "keys": [facet.column for facet in listed.facets],
            "file": listed.file,
            "isRanked": listed.is_ranked,
            "order": listed.order,
            "savedAs": listed.edit.file,
            "studyLines": listed.edit.lines,
            "linesForAll": listed.edit.lines_for_all,
            "size": len(listed.rows),
            "facets": pack.add(_facets(listed, held[number])),
            "lines": pack.add(_lines(listed, held[number])),
            "context": _context(pack, listed, with_context[number]),
        }
        for number, listed in enumerate(lists)
    ]


def _present(listed: SentenceList, columns: Sequence[str]) -> list[str]:
    return [name for name in columns if name in listed.rows.column_names]


def _rows_that_fit(
    lists: Sequence[SentenceList], orders: Sequence[Numbers]
) -> tuple[list[Numbers], list[Numbers]]:
    """For each list, the rows that have their texts, and those that have their context too."""
    held, left = list(orders), ROOM
    for is_main in (True, False):
        numbers = [n for n, listed in enumerate(lists) if listed.is_main == is_main]
        sizes = [
            text_sizes(lists[n].rows, _present(lists[n], ("text", "rewritten")))[orders[n]]
            for n in numbers
        ]
        room = MAIN_ROOM if is_main else left // 2
        counts, unused = shared_out(sizes, room)
        left -= room - unused
        for number, count in zip(numbers, counts, strict=True):
            held[number] = orders[number][:count]
    with_context = list(held)
    for is_main in (True, False):
        numbers = [n for n, listed in enumerate(lists) if listed.is_main == is_main]
        sizes = [text_sizes(lists[n].rows, _present(lists[n], _CONTEXT))[held[n]] for n in numbers]
        counts, left = shared_out(sizes, left)
        for number, count in zip(numbers, counts, strict=True):
            with_context[number] = held[number][:count]
    return list(map(np.sort, held)), list(map(np.sort, with_context))


def _facets(listed: SentenceList, held: Numbers) -> dict[str, Any]:
    facets = [
        {"key": facet.column, "label": facet.label, "isShown": facet.is_shown}
        | _coded(listed.rows[facet.column])
        for facet in listed.facets
    ]
    if "document" not in listed.rows.column_names:
        return {"facets": facets}
    return {"facets": facets, "documents": _documents(listed, held)}


def _documents(listed: SentenceList, held: Numbers) -> dict[str, Any]:
    """Each row's document, and each document's title and fields."""
    coded = _coded(listed.rows["document"])
    codes, is_named = np.array(coded["codes"], np.int64), np.ones(len(coded["values"]), bool)
    if len(is_named) > MOST_DOCUMENTS:
        is_named[np.argsort(-np.bincount(codes), kind="stable")[_LARGEST_DOCUMENTS:]] = False
        is_named[codes[held]] = True
    # Unnamed documents with the same fields are one entry, so that a field's counts stay right.
    entries: dict[tuple[str, str, tuple[tuple[str, str], ...]], int] = {}
    numbers = []
    for name, keeps_name in zip(coded["values"], is_named, strict=True):
        title, fields = listed.documents.get(name, ListedDocument())
        described = tuple(fields.items())
        entry = (name, title, described) if keeps_name else ("", "", described)
        numbers.append(entries.setdefault(entry, len(entries)))
    by_entry = [dict(fields) for *_, fields in entries]
    return {
        "values": [name for name, *_ in entries],
        "titles": [title for _, title, _ in entries],
        "codes": np.array(numbers, np.int64)[codes].tolist(),
        "namesAll": bool(is_named.all()),
        "fields": [
            {"label": name}
            | _coded(pa.chunked_array([[fields.get(name, "") for fields in by_entry]]))
            for name in dict.fromkeys(name for fields in by_entry for name in fields)
        ],
    }


def _coded(column: pa.ChunkedArray) -> dict[str, Any]:
    """The distinct values, their codes row after row, and for lists how many each row has."""
    values, coded = column.combine_chunks(), {}
    if pa.types.is_list(values.type):
        coded["lengths"] = pc.list_value_length(values).fill_null(0).to_numpy().tolist()
        values = values.flatten()
    if pa.types.is_boolean(values.type):
        values = pc.if_else(values, "yes", "no")
    encoded = values.cast(pa.string()).fill_null("").dictionary_encode()
    return coded | {
        "values": encoded.dictionary.to_pylist(),
        "codes": encoded.indices.to_numpy().tolist(),
    }


def _lines(listed: SentenceList, held: Numbers) -> dict[str, Any]:
    rows = listed.rows.take(held)
    texts = rows["text"].to_pylist()
    lines: dict[str, Any] = {"rowSteps": _steps(held), "text": texts}
    if "id" in rows.column_names and not rows["id"].null_count:
        lines["idSteps"] = _steps(rows["id"].to_numpy())
    for name in _present(listed, ("spans", "bold")):
        lines[name] = list(map(_in_utf16, texts, rows[name].to_pylist()))
    for name in _present(listed, ("span_terms", "rewritten")):
        lines[name] = rows[name].to_pylist()
    for name in _present(listed, ("rewritten_spans",)):
        lines[name] = list(map(_in_utf16, lines["rewritten"], rows[name].to_pylist()))
    lines["numbers"] = [
        {
            "key": number.column,
            "label": number.label,
            "decimals": number.decimals,
            "isSigned": number.is_signed,
            "values": list(map(_rounded, rows[number.column].to_pylist())),
        }
        for number in listed.numbers
    ]
    return lines


def _context(pack: Pack, listed: SentenceList, held: Numbers) -> int | None:
    if not (columns := _present(listed, _CONTEXT)):
        return None
    return pack.add({"rowSteps": _steps(held)} | listed.rows.select(columns).take(held).to_pydict())


def _steps(numbers: Numbers) -> list[int]:
    """The differences between rising numbers pack far smaller than they do."""
    steps: list[int] = np.diff(numbers, prepend=0).tolist()
    return steps


def _rounded(value: float | None) -> float | None:
    return float(f"{value:.6g}") if value is not None and math.isfinite(value) else None


def _in_utf16(text: str, spans: list[list[int]] | None) -> list[int]:
    """Starts and ends in turn, as JavaScript counts them: an emoji is two characters there."""
    ends = [end for span in spans or () for end in span]
    if text.isascii():
        return ends
    return [len(text[:end].encode("utf-16-le")) // 2 for end in ends]

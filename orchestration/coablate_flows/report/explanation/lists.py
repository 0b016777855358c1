"""An explanation's lists: of sentences, of the dataset's parts, of documents and of words."""

from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.text_table import Table
from coablate_flows.report.explanation.score import AboutScore, in_digits
from coablate_flows.report.links import Link
from coablate_flows.results.rows import Row

_OF_EACH_END = 25
_MOST_SUMMED = 0.01


class Piece(NamedTuple):
    """Part of a sentence's text."""

    text: str
    # Whether it carries much of the influence, and whether it is one of the dataset's words.
    is_marked: bool
    is_bold: bool


class ListedPart(NamedTuple):
    """A part of the dataset, as the page shows it."""

    name: str
    note: str
    lift: str
    has_reliable: bool
    sentences: list[Row]

    @property
    def title(self) -> str:
        return f"{self.name}: {self.note}" if self.note else self.name


class Lists(AboutScore):
    def rows(self, part: str = "") -> list[Row]:
        """The sentences of the asked score, or of a part of it, in falling order."""
        return [row for row in self.folder.listed if row["part"] == part]

    def parts(self, most: int) -> list[ListedPart]:
        """Each with its best sentences, which are reliable ones if it has any."""
        listed = []
        for part in self.design.parts:
            supporting = _strongest(self.rows(part.name), 1)
            reliable = [row for row in supporting if row["reliable"]]
            by_text: dict[str, Row] = {}
            for row in reliable or supporting:
                by_text.setdefault(row["text"], row)
            lift = in_digits(abs(fmean(part.lifts)))(fmean(part.lifts), "+")
            best = list(by_text.values())[:most]
            listed.append(ListedPart(part.name, part.note, lift, bool(reliable), best))
        return listed

    def sentences(self, sign: int, most: int) -> list[Row]:
        return _strongest(self.rows(), sign, most)

    def documents(self) -> Table:
        table = _ends(_small(self.folder.documents, "sentences"))
        table = table.append_column("name", pc.coalesce(table["title"], table["document"]))
        return self._sums("Documents", table, "document", name="document", sentences="sentences")

    def words(self) -> Table:
        table = _ends(_small(self.folder.words, "count"))
        return self._sums("Words", table, "word", word="word", count="occurrences")

    def _sums(self, caption: str, table: pa.Table, key: str, **columns: str) -> Table:
        """`columns` has the headings of those that precede the sums.

        The first holds names, each of which opens the view of its row's `key`.
        """
        shown, (label, *counts) = in_digits(_largest(table)), columns
        spread = ["spread"] if len(self.design.lifts) > 1 else []
        rows = [
            [
                Link(row[label], **{key: row[key]}),
                *(f"{row[count]:,}" for count in counts),
                shown(row["influence"], "+"),
                *(shown(row[name], "") for name in spread),
            ]
            for row in table.to_pylist()
        ]
        return Table(caption, [*columns.values(), "influence", *spread], rows)


def _strongest(rows: list[Row], sign: int, most: int | None = None) -> list[Row]:
    """Of rows in falling order, the supporting or, with -1, the opposing, as they are shown.

    The reliable ones lead, and then the strongest come first.
    """
    shown = in_digits(max((abs(row["influence"]) for row in rows), default=0))
    of_sign = [row for row in rows[::sign] if row["influence"] * sign > 0]
    return [
        row
        | {name: shown(row[name], "+") for name in ("influence", "expected")}
        | {"spread": shown(row["spread"], ""), "pieces": _pieces(row)}
        for row in sorted(of_sign, key=lambda row: not row["reliable"])[:most]
    ]


def _pieces(row: Row) -> list[Piece]:
    def covers(column: str, place: int) -> bool:
        return any(start <= place < end for start, end in row[column])

    cuts = {0, len(row["text"]), *(end for span in row["spans"] + row["bold"] for end in span)}
    return [
        Piece(row["text"][start:end], covers("spans", start), covers("bold", start))
        for start, end in pairwise(sorted(cuts))
    ]


def _largest(table: pa.Table) -> float:
    return float(pc.max(pc.abs(table["influence"])).as_py() or 0)


def _small(table: pa.Table, size: str) -> pa.Table:
    """The rows that are so small a part of the text that their sums predict their removal."""
    return table.filter(pc.field(size) <= _MOST_SUMMED * pc.sum(table[size]).as_py())


def _ends(table: pa.Table) -> pa.Table:
    if len(table) <= 2 * _OF_EACH_END:
        return table
    return pa.concat_tables([table[:_OF_EACH_END], table[-_OF_EACH_END:]])

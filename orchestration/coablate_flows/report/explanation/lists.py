"""An explanation's lists: of sentences, of the dataset's parts, of documents and of words."""

from statistics import fmean
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.text_table import Table
from coablate_flows.report.explanation.score import AboutScore, in_digits
from coablate_flows.results.rows import Row

_OF_EACH_END = 25
_MOST_SUMMED = 0.01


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
    def parts(self, most: int) -> list[ListedPart]:
        """Each with its best sentences, which are reliable ones if it has any."""
        listed = []
        for part in self.design.parts:
            supporting = _strongest([r for r in self.folder.parts if r["part"] == part.name], 1)
            reliable = [row for row in supporting if row["reliable"]]
            by_text: dict[str, Row] = {}
            for row in reliable or supporting:
                by_text.setdefault(row["text"], row)
            lift = in_digits(abs(fmean(part.lifts)))(fmean(part.lifts), "+")
            best = list(by_text.values())[:most]
            listed.append(ListedPart(part.name, part.note, lift, bool(reliable), best))
        return listed

    def sentences(self, sign: int, most: int) -> list[Row]:
        return _strongest(self.folder.sentences, sign)[:most]

    def documents(self) -> Table:
        table = _ends(_small(self.folder.documents, "sentences"))
        table = table.append_column("name", pc.coalesce(table["title"], table["document"]))
        return self._sums("Documents", table, name="document", sentences="sentences")

    def words(self) -> Table:
        table = _ends(_small(self.folder.words, "count"))
        return self._sums("Words", table, word="word", count="occurrences")

    def _sums(self, caption: str, table: pa.Table, **columns: str) -> Table:
        """`columns` has the headings of those that precede the sums. The first holds words."""
        shown, (label, *counts) = in_digits(_largest(table)), columns
        spread = ["spread"] if len(self.design.lifts) > 1 else []
        rows = [
            [
                "(none)" if row[label] is None else row[label],
                *(f"{row[count]:,}" for count in counts),
                shown(row["influence"], "+"),
                *(shown(row[name], "") for name in spread),
            ]
            for row in table.to_pylist()
        ]
        return Table(caption, [*columns.values(), "influence", *spread], rows)


def _strongest(rows: list[Row], sign: int) -> list[Row]:
    """Of rows in falling order, the supporting or, with -1, the opposing, as they are shown.

    The reliable ones lead, and then the strongest come first.
    """
    shown = in_digits(max((abs(row["influence"]) for row in rows), default=0))
    return [
        row
        | {name: shown(row[name], "+") for name in ("influence", "expected")}
        | {"spread": shown(row["spread"], "")}
        for row in sorted(rows[::sign], key=lambda row: not row["reliable"])
        if row["influence"] * sign > 0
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

"""Reads concept-trait files."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from coablate.data.pairs import Pair
from coablate.data.text import normalize
from coablate.errors import InputError
from coablate_flows.inputs.datasets.labels import guesses, read_label
from coablate_flows.inputs.datasets.names.columns import NAME_COLUMNS, names_in, typed_in
from coablate_flows.inputs.datasets.names.name import Names
from coablate_flows.inputs.datasets.terms import bare_term
from coablate_flows.inputs.datasets.true_rows import true_rows, truth_column
from coablate_flows.inputs.listings import Listing
from coablate_flows.inputs.sheets import Row, Sheet, SheetLayout, read_sheet

PAIR_COLUMNS = {"concept": ("concept",), "trait": ("trait", "feature")}

_UNUSED_COLUMNS = {"part_of_speech": ("part_of_speech",)}
_LAYOUT = SheetLayout(
    PAIR_COLUMNS | NAME_COLUMNS | _UNUSED_COLUMNS,
    optional=(*NAME_COLUMNS, *_UNUSED_COLUMNS),
    truth_values=("case_sensitive", "trait_case_sensitive"),
    keeps_capitals=True,
    keeps_others=True,
)
# A longer file is published norms, and no list that its user could mend row by row.
_MOST_TYPED_ROWS = 2000
_LIST_OF_TRAITS = re.compile(r"\w[\w -]*([,;|/][\w -]*)+")


class PairEntry(NamedTuple):
    """A row of a file: its concept with any sense suffix, and its trait's whole label."""

    line: int
    sense: str
    label: str

    @property
    def pair(self) -> Pair:
        return Pair(concept_word(self.sense), trait_word(self.label))

    @property
    def synonyms(self) -> list[str]:
        """The other words that the label lists: `big` of `is_big_large`."""
        return list(read_label(self.label).synonyms)


class PairFile(NamedTuple):
    sheet: Sheet
    entries: list[PairEntry]
    names: Names
    # Notices of the rows that are no pairs.
    passed_over: Sequence[str] = ()

    def typed_terms(self) -> list[tuple[str, str]]:
        """Each row's terms, with the capitals that they have there."""
        return [
            (term, typed_in(row.cells[role], term))
            for row, entry in zip(self.sheet.rows, self.entries, strict=True)
            for role, term in entry.pair._asdict().items()
        ]

    def notices(self) -> list[str]:
        notices = [*self.passed_over, *label_notices([entry.label for entry in self.entries])]
        if any(row.cells["part_of_speech"] for row in self.sheet.rows):
            notices.append(
                "the column `part_of_speech` is not used. To hold terms to it, name it "
                "`concept_part_of_speech` or `trait_part_of_speech`"
            )
        return notices


def read_pairs(path: Path, encoding: str = "utf-8") -> list[Pair]:
    """The file's distinct pairs, in its order."""
    return list(dict.fromkeys(entry.pair for entry in read_entries(path, encoding)))


def synonyms_of(entries: Sequence[PairEntry]) -> list[Pair]:
    """Each concept with the synonyms that its trait's label lists."""
    synonyms = (Pair(entry.pair.concept, word) for entry in entries for word in entry.synonyms)
    return list(dict.fromkeys(synonyms))


def read_synonyms(path: Path, encoding: str = "utf-8") -> list[Pair]:
    return synonyms_of(read_entries(path, encoding))


def read_entries(path: Path, encoding: str = "utf-8") -> list[PairEntry]:
    return read_pair_file(path, encoding).entries


def read_pair_file(path: Path, encoding: str = "utf-8") -> PairFile:
    sheet = read_sheet(path, _LAYOUT, encoding)
    notices: list[str] = []
    column = truth_column(sheet)
    if column:
        rows = true_rows(sheet, column)
        if false := len(sheet.rows) - len(rows):
            notices.append(f"{false:,} of the rows are no pairs, since their {column} is false")
        sheet = sheet._replace(rows=rows)
    if column or len(sheet.rows) > _MOST_TYPED_ROWS:
        sheet = _without_misleading_labels(sheet, notices)
    entries = entries_of(sheet)
    for entry in entries:
        if any(map(_LIST_OF_TRAITS.fullmatch, (bare_term(entry.label), entry.pair.trait))):
            raise sheet.error(
                entry.line, f"the trait {entry.label!r} looks like a list. Give one pair a row"
            )
        if read_label(entry.label).misleads:
            raise sheet.error(
                entry.line,
                f"the trait {entry.label!r} would be read as {entry.pair.trait!r}, but it is a "
                "negation or joins several traits. Delete the row, or give each trait that the "
                "concept has a row of its own",
            )
    names = names_in(sheet, {entry.line: entry.pair for entry in entries})
    return PairFile(sheet, entries, names, notices)


def _without_misleading_labels(sheet: Sheet, notices: list[str]) -> Sheet:
    labels = [_entry(row).label for row in sheet.rows]
    misleading = dict.fromkeys(label for label in labels if read_label(label).misleads)
    rows = [row for row, label in zip(sheet.rows, labels, strict=True) if label not in misleading]
    if misleading:
        heading = (
            f"{len(labels) - len(rows):,} of the rows are left out, since their labels deny a "
            "trait or join several"
        )
        notices.append(Listing(heading, list(map(repr, misleading))))
    return sheet._replace(rows=rows)


def label_notices(labels: Sequence[str]) -> list[Listing]:
    """Notices of the labels whose trait is a guess, and of long ones that are taken whole."""
    traits = dict.fromkeys(map(trait_word, labels))
    lists = {
        "the trait's word is a guess in these labels, which are read so": guesses(labels),
        "these traits are sought word for word": [repr(t) for t in traits if is_phrase(t)],
    }
    return [Listing(heading, items) for heading, items in lists.items() if items]


def is_phrase(trait: str) -> bool:
    return trait.count(" ") > 1 or trait.startswith(("a ", "an ", "the "))


def entries_of(sheet: Sheet) -> list[PairEntry]:
    """An entry for each row of a sheet that has the `PAIR_COLUMNS`."""
    entries = list(map(_entry, sheet.rows))
    if not entries:
        raise InputError(f"{sheet.source} has no pairs. Add a row such as `banana,yellow`.")
    traits = set()
    for entry in entries:
        pair = entry.pair
        traits.add(pair.trait)
        for role, term in zip(pair._fields, pair, strict=True):
            if not any(map(str.isalnum, term)):
                raise sheet.error(
                    entry.line, f"the {role} is missing. Fill it in or delete the row"
                )
    for entry in map(_entry, sheet.above_header):
        if _is_pair_and_no_title(entry, traits):
            raise sheet.error(
                entry.line,
                f"this looks like a pair, but the header is below it, on line {sheet.header_line}. "
                "Move the header up, or start the line with `#`",
            )
    return entries


@lru_cache(maxsize=4096)
def concept_word(cell: str) -> str:
    return normalize(bare_term(cell).replace("_", " "))


def trait_word(label: str) -> str:
    return read_label(label).trait


def _entry(row: Row) -> PairEntry:
    return PairEntry(row.line, *(normalize(row.cells[role].lower()) for role in Pair._fields))


def _is_pair_and_no_title(entry: PairEntry, known_traits: set[str]) -> bool:
    """Whether a row above the header is a pair, as happens when a file is sorted."""
    if not entry.sense or entry.sense.startswith("#"):
        return False
    trait = trait_word(entry.label)
    return trait in known_traits or (entry.sense.isalpha() and trait.isalpha())

"""A study's changes to the text with their sentences, and the links from counts to those."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.arms import REWRITTEN
from coablate.data.listing import first_few
from coablate_flows.report.links import Link
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.prose import counted
from coablate_flows.report.sentence_lists.rewritten import with_differences
from coablate_flows.results.design import DatasetRecord
from coablate_flows.results.rows import ANY_TRAIT, CellKey, Relation, Row, cell_of
from coablate_flows.results.sentences import LOST, NEAR_MISSES, ChangedSentences

_NAMED_DATASETS = 3
_TEXTS = pa.list_(pa.string())


def meeting(concept: str, trait: str) -> str:
    """A pair, as the concordance's filter of that name has it."""
    return f"{concept} + {trait}"


class Change:
    """One change to the text. Its `lists` have the columns of a `SentenceList`."""

    def __init__(self, lookup: Lookup, stored: ChangedSentences) -> None:
        self.cell, self.route = stored.cells[0], stored.route
        self.datasets = [cell.dataset for cell in stored.cells]
        self.label = lookup.text_label(self.cell)
        if self.datasets[1:] and lookup.has_traits(self.cell[:2]):
            named = self.cell._replace(dataset=first_few(self.datasets, _NAMED_DATASETS))
            self.label = f"{lookup.relation_label(named[:2])}, {lookup.edit_label(self.cell)}"
        # The view that shows it, if it has one.
        self.subject = {"route": self.route} if self.route else {}
        if self.cell.rule in lookup.edits:
            self.subject = {"edit": self.cell.rule}
        # Without a dataset, an edit's view would choose one, which may have other lists.
        self.address = {
            "corpus": self.cell.corpus,
            "removal": self.label,
            "dataset": self.cell.dataset,
        }
        # A page without the corpus's text counts the sentences, but has no list to open.
        self.is_listed = bool(stored.lists) and lookup.results.has_text
        self._stored = stored.lists
        self._records = [lookup.datasets[name] for name in self.datasets]
        self._counts: dict[tuple[str, str], Counter[str]] = {}

    @cached_property
    def lists(self) -> dict[str, pa.Table]:
        return {name: self._as_listed(name, rows) for name, rows in self._stored.items()}

    def _as_listed(self, name: str, rows: pa.Table) -> pa.Table:
        if "replaced_by" in rows.column_names:
            if self.cell.replacement == REWRITTEN:
                rows = with_differences(rows)
            elif name == NEAR_MISSES:
                rows = rows.drop_columns("replaced_by")
            else:
                rows = rows.rename_columns({"replaced_by": "replacement"})
        for column in {"added_by", "reason"}.intersection(rows.column_names):
            if rows[column].unique().to_pylist() == [""]:
                rows = rows.drop_columns(column)
        if not self._records[0].has_traits or self.cell.replacement == REWRITTEN:
            return rows
        return _with_terms(rows, self._records)

    def count(self, name: str, facet: str = "", value: str = "") -> int:
        """The sentences of a list, or those of them that have one value of a facet."""
        rows = self.lists.get(name)
        if rows is None or (facet and facet not in rows.column_names):
            return 0
        if not facet:
            return len(rows)
        if (name, facet) not in self._counts:
            values = rows[facet]
            values = pc.list_flatten(values) if pa.types.is_list(values.type) else values
            self._counts[name, facet] = Counter(values.to_pylist())
        return self._counts[name, facet][value]

    def lost_by(self, concept: str) -> int | None:
        """How many of the lost sentences hold a concept, if their list says so."""
        if LOST not in self.lists or "concept" not in self.lists[LOST].column_names:
            return None
        return self.count(LOST, "concept", concept)


def _with_terms(rows: pa.Table, datasets: list[DatasetRecord]) -> pa.Table:
    """With the facets `concept`, `trait` and `meeting`. A word brings its axes and its sets."""
    axes = _having(dataset.axes for dataset in datasets)
    sets = _having(dataset.sets for dataset in datasets)

    def with_groups(words: Iterable[str], having: Mapping[str, list[str]]) -> list[str]:
        return list(dict.fromkeys(name for word in words for name in (word, *having.get(word, ()))))

    pairs = rows["pairs"].to_pylist()
    concepts = rows["concepts"].to_pylist()
    facets = {
        "concept": [with_groups(words, axes) for words in concepts],
        "trait": [with_groups((trait for _, trait in of_row), sets) for of_row in pairs],
        "meeting": [
            list(
                dict.fromkeys(
                    meeting(concept, trait)
                    for word, met in of_row
                    for concept in (word, *axes.get(word, ()))
                    for trait in (met, *sets.get(met, ()))
                )
            )
            for of_row in pairs
        ],
    }
    if (axes or sets) and "span_terms" in rows.column_names:
        named = [
            ["|".join(with_groups(terms.split("|"), axes | sets)) for terms in of_row]
            for of_row in rows["span_terms"].to_pylist()
        ]
        rows = rows.drop_columns("span_terms").append_column("span_terms", pa.array(named, _TEXTS))
    for name, values in facets.items():
        if any(values):
            rows = rows.append_column(name, pa.array(values, _TEXTS))
    return rows


def _having(by_dataset: Iterable[Mapping[str, Sequence[str]]]) -> dict[str, list[str]]:
    """By word, the axes or the sets that have it."""
    having = defaultdict(list)
    for groups in by_dataset:
        for name, words in groups.items():
            for word in words:
                having[word].append(name)
    return dict(having)


class Changes:
    """All of a study's. A concept opens the first: the plain blind removal, or a whole dose."""

    def __init__(self, lookup: Lookup) -> None:
        def place(changed: ChangedSentences) -> tuple[bool, bool]:
            return changed.cells[0].rule != ANY_TRAIT, changed.cells[0].dose < 1

        stored = sorted(lookup.results.sentences, key=place)
        self.all = [Change(lookup, changed) for changed in stored]
        self._by_cell = {
            cell: change
            for changed, change in zip(stored, self.all, strict=True)
            for cell in changed.cells
        }

    def of_cell(self, cell: CellKey) -> Change | None:
        return self._by_cell.get(cell)

    def of_row(self, row: Row) -> Change | None:
        return self.of_cell(cell_of(row))

    def of_step(self, relation: Relation, route: str = "") -> Change | None:
        """A step of the ladder, or without a route the plain blind removal."""
        for cell, change in self._by_cell.items():
            is_meant = change.route == route if route else cell.rule == ANY_TRAIT
            if cell[:2] == relation and is_meant:
                return change
        return None


_changes: WeakKeyDictionary[Lookup, Changes] = WeakKeyDictionary()


def changes(lookup: Lookup) -> Changes:
    if lookup not in _changes:
        _changes[lookup] = Changes(lookup)
    return _changes[lookup]


def count_link(
    count: int, change: Change | None, name: str = LOST, /, context: str = "", **facet: str
) -> str:
    """A count of sentences, as a link to a list, or to those of it that have one facet's value.

    It stays plain text unless the page would count just as many, so that no link ever misleads.
    """
    key, value = next(iter(facet.items()), ("", ""))
    if not (count and change and change.is_listed and change.count(name, key, value) == count):
        return f"{count:,}"
    address = facet if key == "concept" else change.subject | facet
    if context:
        address["context"] = context
    return Link(f"{count:,}", **address, **change.address, sentences=name)


def sentences_link(count: int, change: Change | None, name: str = LOST, /, **facet: str) -> str:
    """The same for running text, with the noun: "1,405 sentences"."""
    link, text = count_link(count, change, name, **facet), counted(count, "sentence")
    return link.worded(text) if isinstance(link, Link) else text


def subject_link(text: str, change: Change | None) -> str:
    """The name of a change, as a link to its view, or else to its sentences."""
    if not change or not (change.subject or change.is_listed):
        return text
    return Link(text, **(change.subject | change.address))

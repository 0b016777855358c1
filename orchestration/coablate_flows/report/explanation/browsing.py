"""An explanation's sentences for the concordance, and the views that narrow them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from statistics import fmean

import pyarrow as pa

from coablate.data.arms import WITH
from coablate.data.tables import to_rows
from coablate.data.text_table import Table
from coablate_flows.report.browsing.lists import Facet, ListedDocument, NumberColumn, SentenceList
from coablate_flows.report.browsing.next_edit import next_edit
from coablate_flows.report.browsing.parts import ViewPart
from coablate_flows.report.explanation.findings import Findings
from coablate_flows.report.explanation.score import WHOLE, decimals_for, in_digits
from coablate_flows.report.links import Link
from coablate_flows.results.details import EXPLANATION_DETAILS
from coablate_flows.results.rows import Row

SUPPORTS, OPPOSES = "supports", "opposes"
_OF_THE_FULL_TEXT = "The edit is made to the full text, and not to the arm that was explained."
_TEXTS = pa.list_(pa.string())
_FACETS = [
    Facet("effect", "effect"),
    Facet("reliable", "reliable", is_shown=True),
    Facet("word", "word"),
]
_FACETS_OF_THE_WHOLE = [
    Facet("kind", "holds", is_shown=True),
    Facet("proof", "removed in the proof"),
]


class ExplanationBrowser:
    def __init__(self, findings: Findings) -> None:
        self._findings, self._design = findings, findings.design
        self._words, self._documents = findings.lists.words(), findings.lists.documents()

    def lists(self) -> list[SentenceList]:
        design = self._design
        scope = {}
        if design.concept:
            scope[design.wording.part] = [design.concept]
        lists = [self._list(WHOLE, design.concept or design.dataset, "", scope)]
        for number, part in enumerate(design.parts, 1):
            scope = {design.wording.part: [part.name]}
            lists.append(self._list(f"part-{number}", part.name, part.name, scope))
        return lists

    def _list(
        self, name: str, title: str, part: str, scope: Mapping[str, list[str]]
    ) -> SentenceList:
        design, rows = self._design, self._findings.lists.rows(part)
        rows.sort(key=lambda row: (not row["reliable"], -abs(row["expected"])))
        table, facets = self._table(rows), _FACETS
        if not part:
            table = table.append_column("proof", self._proofs_sets(rows))
            facets = [*_FACETS, *_FACETS_OF_THE_WHOLE]
        listed = f"all {design.sentences:,} sentences"
        if len(rows) < design.sentences:
            share = f"{100 * len(rows) / design.sentences:.2g}%"
            listed = (
                f"only the {len(rows):,} strongest of the {design.sentences:,} sentences ({share})"
            )
        listed += " that the model was trained on"
        subject = f"“{part}”" if part else self._findings.subject
        remarks = [] if design.arm == WITH else [_OF_THE_FULL_TEXT]
        return SentenceList(
            name,
            title,
            table,
            design.language,
            scope=scope,
            about=(
                f"These are {listed}, with their influences on the {self._findings.noun} for "
                f"{subject}. Marked words carry much of the influence, and the dataset's words "
                "are bold."
            ),
            coverage=f"The search covers {listed}.",
            facets=facets,
            numbers=self._numbers(rows),
            documents=self._described,
            file="influence.parquet",
            is_main=not part,
            is_ranked=True,
            order="reliable, then strongest",
            edit=next_edit(self._findings.folder.record["study"], design.corpus, remarks),
        )

    def _table(self, rows: list[Row]) -> pa.Table:
        effects = [SUPPORTS if row["expected"] > 0 else OPPOSES for row in rows]
        # With all words, the filter would offer little but "the" and "of".
        offered = {word for word, *_ in self._words.rows}
        words = [
            [word for word in row["words"] if word in offered or word in row["scored_words"]]
            for row in rows
        ]
        table = pa.Table.from_pylist(rows, EXPLANATION_DETAILS["listed"])
        table = table.append_column("effect", pa.array(effects, pa.string()))
        return table.append_column("word", pa.array(words, _TEXTS))

    def _proofs_sets(self, rows: list[Row]) -> pa.Array:
        """For each sentence, the names of the removed sets that have it."""
        proof, removed_as = self._findings.proof, defaultdict(list)
        for key, ids in proof.listed_sets.items():
            for id_ in ids:
                removed_as[id_].append(proof.set_name(*key))
        return pa.array([removed_as[row["id"]] for row in rows], _TEXTS)

    def _numbers(self, rows: list[Row]) -> list[NumberColumn]:
        # One more decimal than in the tables, since these lists go on to far weaker sentences.
        decimals = decimals_for(max((abs(row["influence"]) for row in rows), default=0)) + 1
        signed = ["influence"]
        if self._design.wording.is_discounted:
            signed.insert(0, "expected")
        columns = [NumberColumn(name, name, decimals, is_signed=True) for name in signed]
        return [*columns, NumberColumn("spread", "spread", decimals)]

    @cached_property
    def _described(self) -> dict[str, ListedDocument]:
        folder = self._findings.folder
        fields: dict[str, dict[str, str]] = defaultdict(dict)
        for document, name, value in to_rows(folder.fields):
            fields[document][name] = value
        return {
            row["document"]: ListedDocument(row["title"] or "", fields[row["document"]])
            for row in folder.listed
        }

    def parts(self) -> Iterator[ViewPart]:
        design, noun = self._design, self._findings.noun
        yield from _views_of_rows(
            "word",
            self._words,
            "A word's sum is over all the places at which the model had to guess it. A sentence "
            "below has its whole influence, and its other words share in that.",
        )
        yield from _views_of_rows(
            "document", self._documents, "The sum is over all the document's sentences."
        )
        groups = self._findings.proof.groups()
        for kind in next(iter(design.top_kinds.values())):
            rows = [row for row in groups.rows if isinstance(row[1], Link) and row[1] == kind]
            blocks = [groups._replace(rows=rows)] if rows else []
            yield ViewPart({"kind": kind}, blocks=blocks, is_wide=True)
        if design.concept:
            yield ViewPart({design.wording.part: design.concept}, blocks=[self._findings.what()])
        for part in design.parts:
            mean = fmean(part.lifts)
            said = (
                f"Its {noun} is {in_digits(abs(mean))(mean, '+')}. Its list was not checked by "
                "retraining."
            )
            title = f"{part.name}: {part.note}" if part.note else ""
            yield ViewPart({design.wording.part: part.name}, blocks=[said], title=title)


def _views_of_rows(key: str, sums: Table, about: str) -> Iterator[ViewPart]:
    """A view for each row of a table whose first cell is a link to it."""
    for name, *numbers in sums.rows:
        assert isinstance(name, Link)
        shown = Table("", sums.header, [[str(name), *numbers]])
        title = f"{key.capitalize()}: {name}"
        yield ViewPart(name.address, blocks=[shown, about], is_wide=True, title=title)

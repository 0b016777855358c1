"""A study's lists of sentences, for the concordance."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from coablate_flows.report.browsing.lists import Facet, ListedDocument, SentenceList
from coablate_flows.report.browsing.next_edit import next_edit
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.sentence_lists.changes import Change, changes
from coablate_flows.report.sentence_lists.wording import COVERAGE, about, title
from coablate_flows.results.design import RULE
from coablate_flows.results.rows import ANY_TRAIT
from coablate_flows.results.sentences import LOST, SENTENCES_FILE

# The view of a route without a list must not show another removal's.
_OF_NOTHING: dict[str, list[str]] = {"route": [], "edit": [], RULE: []}
_FACETS = [
    Facet("concept", "concept"),
    Facet("trait", "trait"),
    Facet("meeting", "pair"),
    Facet("added_by", "taken by the route", is_shown=True),
    Facet("reason", "kept because", is_shown=True),
]


def study_lists(lookup: Lookup) -> list[SentenceList]:
    documents = {corpus: _documents(lookup, corpus) for corpus in lookup.design.corpora}
    lists = [
        listed
        for change in changes(lookup).all
        for listed in _lists(lookup, change, documents[change.cell.corpus])
    ]
    # An insertion opens with what it brings, and not with what gave way.
    lists = [*_inserted(lookup), *lists]
    # Where no list can be narrowed to a concept, its view must not show a whole list as its own.
    narrowed_by = {facet.column for listed in lists for facet in listed.facets}
    unknown: dict[str, list[str]] = {k: [] for k in ("concept", "trait") if k not in narrowed_by}
    return [replace(listed, scope={**listed.scope, **unknown}) for listed in lists]


def _documents(lookup: Lookup, corpus: str) -> dict[str, ListedDocument]:
    titles, fields = lookup.results.titles.get(corpus, {}), lookup.results.fields.get(corpus, {})
    return {
        name: ListedDocument(titles.get(name, ""), fields.get(name, {}))
        for name in titles.keys() | fields.keys()
    }


def _lists(
    lookup: Lookup, change: Change, documents: dict[str, ListedDocument]
) -> Iterator[SentenceList]:
    cell = change.cell
    scope = _OF_NOTHING | {"corpus": [cell.corpus], "dataset": change.datasets}
    scope |= {key: [value] for key, value in change.subject.items()}
    if cell.rule in lookup.rules:
        scope[RULE] = [cell.rule]
    for name, rows in change.lists.items():
        facets = [facet for facet in _FACETS if facet.column in rows.column_names]
        if cell.second_order or (change.route and cell.rule != ANY_TRAIT):
            facets = [f._replace(label="word met") if f.column == "trait" else f for f in facets]
        if change.count(name, "added_by", change.route) == len(rows):
            facets = [f._replace(is_shown=False) if f.column == "added_by" else f for f in facets]
        yield SentenceList(
            name,
            title(change, name),
            rows,
            lookup.design.corpora[cell.corpus].language,
            group=change.label,
            scope=scope,
            about=about(lookup, change, name),
            coverage=COVERAGE,
            facets=facets,
            documents=documents,
            file=SENTENCES_FILE,
            is_main=name == LOST,
            spread_over="concept" if "concept" in rows.column_names else "",
            edit=next_edit(lookup.record["study"], cell.corpus, (), _lines_for_all(lookup)),
        )


def _lines_for_all(lookup: Lookup) -> str:
    if not lookup.study.splits_differ:
        return ""
    return (
        "# The list lacks what the first seed holds back, on which other seeds train.\n"
        "# So all seeds must hold back the same, although that narrows the intervals.\n"
        "split_seed: 0"
    )


def _inserted(lookup: Lookup) -> Iterator[SentenceList]:
    for (corpus, edit), texts in lookup.results.inserted.items():
        label = f"{corpus}, {edit}" if len(lookup.design.corpora) > 1 else edit
        yield SentenceList(
            "inserted",
            "Inserted",
            pa.table({"text": texts}),
            lookup.design.corpora[corpus].language,
            group=label,
            scope=_OF_NOTHING
            | {"corpus": [corpus], "dataset": list(lookup.datasets), "edit": [edit]},
            about=f"The edit {edit} inserts these sentences.",
            file="the edit's own file",
            order="file order",
        )

"""Gives every concept, trait, route and edit a view, even if it has nothing but its sentences."""

from collections.abc import Iterator

from coablate_flows.report.browsing.parts import ViewPart, view_parts
from coablate_flows.report.lookup import Lookup


@view_parts
def subjects(lookup: Lookup) -> Iterator[ViewPart]:
    named: dict[tuple[str, str, str, str], None] = {}
    for table in ("knowledge_items", "knowledge_concepts", "concepts"):
        for row in lookup.rows(table):
            if lookup.datasets[row["dataset"]].has_traits:
                named["concept", row["concept"], row["dataset"], row["corpus"]] = None
                for trait in filter(None, row.get("trait", "").split("|")):
                    named["trait", trait, row["dataset"], row["corpus"]] = None
    for row in lookup.rows("routes"):
        named["route", row["route"], row["dataset"], row["corpus"]] = None
    for kind, name, dataset, corpus in named:
        yield ViewPart({kind: name, "dataset": dataset, "corpus": corpus})
    for name in lookup.edits:
        yield ViewPart({"edit": name})

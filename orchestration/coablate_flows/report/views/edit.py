"""The view of an edit or a rule: what it does, its verdicts, and what each concept loses to it."""

from collections.abc import Iterator

from markupsafe import Markup

from coablate.data.text_table import Table
from coablate_flows.report.browsing.parts import ViewPart, view_parts
from coablate_flows.report.by_item.blocks import folded, note
from coablate_flows.report.by_item.concept_tables import BY_LUCK, concept_table
from coablate_flows.report.by_item.effects import effect_tables
from coablate_flows.report.by_item.scores import scored_treatments
from coablate_flows.report.by_item.terms import dataset_terms
from coablate_flows.report.by_item.treatments import ShownTreatment, treatments
from coablate_flows.report.links import address_in
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.rendering import fill
from coablate_flows.results.design import InterventionRecord


@view_parts
def edit_views(lookup: Lookup) -> Iterator[ViewPart]:
    for kind, records in {"rule": lookup.rules, "edit": lookup.edits}.items():
        for name, record in records.items():
            yield ViewPart({kind: name}, "", list(_about(lookup, record)), place=10, is_wide=True)
            named = [
                (_row_name(lookup, treatment), treatment)
                for shown in treatments(lookup).values()
                for treatment in shown
                if treatment.cell.rule == name and not treatment.is_blind
            ]
            blocks = list(effect_tables(lookup, named, "dataset"))
            yield ViewPart({kind: name}, "What it changed", blocks, place=20, is_wide=True)
            yield from _concepts(lookup, kind, name)


def _about(lookup: Lookup, record: InterventionRecord) -> Iterator[str]:
    yield record.plugin.description if record.plugin else f"It {record.verb} {record.phrase}."
    if record.placebo_phrase and "placebo" in record.arms:
        yield f"Its placebo loses {record.placebo_phrase}."
    caution = record.plugin.caution if record.plugin else record.caution
    yield from map(note, filter(None, [record.method, caution]))
    # A pattern's comments may quote the corpus.
    if record.pattern and lookup.results.has_text:
        yield Markup(fill("views/pattern.html", text=record.pattern))


def _row_name(lookup: Lookup, treatment: ShownTreatment) -> str:
    cell = treatment.cell
    setting = lookup.edit_label(cell).removeprefix(cell.rule)
    return lookup.cell_link(cell, lookup.relation_label(cell[:2]) + setting)


def _concepts(lookup: Lookup, kind: str, name: str) -> Iterator[ViewPart]:
    for relation, terms in dataset_terms(lookup).items():
        tables = [
            concept_table(lookup, treatment, scores, terms.concepts)
            for treatment, scores in scored_treatments(lookup, relation)
            if treatment.cell.rule == name and not treatment.is_blind
        ]
        if tables:
            said = note(BY_LUCK)
            blocks: list[Table | str] = [tables[0], said, *map(folded, tables[1:])]
            heading = f"The concepts of {lookup.relation_label(relation)}"
            yield ViewPart(address_in(relation, **{kind: name}), heading, blocks, 30, is_wide=True)

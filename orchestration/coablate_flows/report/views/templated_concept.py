"""What a concept's view has under templates: its sentences' surprisals, and its curves."""

from collections import defaultdict
from collections.abc import Iterator

from coablate.data.arms import WITH
from coablate_flows.report.browsing.parts import ViewPart, view_parts
from coablate_flows.report.by_item import surprisals
from coablate_flows.report.by_item.blocks import note
from coablate_flows.report.by_item.curves import curve_blocks, item_curves
from coablate_flows.report.by_item.nearest import rankings
from coablate_flows.report.by_item.sample import items_with_room
from coablate_flows.report.by_item.scores import item_scores
from coablate_flows.report.by_item.terms import DatasetTerms, dataset_terms
from coablate_flows.report.by_item.treatments import ShownTreatment, main_first, treatments
from coablate_flows.report.links import address_in
from coablate_flows.report.lookup import Lookup

_TEMPLATES_SHOWN = 3
_OWN_TRAITS_SHOWN = 2
_HEADING = "Each word's surprisal"


@view_parts
def template_views(lookup: Lookup) -> Iterator[ViewPart]:
    for relation, terms in dataset_terms(lookup).items():
        if lookup.datasets[relation[1]].kind != "templates":
            continue
        shown = [
            t for t in main_first(treatments(lookup)[relation]) if t.cell in item_scores(lookup)
        ]
        if not shown:
            continue
        scores = item_scores(lookup)[shown[0].cell]
        scored = [concept for concept in terms.concepts if concept in scores.columns]
        room = items_with_room(lookup, relation, 2 * _TEMPLATES_SHOWN)
        yield from _surprisal_parts(lookup, terms, shown, scored[:room])
        yield from _curve_parts(lookup, terms, shown, scored[:room])
        no_room = (
            f"The page has room for the surprisals of the {room:,} concepts that lost the most "
            "sentences. surprisals.parquet has the rest."
        )
        for concept in scored[room:]:
            yield ViewPart(address_in(relation, concept=concept), _HEADING, [no_room], place=50)


def _surprisal_parts(
    lookup: Lookup, terms: DatasetTerms, shown: list[ShownTreatment], concepts: list[str]
) -> Iterator[ViewPart]:
    ranked = rankings(lookup).get(shown[0].cell, {}).get(WITH, {})
    traits = {
        concept: [
            *terms.concepts[concept][:_OWN_TRAITS_SHOWN],
            *[placed.word for placed in ranked.get(concept, ()) if not placed.is_related][:1],
        ]
        for concept in concepts
    }
    wanted = {"concept": concepts, "condition": set().union(*traits.values())}
    by_concept = defaultdict(list)
    for versions in surprisals.scored_sentences(lookup, shown, wanted).values():
        concept, by_trait = versions[0].concept, {s.condition: s for s in versions}
        if chosen := [by_trait[trait] for trait in traits[concept] if trait in by_trait]:
            by_concept[concept].append(chosen)
    for concept, templates in by_concept.items():
        blocks = [surprisals.surprisal_table(of, shown) for of in templates[:_TEMPLATES_SHOWN]]
        said = "Each template is shown with the concept's own trait, and with the full text's best "
        said += f"rival. {surprisals.MEANING}"
        if templates[_TEMPLATES_SHOWN:]:
            said += (
                f" These are the first of {len(templates)} templates. surprisals.parquet has all."
            )
        address = address_in(terms.relation, concept=concept)
        yield ViewPart(address, _HEADING, [*blocks, note(said)], place=50, is_wide=True)


def _curve_parts(
    lookup: Lookup, terms: DatasetTerms, shown: list[ShownTreatment], concepts: list[str]
) -> Iterator[ViewPart]:
    # An accuracy over one concept's few rivals would move in large steps.
    probe = lookup.first_probe(terms.relation[1], lookup.measures)
    said = note("These are plain scores, from which chance has not been taken.")
    for concept, curves in item_curves(lookup, shown, probe, set(concepts)).items():
        blocks = [*curve_blocks(curves, lookup.measures[probe]), said]
        address = address_in(terms.relation, concept=concept)
        yield ViewPart(address, "Its learning curve", blocks, place=60, is_wide=True)

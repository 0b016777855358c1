"""The view of a dataset of concepts and traits: its answers, by trait and by concept."""

from collections.abc import Iterator
from statistics import fmean

from coablate.data.text_table import Table
from coablate_flows.report import answers
from coablate_flows.report.browsing.parts import ViewPart, view_parts
from coablate_flows.report.by_item.blocks import folded, note, phrase, separated
from coablate_flows.report.by_item.concept_tables import BY_LUCK, concept_table, measure_name
from coablate_flows.report.by_item.scores import ItemScores, item_scores, shown_number
from coablate_flows.report.by_item.terms import DatasetTerms, dataset_terms
from coablate_flows.report.by_item.treatments import (
    ShownTreatment,
    arm_title,
    blind_cell,
    treatments,
)
from coablate_flows.report.links import address_in
from coablate_flows.report.lookup import Lookup


@view_parts
def relation_views(lookup: Lookup) -> Iterator[ViewPart]:
    for relation in lookup.relations:
        address = address_in(relation, relation=relation[1])
        said = [f"{answer.short} {answer.figures}" for answer in answers.answers(lookup, relation)]
        shown = treatments(lookup)[relation]
        if others := [t.name for t in shown if t.cell != blind_cell(relation)]:
            said.append(phrase("It was also scored under: ", *separated(others, "; "), "."))
        yield ViewPart(address, "", said, place=10, is_wide=True, title=f"Dataset: {relation[1]}")
        if scores := item_scores(lookup).get(blind_cell(relation)):
            [treatment] = (t for t in shown if t.cell == blind_cell(relation))
            terms = dataset_terms(lookup)[relation]
            concepts = concept_table(lookup, treatment, scores, terms.concepts)
            blocks: list[Table | str] = [concepts, note(BY_LUCK)]
            # Two traits are only set against each other, so each would have the whole's figures.
            if len(terms.traits) > 2:
                meaning = note(f"A trait's figures are the means over its concepts. {BY_LUCK}")
                blocks = [_by_trait(lookup, terms, treatment, scores), meaning, folded(concepts)]
            yield ViewPart(address, "Its parts", blocks, place=20, is_wide=True)


def _by_trait(
    lookup: Lookup, terms: DatasetTerms, treatment: ShownTreatment, scores: ItemScores
) -> Table:
    ordered = []
    for trait, concepts in terms.traits.items():
        # Under ratings, a concept counts for the trait that it has most.
        scored = [concept for concept in concepts if trait in scores.traits.get(concept, ())]
        if not scored:
            continue
        means = {arm: fmean(scores.mean(c, arm) for c in scored) for arm in treatment.arms}
        figures = list(means.values())
        if contrast := treatment.contrast:
            figures.append(means[contrast[0]] - means[contrast[1]])
        shown = (shown_number(lookup, scores, figure) for figure in figures)
        ordered.append(
            (-abs(figures[-1]), [terms.link("trait", trait), f"{len(scored):,}", *shown])
        )
    header = [lookup.wording(terms.relation[1]).trait_heading, "concepts"]
    header += map(arm_title, treatment.arms)
    caption = f"By {measure_name(lookup, treatment, scores)}"
    if treatment.contrast:
        header.append(treatment.contrast_title)
        caption += f", with and without {treatment.name}"
    return Table(caption, header, [row for _, row in sorted(ordered)])

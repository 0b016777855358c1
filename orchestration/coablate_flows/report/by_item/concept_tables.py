"""Tables with a row for each of some concepts, under one treatment."""

from collections.abc import Iterable

from coablate.data.text_table import Table
from coablate_flows.report.by_item.nearest import rankings
from coablate_flows.report.by_item.scores import ItemScores, shown_number, shown_scores
from coablate_flows.report.by_item.terms import dataset_terms
from coablate_flows.report.by_item.treatments import ShownTreatment, arm_title
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.sentence_lists.changes import changes, count_link

BY_LUCK = "The largest differences come first, and owe something to luck."


def measure_name(lookup: Lookup, treatment: ShownTreatment, scores: ItemScores) -> str:
    """What a treatment's figures are, such as "the margin score, above chance"."""
    above = ", above chance" if treatment.is_blind and lookup.has_traits(treatment.cell[:2]) else ""
    return lookup.measures[scores.probe].phrase + above


def rank_of(lookup: Lookup, treatment: ShownTreatment, arm: str, concept: str, trait: str) -> str:
    """A trait's place among the concept's, or "" if it is not among those that were listed."""
    ranked = rankings(lookup).get(treatment.cell, {}).get(arm, {}).get(concept, ())
    return next((str(placed.rank) for placed in ranked if placed.word == trait), "")


def rank_titles(treatment: ShownTreatment) -> list[str]:
    return [f"rank, {arm_title(arm)}" for arm in treatment.arms]


def concept_table(
    lookup: Lookup,
    treatment: ShownTreatment,
    scores: ItemScores,
    concepts: Iterable[str],
    trait: str = "",
) -> Table:
    """The largest differences come first. Given one trait, it has that trait's ranks too."""
    cell, contrast = treatment.cell, treatment.contrast
    terms = dataset_terms(lookup)[cell[:2]]
    names = sorted(concept for concept in concepts if concept in scores.columns)
    if contrast:
        names.sort(key=lambda concept: -abs(scores.difference(concept, contrast)))
    columns: dict[str, list[str]] = {"concept": [terms.link("concept", name) for name in names]}
    if not trait:
        owned = (terms.concepts[name] for name in names)
        shown = [terms.link("trait", of[0]) if len(of) == 1 else ", ".join(of) for of in owned]
        columns[lookup.wording(cell.dataset).trait_heading] = shown
    text_columns = tuple(range(len(columns)))
    if contrast and any(lost := [lost_sentences(lookup, treatment, name) for name in names]):
        columns["sentences lost"] = lost
    figures = [shown_scores(lookup, treatment, scores, name) for name in names]
    for number, arm in enumerate(treatment.arms):
        columns[arm_title(arm)] = [of_concept[number] for of_concept in figures]
    if contrast:
        differences = (scores.difference(name, contrast) for name in names)
        columns[treatment.contrast_title] = [shown_number(lookup, scores, d) for d in differences]
    if trait and rankings(lookup).get(cell):
        for arm, title in zip(treatment.arms, rank_titles(treatment), strict=True):
            columns[title] = [rank_of(lookup, treatment, arm, name, trait) for name in names]
    caption = f"Concepts, by {measure_name(lookup, treatment, scores)}"
    if contrast:
        caption += f": {treatment.name}"
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table(caption, list(columns), rows, text_columns)


def lost_sentences(lookup: Lookup, treatment: ShownTreatment, concept: str) -> str:
    """Their number under the first seed, as a link to them, or "" if they were not counted."""
    cell = treatment.cell
    if treatment.is_blind:
        change = changes(lookup).of_step(cell[:2], treatment.route)
    else:
        change = changes(lookup).of_cell(cell)
    row = dataset_terms(lookup)[cell[:2]].counts.get(cell, {}).get(concept)
    # No table counts by concept for a further step, and a sentence may hold both ends of an axis.
    if row and concept not in lookup.datasets[cell.dataset].axes:
        count = row["removed"]
    else:
        count = change.lost_by(concept) if change else None
    return "" if count is None else count_link(count, change, concept=concept)

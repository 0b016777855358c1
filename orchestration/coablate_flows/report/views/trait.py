"""The view of a trait: its concepts with their scores, and the words that are nearest to it."""

from collections.abc import Iterator

from markupsafe import Markup

from coablate.data.text_table import Table
from coablate_flows.report.browsing.parts import ViewPart, view_parts
from coablate_flows.report.by_item.blocks import folded, note, phrase, separated
from coablate_flows.report.by_item.concept_tables import concept_table, rank_of, rank_titles
from coablate_flows.report.by_item.nearest import nearest_parts
from coablate_flows.report.by_item.scores import item_scores
from coablate_flows.report.by_item.terms import DatasetTerms, dataset_terms
from coablate_flows.report.by_item.treatments import main_first, treatments
from coablate_flows.report.links import address_in
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.prose import counted

# The rows of all the traits of one dataset of ratings, and the least that each trait gets.
MOST_RATINGS, _LEAST_RATINGS = 10_000, 10
_RANKS = "A rank is this trait's place among all traits, by nearness to that concept."


@view_parts
def trait_views(lookup: Lookup) -> Iterator[ViewPart]:
    for relation, terms in dataset_terms(lookup).items():
        is_rated = relation[1] in lookup.results.ratings
        for trait in terms.traits:
            address = address_in(relation, trait=trait)
            if words := lookup.datasets[relation[1]].sets.get(trait):
                about = f"It is a set of {counted(len(words), 'word')}: {', '.join(words)}."
                yield ViewPart(address, "", [about], place=10, is_wide=True)
            blocks = list((_rated if is_rated else _scored)(lookup, terms, trait))
            yield ViewPart(address, "Its concepts", blocks, place=20, is_wide=True)
            yield from nearest_parts(lookup, terms, "trait", trait)


def _scored(lookup: Lookup, terms: DatasetTerms, trait: str) -> Iterator[Table | Markup]:
    concepts, scores = terms.traits[trait], item_scores(lookup)
    shown = [t for t in main_first(treatments(lookup)[terms.relation]) if t.cell in scores]
    tables = [concept_table(lookup, t, scores[t.cell], concepts, trait) for t in shown]
    if tables := [table for table in tables if table.rows]:
        yield tables[0]
        yield note(
            f"The figures are means over the seeds, with the largest differences first. {_RANKS} "
            "A verdict is for a whole dataset, and not for one trait."
        )
        yield from map(folded, tables[1:])
    unscored = [c for c in concepts if not any(c in scores[t.cell].columns for t in shown)]
    if unscored:
        links = [terms.link("concept", concept) for concept in sorted(unscored)]
        yield phrase("Not scored: " if shown else "", *separated(links), ".")


def _rated(lookup: Lookup, terms: DatasetTerms, trait: str) -> Iterator[Table | Markup]:
    """A concept's score is about all its ratings, so a trait has only its ratings and ranks."""
    ratings = lookup.results.ratings[terms.relation[1]]
    rated = {c: ratings[c][trait] for c in terms.traits[trait] if c in ratings}
    room = max(MOST_RATINGS // len(terms.traits), _LEAST_RATINGS)
    highest = sorted(rated, key=lambda concept: (-rated[concept], concept))[:room]
    treatment = main_first(treatments(lookup)[terms.relation])[0]
    rows = [
        [
            terms.link("concept", concept),
            f"{rated[concept]:z.3g}",
            *(rank_of(lookup, treatment, arm, concept, trait) for arm in treatment.arms),
        ]
        for concept in highest
    ]
    caption = f"Concepts, by their rating of {trait}"
    if treatment.contrast:
        caption += f", with its ranks before and after: {treatment.name}"
    yield Table(caption, ["concept", "rating", *rank_titles(treatment)], rows)
    said = f"{_RANKS} It is blank after the tenth."
    if len(highest) < len(rated):
        said += f" These are the {room:,} highest of {len(rated):,} ratings."
    yield note(said)

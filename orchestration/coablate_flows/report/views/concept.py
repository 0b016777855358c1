"""The view of a concept: what the dataset says of it, its scores, and what is nearest to it."""

from collections.abc import Iterator

from markupsafe import Markup

from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH
from coablate.data.text_table import Table
from coablate_flows.report import leans
from coablate_flows.report.browsing.parts import ViewPart, view_parts
from coablate_flows.report.by_item.blocks import note, phrase, separated, without_empty_columns
from coablate_flows.report.by_item.concept_tables import lost_sentences, measure_name
from coablate_flows.report.by_item.nearest import nearest_parts
from coablate_flows.report.by_item.scores import scored_treatments, shown_number, shown_scores
from coablate_flows.report.by_item.terms import DatasetTerms, dataset_terms
from coablate_flows.report.by_item.treatments import arm_title
from coablate_flows.report.links import address_in
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.prose import counted, listed
from coablate_flows.results.rows import Row

_PLACEBO = (
    "A placebo loses as many other sentences as the removal does, so the difference between those "
    "two is what the removed sentences did, the other concepts' too. "
)
_MEANS = "The figures are means over the seeds. "
_SEEDS = "its range over the seeds"


@view_parts
def concept_views(lookup: Lookup) -> Iterator[ViewPart]:
    leaning = leans.by_relation(lookup)
    for relation, terms in dataset_terms(lookup).items():
        for concept in terms.concepts:
            address = address_in(relation, concept=concept)
            yield ViewPart(address, "", [_about(lookup, terms, concept)], place=10, is_wide=True)
            blocks: list[Table | Markup] = [*_score_tables(lookup, terms, concept)]
            if arms := leaning.get(relation, {}).get(concept):
                blocks.insert(0, _lean_table(lookup, arms))
            if blocks:
                caution = "One concept's figures are noisy, and have no verdict."
                has_placebo = any("placebo" in b.header for b in blocks if isinstance(b, Table))
                blocks.append(note(_MEANS, _PLACEBO if has_placebo else "", caution))
                yield ViewPart(address, "Its scores", blocks, place=20, is_wide=True)
            yield from nearest_parts(lookup, terms, "concept", concept)


def _about(lookup: Lookup, terms: DatasetTerms, concept: str) -> Markup:
    dataset, pieces = lookup.datasets[terms.relation[1]], []
    if concept in dataset.axes:
        pieces.append(f"It is an axis, of the words {listed(dataset.axes[concept])}. ")
    if traits := terms.concepts[concept]:
        links = [terms.link("trait", trait) for trait in traits]
        pieces += [f"{dataset.wording.trait_heading.capitalize()}: ", *separated(links), ". "]
    # A sentence may hold both ends of an axis, so their counts do not add up.
    counts = next(iter(terms.counts.values()), {})
    held = [
        f"“{word}” in {counted(counts[word]['sentences'], 'sentence')}"
        for word in dataset.concept_words(concept)
        if word in counts
    ]
    if held:
        pieces.append(f"The first seed's full text has {listed(held)}. ")
    for reason, places in terms.left_out.get(concept, {}).items():
        probes = listed(probe for _, probe in places)
        where = listed(rule or "the three questions" for rule, _ in places)
        pieces.append(f"For {where}, it is left out of {probes}, because {reason}. ")
    return phrase(*pieces)


def _score_tables(lookup: Lookup, terms: DatasetTerms, concept: str) -> list[Table]:
    """A row for each treatment. Those with the same measure and arms share a table."""
    tables: dict[tuple[str, ...], Table] = {}
    for treatment, scores in scored_treatments(lookup, terms.relation):
        if concept not in scores.columns:
            continue
        cells = {"taken out" if treatment.is_blind else "change": treatment.name}
        if contrast := treatment.contrast:
            cells["sentences lost"] = lost_sentences(lookup, treatment, concept)
        figures = shown_scores(lookup, treatment, scores, concept)
        cells.update(zip(map(arm_title, treatment.arms), figures, strict=True))
        if contrast:
            difference = scores.difference(concept, contrast)
            cells[treatment.contrast_title] = shown_number(lookup, scores, difference)
            first, second = (scores.by_seed(concept, arm) for arm in contrast)
            by_seed = sorted(a - b for a, b in zip(first, second, strict=True))
            if len(by_seed) > 1:
                ends = (shown_number(lookup, scores, by_seed[end]) for end in (0, -1))
                cells[_SEEDS] = " to ".join(ends)
        caption = f"By {measure_name(lookup, treatment, scores)}"
        table = tables.setdefault((caption, *cells), Table(caption, list(cells), []))
        table.rows.append(list(cells.values()))
    return [without_empty_columns(table) for table in tables.values()]


def _lean_table(lookup: Lookup, arms: dict[str, Row]) -> Table:
    titles = {WITH: arm_title(WITH), BLIND_PLACEBO: "placebo", BLIND: "without the direct meetings"}
    titles[f"{BLIND_PLACEBO}-{BLIND}"] = "placebo − without"
    rows = [
        [
            title,
            lookup.number(arms[arm]["lean"], arms[arm]["probe"], signed=True),
            lookup.interval(arms[arm]),
        ]
        for arm, title in titles.items()
        if arm in arms
    ]
    caption = "Its lean: above 0 is towards {towards}, and below 0 towards {away_from}"
    header = ["text", "lean", "95% interval over the seeds"]
    return without_empty_columns(Table(caption.format_map(next(iter(arms.values()))), header, rows))

"""The view of a minimal pair or of a suite's item: its scores, surprisals and curves."""

from collections.abc import Iterator, Sequence

from coablate.data.text_table import Table
from coablate_flows.report.browsing.parts import ViewPart, view_parts
from coablate_flows.report.by_item import surprisals
from coablate_flows.report.by_item.blocks import note, phrase
from coablate_flows.report.by_item.curves import curve_blocks, item_curves
from coablate_flows.report.by_item.effects import change_title
from coablate_flows.report.by_item.sample import item_address, item_samples
from coablate_flows.report.by_item.scores import scored_treatments, shown_number, shown_scores
from coablate_flows.report.by_item.treatments import arm_title
from coablate_flows.report.links import address_in, link_in
from coablate_flows.report.lookup import Lookup
from coablate_flows.results.rows import Relation


@view_parts
def item_views(lookup: Lookup) -> Iterator[ViewPart]:
    for relation, sample in item_samples(lookup).items():
        scored = scored_treatments(lookup, relation)
        shown, measure = [t for t, _ in scored], lookup.measures[scored[0][1].probe]
        sentences = surprisals.scored_sentences(lookup, shown, {"item": sample.numbers.values()})
        curves = item_curves(lookup, shown, measure.name, sample.numbers)
        paradigm = link_in(relation, relation[1], paradigm=relation[1])
        plural = lookup.wording(relation[1]).concepts
        back = phrase(f"It is one of the {sample.total:,} {plural} of ", paradigm, ".")
        noun = "Item" if lookup.datasets[relation[1]].kind == "suite" else "Pair"
        meaning = note(surprisals.MEANING, *_about_kind(lookup, relation))
        about_scores = note(f"{measure.about.description} One item's figures are noisy.")
        for item, number in sample.numbers.items():
            address = address_in(relation, item=item_address(relation, number))
            versions = sentences.get(number, [])
            about: list[Table | str] = [back]
            if versions:
                about.append(_sentence_table(versions))
            yield ViewPart(address, "", about, place=10, title=f"{noun} {number}")
            blocks: list[Table | str] = [*_score_tables(lookup, relation, item), about_scores]
            yield ViewPart(address, "", blocks, place=20)
            if versions:
                table = surprisals.surprisal_table(versions, shown)
                yield ViewPart(address, "Each word's surprisal", [table, meaning], 30, is_wide=True)
            if item in curves:
                charts = list(curve_blocks(curves[item], measure))
                yield ViewPart(address, "Its learning curve", charts, place=40, is_wide=True)


def _sentence_table(versions: Sequence[surprisals.ScoredSentence]) -> Table:
    rows = [[sentence.condition, sentence.text] for sentence in versions]
    return Table("", ["sentence", "text"], rows, (0, 1))


def _about_kind(lookup: Lookup, relation: Relation) -> Iterator[str]:
    if predictions := lookup.datasets[relation[1]].predictions:
        yield " In the suite's predictions, (2;%a%) is region 2 of the sentence a. They are: "
        yield " and ".join(predictions)
    elif lookup.datasets[relation[1]].kind == "minimal_pairs":
        yield " A gap is in natural logarithms, where one bit counts 0.69."


def _score_tables(lookup: Lookup, relation: Relation, item: str) -> list[Table]:
    """A row for each edit. Those with the same arms share a table."""
    tables: dict[tuple[str, ...], Table] = {}
    for treatment, scores in scored_treatments(lookup, relation):
        header = list(map(arm_title, treatment.arms))
        row = shown_scores(lookup, treatment, scores, item)
        if change := treatment.as_change:
            header = ["edit", *header, change_title(treatment)]
            row = [
                treatment.name,
                *row,
                shown_number(lookup, scores, scores.difference(item, change)),
            ]
        caption = f"By {lookup.measures[scores.probe].phrase}"
        table = Table(caption, header, [], (0,) if change else ())
        tables.setdefault((caption, *header), table).rows.append(row)
    return list(tables.values())

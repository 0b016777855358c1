"""The view of a paradigm: whether it was learnt, what each edit did to it, and its items."""

from collections.abc import Iterator, Sequence

from coablate.data.arms import WITH
from coablate.data.text_table import Table
from coablate_flows.report import paradigms
from coablate_flows.report.browsing.parts import ViewPart, view_parts
from coablate_flows.report.by_item.blocks import note
from coablate_flows.report.by_item.effects import change_title, effect_tables
from coablate_flows.report.by_item.sample import ItemSample, item_link, item_samples
from coablate_flows.report.by_item.scores import scored_treatments, shown_number, texts_of
from coablate_flows.report.by_item.treatments import FULL_TEXT, treatments
from coablate_flows.report.links import address_in
from coablate_flows.report.lookup import Lookup
from coablate_flows.results.rows import Relation


@view_parts
def paradigm_views(lookup: Lookup) -> Iterator[ViewPart]:
    answers = paradigms.answers_table(lookup)
    learnt = dict(zip(lookup.paradigms, answers.rows, strict=True))
    for relation, sample in item_samples(lookup).items():
        address = address_in(relation, paradigm=relation[1])
        blocks: list[Table | str] = []
        if relation in learnt:
            blocks.append(Table(answers.caption, answers.header[1:], [learnt[relation][1:]], (6,)))
        named = [(t.name, t) for t in treatments(lookup)[relation] if t.contrast]
        blocks += effect_tables(lookup, named, "edit")
        if caution := lookup.datasets[relation[1]].caution:
            blocks.append(note(f"This paradigm {caution}"))
        yield ViewPart(address, "Its scores", blocks, place=20, is_wide=True)
        heading = f"Its {lookup.wording(relation[1]).concepts}"
        yield ViewPart(address, heading, list(_items(lookup, relation, sample)), 30, is_wide=True)


def _items(lookup: Lookup, relation: Relation, sample: ItemSample) -> Iterator[Table | str]:
    scored, noun = scored_treatments(lookup, relation), lookup.wording(relation[1]).concepts
    measure = lookup.measures[scored[0][1].probe]
    changes = {change_title(treatment): None for treatment, _ in scored if treatment.contrast}
    said = f"The figures are {measure.phrase}, averaged over the seeds."
    if changes:
        said += f" An edit's column has its change: {' or '.join(changes)}."
    yield said
    order = "changed most" if changes else "score lowest"
    if not sample.at_random:
        yield _table(lookup, relation, sample.notable, f"All {noun}, from those that {order}")
        return
    caption = f"The {len(sample.notable):,} of {sample.total:,} {noun} that {order}"
    yield _table(lookup, relation, sample.notable, caption)
    chosen = "the largest falls and rises under each edit" if changes else "the lowest scores"
    yield note(
        f"These were chosen as {chosen}, so they owe something to luck, and are not typical. The "
        "next table shows what is. The page has no room for the rest, which are in "
        f"{'items.csv' if changes else 'knowledge_items.csv'} and surprisals.parquet."
    )
    caption = f"{len(sample.at_random):,} of the other {noun}, drawn at random"
    yield _table(lookup, relation, sample.at_random, caption)


def _table(lookup: Lookup, relation: Relation, items: Sequence[str], caption: str) -> Table:
    scored = scored_treatments(lookup, relation)
    first = scored[0][1]
    changes = [(t.name, scores, t.as_change) for t, scores in scored if t.as_change]
    is_suite = lookup.datasets[relation[1]].kind == "suite"
    rows = []
    for item in items:
        name, other = texts_of(item)
        row = [item_link(lookup, relation, item, name), other]
        row.append(shown_number(lookup, first, first.mean(item, WITH), signed=False))
        row += [shown_number(lookup, s, s.difference(item, arms)) for _, s, arms in changes]
        rows.append(row)
    texts = ["item", "first sentence"] if is_suite else ["good", "bad"]
    return Table(caption, [*texts, FULL_TEXT, *(name for name, *_ in changes)], rows, (0, 1))

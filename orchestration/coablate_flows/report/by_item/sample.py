"""Which of a language model's items the page has room for."""

import random
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from coablate.data.arms import WITH
from coablate_flows.report.by_item.grouping import once_for_a_study
from coablate_flows.report.by_item.scores import scored_treatments, texts_of
from coablate_flows.report.by_item.surprisals import pair_numbers
from coablate_flows.report.by_item.treatments import main_first, treatments
from coablate_flows.report.links import link_in
from coablate_flows.report.lookup import Lookup
from coablate_flows.results.rows import Relation

# The page holds so many sentences' surprisals, where a sentence counts once for each treatment.
MOST_SENTENCES = 6000
# However many datasets share that room.
_LEAST_ITEMS = 9
_SHARE_AT_RANDOM = 1 / 3


class ItemSample(NamedTuple):
    """Of one paradigm."""

    total: int
    # Those that changed most, or that score lowest if the text was not changed. All, if all fit.
    notable: list[str]
    at_random: list[str]
    # The number of each of these, as in surprisals.parquet, where that is known.
    numbers: dict[str, int]


def items_with_room(lookup: Lookup, relation: Relation, sentences_in_an_item: int) -> int:
    share = MOST_SENTENCES // len(treatments(lookup))
    changes = len(main_first(treatments(lookup)[relation]))
    return max(share // (changes * sentences_in_an_item), _LEAST_ITEMS)


@once_for_a_study
def item_samples(lookup: Lookup) -> dict[Relation, ItemSample]:
    return {
        relation: _sample(lookup, relation)
        for relation in treatments(lookup)
        if not lookup.has_traits(relation) and scored_treatments(lookup, relation)
    }


def item_address(relation: Relation, number: int) -> str:
    """The value of `item` in an address. Another paradigm's item of that number is unrelated."""
    return f"{relation[1]}/{number}"


def item_link(lookup: Lookup, relation: Relation, item: str, text: str) -> str:
    """The text, as a link if the page has that item's view."""
    sample = item_samples(lookup).get(relation)
    if not sample or item not in sample.numbers:
        return text
    return link_in(relation, text, item=item_address(relation, sample.numbers[item]))


def _sample(lookup: Lookup, relation: Relation) -> ItemSample:
    scored, dataset = scored_treatments(lookup, relation), lookup.datasets[relation[1]]
    first = scored[0][1]
    items = list(first.columns)
    changes = [
        (scores.by_arm[change[0]] - scores.by_arm[change[1]]).mean(axis=0)[
            [scores.columns[item] for item in items]
        ]
        for treatment, scores in scored
        if (change := treatment.as_change)
    ]
    size = np.abs(changes).max(axis=0) if changes else -first.by_arm[WITH].mean(axis=0)
    chosen, drawn = np.argsort(-size, kind="stable").tolist(), []
    room = items_with_room(lookup, relation, len(dataset.conditions) or 2)
    if len(items) > room:
        # By turns, so that an edit with small changes has its largest too.
        queues = [
            np.argsort(-signed, kind="stable")[: min((signed > 0).sum(), room)].tolist()
            for change in changes
            for signed in (-change, change)
        ]
        by_turns = (n for n in chain.from_iterable(zip_longest(*queues)) if n is not None)
        kept = set(
            list(dict.fromkeys(chain(by_turns, chosen)))[: room - int(room * _SHARE_AT_RANDOM)]
        )
        others = [number for number in range(len(items)) if number not in kept]
        lucky = set(random.Random(0).sample(others, room - len(kept)))
        chosen, drawn = ([number for number in chosen if number in part] for part in (kept, lucky))
    notable, at_random = ([items[number] for number in part] for part in (chosen, drawn))
    if dataset.kind == "suite":
        numbers = {item: int(texts_of(item)[0]) for item in (*notable, *at_random)}
    else:
        known = pair_numbers(lookup, scored[0][0].cell)
        spaced = {
            i: tuple(" ".join(t.split()) for t in texts_of(i)) for i in (*notable, *at_random)
        }
        numbers = {item: known[texts] for item, texts in spaced.items() if texts in known}
    return ItemSample(len(items), notable, at_random, numbers)

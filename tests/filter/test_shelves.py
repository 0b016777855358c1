import random

import pytest

from coablate.data import tables
from coablate_filter.interventions import lookalikes
from coablate_filter.interventions.lookalikes import (
    Original,
    find_lookalikes,
    find_sparing_lookalikes,
)
from coablate_filter.interventions.shelves import ANY, Shelves
from support.calls import SPLIT

draw = random.Random(0)
KINDS = [(), ("a",), ("b",), ("a", "b")]
POOL = tables.from_rows(
    tables.MENTIONS, [(n, draw.randint(1, 9), draw.choice(KINDS)) for n in range(6000)]
)
# Most are longer than any candidate, so they all fall on a shelf that few ask for by its length.
ORIGINALS = [
    Original(draw.randint(5, 40), held, held[:1]) for held in draw.choices(KINDS[1:], k=900)
]


@pytest.mark.parametrize("allowances", [None, {"a": 300, "b": 100}])
def test_shallow_shelves_give_the_choice_of_full_ones(monkeypatch, allowances):
    def choose():
        passes = []

        def pool():
            passes.append(1)
            return [POOL[:2000], POOL[2000:]]

        if allowances:
            return find_sparing_lookalikes(ORIGINALS, pool, SPLIT, allowances), len(passes)
        return find_lookalikes(ORIGINALS, pool, SPLIT, or_any=True), len(passes)

    shallow, more_passes = choose()
    monkeypatch.setattr(lookalikes, "_FIRST_DEPTH", 10**6)
    full, passes = choose()
    assert shallow == full
    assert len(set(full) - {None}) == len(ORIGINALS)
    assert more_passes > passes


def test_the_stock_follows_what_is_wanted_of_each_length():
    shelves = Shelves([[ANY]] * 100, [5] * 100, {ANY: 2}, lambda: [POOL], SPLIT)
    # All that are wanted of their own length, and twice the spare four of the eight others.
    assert len(shelves.ids) == 100 + 8 * 2 * 4

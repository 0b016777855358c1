"""A concept with one of its traits."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

# The limits of word sets and of ratings, whose cosines the evaluator holds in full tables.
MAX_SET_WORDS = 10_000
MAX_RATED_TRAITS = 500
MAX_RATED_CELLS = 1_000_000


class Pair(NamedTuple):
    concept: str
    trait: str


def traits_by_concept(pairs: Iterable[Pair]) -> dict[str, set[str]]:
    traits = defaultdict(set)
    for concept, trait in pairs:
        traits[concept].add(trait)
    return dict(traits)

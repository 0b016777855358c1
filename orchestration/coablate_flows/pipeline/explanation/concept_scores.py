"""Chooses the concepts that are explained one by one, and the words that make a decoy score."""

from collections.abc import Callable, Mapping, Set

import numpy as np
import pyarrow as pa

from coablate.data.decoys import DECOYS_FOR_A_WORD, Decoys, choose_decoys
from coablate_flows.outputs.explanation.outcome import ExplainedScore

# A rare word's vector rests on a few sentences, so its lift is large by luck, and alike under every
# seed. A concept that is trained on so often is credited with half of its lift.
_HALF_CREDIT = 50
_AT_ONCE = DECOYS_FOR_A_WORD // 2


def best_concepts(lifts: pa.Table, count: Callable[[str], int]) -> list[ExplainedScore]:
    """The concepts whose lift is above 0 under every seed, with the best first.

    `lifts` is `tables.LIFTS` of one arm and probe.
    """
    by_concept = lifts.group_by(["concept", "trait"]).aggregate([("lift", "min"), ("lift", "mean")])
    credit = {}
    for row in by_concept.sort_by("concept").to_pylist():
        if row["lift_min"] > 0:
            score = ExplainedScore(row["concept"], note=row["trait"].replace("|", ", "))
            times = count(score.part)
            credit[score] = row["lift_mean"] * times / (times + _HALF_CREDIT)
    return sorted(credit, key=credit.__getitem__, reverse=True)


def draw_decoys(decoys: Decoys, words: Mapping[str, str], vocabulary: Set[str]) -> dict[str, str]:
    """For each trait that has a vector, a decoy of its own that has one. It is empty if one lacks.

    `words` has the word that stands for each term.
    """
    chance, cast = np.random.default_rng(0), dict[str, str]()
    for trait, pool in sorted(decoys.items()):
        if words[trait] not in vocabulary:
            continue
        free = sorted({word for word in pool if word in vocabulary} - set(cast.values()))
        if not free:
            return {}
        cast[trait] = free[chance.integers(len(free))]
    return cast


def decoys_for_all(words: Set[str], taken: Set[str], counts: Mapping[str, int]) -> dict[str, str]:
    """For each of any number of words, a decoy of its own. It is empty if the text has too few."""
    ordered, cast = sorted(words), dict[str, str]()
    # Words that are alike in frequency share a pool, which so few of them cannot use up.
    for some in (ordered[n : n + _AT_ONCE] for n in range(0, len(ordered), _AT_ONCE)):
        terms = {word: word for word in some}
        pools = choose_decoys(terms, {*words, *taken, *cast.values()}, counts)
        if not (drawn := draw_decoys(pools, terms, terms.keys() | counts.keys())):
            return {}
        cast |= drawn
    return cast

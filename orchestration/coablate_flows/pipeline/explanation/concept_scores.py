"""Chooses the concepts that are explained one by one, and the words that make a decoy score."""

from collections.abc import Callable, Mapping, Set

import numpy as np
import pyarrow as pa

from coablate.data.decoys import Decoys
from coablate_flows.outputs.explanation.outcome import ExplainedScore

# A rare word's vector rests on a few sentences, so its lift is large by luck, and alike under every
# seed. A concept that is trained on so often is credited with half of its lift.
_HALF_CREDIT = 50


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

"""The swapped probe: a classifier that tells true pairs from pairs with exchanged traits.

Each concept and each trait is as often in a true pair as in a false one.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from coablate.data.vectors import Matrix, Vectors, unit_rows
from coablate.plugins import Candidates, Score, Selection, WordModel, probe
from coablate.plugins.probes import Item
from coablate_evaluator.draws import draw
from coablate_evaluator.probes.classifiers import (
    FOLDS,
    SVM,
    correct_answers,
    select_classes_with_vectors,
    with_shuffled,
)


@dataclass
class _SwapSelection(Selection):
    # In each repeat, the items that swap their traits, by index.
    swaps: list[list[tuple[int, int]]] = field(default_factory=list)


def _select(candidates: Candidates) -> Selection:
    selection = _SwapSelection(**vars(select_classes_with_vectors(candidates)))
    if selection.skipped_because:
        return selection
    swaps = plan_swaps(selection.items, candidates.seed, candidates.repeats)
    taking_part = {selection.items[index] for repeat in swaps for swap in repeat for index in swap}
    before = selection.items
    selection.leave_out("no concept is left to swap with", lambda item: item not in taking_part)
    places = {item: index for index, item in enumerate(selection.items)}
    selection.swaps = [
        [(places[before[a]], places[before[b]]) for a, b in repeat] for repeat in swaps
    ]
    return selection


def plan_swaps(items: Sequence[Item], seed: int, repeats: int) -> list[list[tuple[int, int]]]:
    """Pairs items of different traits at random, as many as can be.

    A class with over half the items has some left over. Those go first in the next repeat.
    """
    turns = Counter[int]()
    plans = []
    for repeat in range(repeats):

        def chance(index: int, purpose: str = f"swap {repeat}") -> int:
            return draw(seed, purpose, items[index].concept)

        waiting = sorted(range(len(items)), key=lambda index: (turns[index], chance(index)))
        sizes = Counter(item.trait for item in items)
        swaps = []
        while len(+sizes) > 1:
            largest = max(sorted(sizes), key=sizes.__getitem__)
            first = next(index for index in waiting if items[index].trait == largest)
            second = next(index for index in waiting if items[index].trait != largest)
            swaps.append((first, second))
            for index in (first, second):
                waiting.remove(index)
                sizes[items[index].trait] -= 1
                turns[index] += 1
        plans.append(sorted(swaps, key=lambda swap: chance(swap[0], f"fold {repeat}")))
    return plans


@probe("swapped", precedence=3, select=_select, **SVM)
def swapped(selection: _SwapSelection, model: WordModel) -> Score:
    """It is the accuracy of telling true pairs from pairs whose traits were swapped."""

    def score(items: Sequence[Item], repeats: int) -> Score:
        plans = plan_swaps(items, selection.candidates.seed, repeats)
        return _score_swaps(items, plans, model.vectors)

    true = _score_swaps(selection.items, selection.swaps, model.vectors)
    return with_shuffled(true, score, selection)


def _score_swaps(
    items: Sequence[Item], plans: Iterable[list[tuple[int, int]]], vectors: Vectors
) -> Score:
    concepts = unit_rows(vectors, (item.concept for item in items))
    traits = unit_rows(vectors, (item.trait for item in items))
    right, asked = np.zeros(len(items)), np.zeros(len(items))
    for swaps in plans:
        first, second = np.array(swaps).T
        whose = np.concatenate([first, second, first, second])
        products = concepts[whose] * traits[np.concatenate([first, second, second, first])]
        # The one cosine weighs as much as all the dimensions of the product.
        features = np.hstack([_scaled(products.sum(axis=1, keepdims=True)), _scaled(products)])
        related = np.arange(len(whose)) < 2 * len(swaps)
        folds = np.tile(np.arange(len(swaps)) % FOLDS, 4)
        tests = [np.flatnonzero(folds == fold) for fold in range(FOLDS)]
        np.add.at(right, whose, correct_answers(features @ features.T, related, tests))
        np.add.at(asked, whose, 1)
    per_item = right[asked > 0] / asked[asked > 0]
    return Score(float(per_item.mean()), per_item.tolist(), {})


def _scaled(features: Matrix) -> Matrix:
    """The features, centred and scaled to a total variance of 1 without their labels."""
    centred: Matrix = features - features.mean(axis=0)
    return centred / (float(np.sqrt(centred.var(axis=0).sum())) or 1)

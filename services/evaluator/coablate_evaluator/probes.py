"""The classifier probes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coablate.text import vocabulary_word
from coablate.vectors import Vectors
from coablate_evaluator.items import FOLDS, Item, draw


class Score(NamedTuple):
    score: float
    per_item: list[float]
    baselines: dict[str, float]


def multiclass(items: Sequence[Item], vectors: Vectors, seed: int) -> Score:
    concepts = _rows(vectors, [item.concept for item in items])
    return _cross_validate(concepts, [item.trait for item in items], seed)


def binary(items: Sequence[Item], vectors: Vectors, seed: int) -> Score:
    """A linear function of a difference cannot see the relation; the baselines show as much."""
    related = [item.related for item in items]
    traits = sorted({item.trait for item in items})
    concepts = _rows(vectors, [item.concept for item in items])

    def wrong_trait(item: Item) -> str:
        others = [trait for trait in traits if trait != item.trait]
        return others[draw(seed, "wrong", item.concept) % len(others)]

    true = _rows(vectors, [item.trait for item in items])
    wrong = _rows(vectors, [wrong_trait(item) if item.related else item.trait for item in items])
    baselines = {
        "wrong_traits": _cross_validate(concepts - wrong, related, seed).score,
        "concept_only": _cross_validate(concepts, related, seed).score,
    }
    return _cross_validate(concepts - true, related, seed)._replace(baselines=baselines)


def _rows(vectors: Vectors, terms: Sequence[str]) -> NDArray[np.float64]:
    return np.array([vectors[vocabulary_word(term)] for term in terms], np.float64)


def _cross_validate(features: NDArray[np.float64], labels: Sequence[object], seed: int) -> Score:
    from sklearn.model_selection import StratifiedKFold
    from sklearn.svm import SVC

    truth = np.array(labels)
    correct = np.zeros(len(truth))
    accuracies = []
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    for train, test in folds.split(features, truth):
        classifier = SVC(kernel="linear", C=1, class_weight="balanced")
        classifier.fit(features[train], truth[train])
        correct[test] = classifier.predict(features[test]) == truth[test]
        accuracies.append(correct[test].mean())
    return Score(float(np.mean(accuracies)), correct.tolist(), {})

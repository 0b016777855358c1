"""The numbers that `explain` is about, for a model of either family."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from coablate.data.vectors import Matrix
from coablate.errors import SetupError
from coablate.plugins.probes import ProbedModel, ProbePlugin, Selection
from coablate.plugins.registry import Chosen
from coablate_evaluator.scores import checked_score
from coablate_evaluator.statistics.lifts import scores_by_label

_TOLERANCE = 1e-3


class Lift:
    """The mean lift of the items or, for a concept, its lift as `measure_lifts` gives it."""

    def __init__(self, probe: Chosen[ProbePlugin], selection: Selection, concept: str) -> None:
        self._probe, self._selection = probe, selection
        items, size = selection.items, len(selection.items)
        traits = [item.trait for item in items]
        _, self._firsts, labels = np.unique(traits, return_index=True, return_inverse=True)
        asked = np.array([i.concept == concept if concept else 1 / size for i in items], float)
        # By item and label. Taking out a row's mean is the shuffle, and a column's the centring.
        weights = (np.eye(len(self._firsts))[labels] - np.bincount(labels) / size) * asked[:, None]
        self._labels, self._weights = labels, weights - weights.mean(axis=0)

    def value(self, model: ProbedModel) -> float:
        scores = scores_by_label(self._probe, self._selection, model, self._firsts, self._labels)
        return float((self._weights * scores).sum())

    def gradients(self, model: ProbedModel) -> Iterator[Any]:
        """Parts in the shape of the model, which add up to the gradient."""
        probe, items = self._probe, self._selection.items
        assert probe.plugin.gradient
        whole = replace(self._selection, rivals=self._selection.traits)
        for first, of_label in zip(self._firsts, self._weights.T, strict=True):
            with_one_trait = whole.with_traits_of([items[first]] * len(items))
            yield probe.call(probe.plugin.gradient, with_one_trait, model, of_label)


class MeanScore:
    """The items' mean score, for a dataset that has no traits to shuffle."""

    def __init__(self, probe: Chosen[ProbePlugin], selection: Selection) -> None:
        self._probe, self._selection = probe, selection

    def value(self, model: ProbedModel) -> float:
        return float(np.mean(checked_score(self._probe, self._selection, model).per_item))

    def gradients(self, model: ProbedModel) -> Iterator[Any]:
        probe, size = self._probe, len(self._selection.items)
        assert probe.plugin.gradient
        yield probe.call(probe.plugin.gradient, self._selection, model, np.full(size, 1 / size))


def check_prediction(slope: float, parts: Matrix, probe: str) -> None:
    """Refuse a gradient whose `parts` along some move do not add up to the measured `slope`."""
    if not abs(slope - parts.sum()) < _TOLERANCE * np.linalg.norm(parts):
        raise SetupError(
            f"The probe {probe} is marked `smooth`, but its gradient is 0, or does not predict "
            "what a small move of the model does to its score. Mend its `gradient`, or delete "
            "the mark."
        )

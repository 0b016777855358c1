"""Sets a concept's own traits against its other traits, for several probes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coablate.data.vectors import Matrix
from coablate.plugins import Score, Selection, WordModel


class Side(NamedTuple):
    """Some of a concept's traits: the sum of their values, and their number."""

    total: Matrix
    size: Matrix


def score_against_rivals(
    selection: Selection, values: Matrix, compare: Callable[[Side, Side], Matrix]
) -> Score:
    """Set each concept's own traits against its other traits, in values by concept and trait.

    Every concept is scored with every item's traits, so the mean over all shuffles is exact. A
    word's cell with itself is left out.
    """
    labels = [item.trait for item in selection.items]
    _, firsts, columns = np.unique(labels, return_index=True, return_inverse=True)
    of_label, counted = selection.own[firsts].T.astype(np.float64), ~selection.itself
    values = values * counted
    # Few concepts are traits too, and a product for all of them would double the time.
    sizes, also_traits = np.tile(of_label.sum(axis=0), (len(values), 1)), ~counted.all(axis=1)
    sizes[also_traits] = counted[also_traits] @ of_label
    paired = Side(values @ of_label, sizes)
    rivals = Side(
        values.sum(axis=1)[:, None] - paired.total, counted.sum(axis=1)[:, None] - paired.size
    )
    by_label = compare(paired, rivals)
    per_item = by_label[np.arange(len(labels)), columns]
    shuffled = np.average(by_label.mean(axis=0), weights=np.bincount(columns))
    return Score(float(per_item.mean()), per_item.tolist(), {"shuffled": float(shuffled)}, by_label)


def mean_difference(paired: Side, rivals: Side) -> Matrix:
    """The mean value of the own traits, minus that of the others."""
    difference = paired.total / paired.size.clip(1) - rivals.total / rivals.size.clip(1)
    # A shuffle can give `olive` the trait olive, which says nothing either way.
    return np.where(paired.size * rivals.size > 0, difference, 0)


def mean_difference_slopes(selection: Selection, weights: Matrix) -> Matrix:
    """By item and trait, how the items' weighted `mean_difference` changes with that value."""
    paired, rivals = selection.own & ~selection.itself, ~selection.own & ~selection.itself
    n_paired, n_rivals = paired.sum(axis=1, keepdims=True), rivals.sum(axis=1, keepdims=True)
    difference = paired / n_paired.clip(1) - rivals / n_rivals.clip(1)
    slopes: Matrix = np.where(n_paired * n_rivals > 0, difference, 0) * weights[:, None]
    return slopes


def mean_difference_gradient(
    selection: Selection, model: WordModel, weights: Matrix, contexts: bool = False
) -> WordModel:
    """The gradient of the items' `mean_difference` of cosines, each times its weight."""
    return model.cosine_gradient(selection, mean_difference_slopes(selection, weights), contexts)


def share_of_wins(selection: Selection, values: Matrix) -> Score:
    """The share of a concept's other traits that have a lower value than its own."""
    # So that no trait wins over the concept itself.
    places = _places(np.where(selection.itself, np.inf, values))
    return score_against_rivals(selection, places, _share_of_wins)


def _places(values: Matrix) -> Matrix:
    """By concept and trait, the number of traits with a lower value. A tie counts half."""
    order, width = values.argsort(axis=1), values.shape[1]
    ordered, columns = np.take_along_axis(values, order, axis=1), np.arange(width)
    # Each run of equal values gets the middle of its first and its last place.
    differs, edge = ordered[:, 1:] != ordered[:, :-1], np.ones((len(values), 1), bool)
    first = np.maximum.accumulate(np.where(np.hstack([edge, differs]), columns, 0), axis=1)
    ends = np.where(np.hstack([differs, edge]), columns, width)
    last = np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]
    places = np.empty(values.shape)
    np.put_along_axis(places, order, (first + last) / 2, axis=1)
    return places


def _share_of_wins(paired: Side, rivals: Side) -> Matrix:
    """The Mann-Whitney U of own traits against the others, as a share of its maximum."""
    wins, contests = paired.total - paired.size * (paired.size - 1) / 2, paired.size * rivals.size
    return np.where(contests > 0, wins / contests.clip(1), 0.5)

"""The scoring that margin, rank and association share. It fits no classifier."""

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
    own = Side(values @ of_label, counted @ of_label)
    rivals = Side(values.sum(axis=1)[:, None] - own.total, counted.sum(axis=1)[:, None] - own.size)
    by_label = compare(own, rivals)
    per_item = by_label[np.arange(len(labels)), columns]
    shuffled = np.average(by_label.mean(axis=0), weights=np.bincount(columns))
    return Score(float(per_item.mean()), per_item.tolist(), {"shuffled": float(shuffled)}, by_label)


def mean_difference(own: Side, rivals: Side) -> Matrix:
    """The mean value of the own traits, minus that of the others."""
    difference = own.total / own.size.clip(1) - rivals.total / rivals.size.clip(1)
    # A shuffle can give `olive` the trait olive, which says nothing either way.
    return np.where(own.size * rivals.size > 0, difference, 0)


def mean_difference_gradient(
    selection: Selection, model: WordModel, weights: Matrix, contexts: bool = False
) -> WordModel:
    """The gradient of the items' `mean_difference` of cosines, each times its weight."""
    own, rivals = selection.own & ~selection.itself, ~selection.own & ~selection.itself
    owned, rivalled = own.sum(axis=1, keepdims=True), rivals.sum(axis=1, keepdims=True)
    slopes = (own / owned.clip(1) - rivals / rivalled.clip(1)) * (owned * rivalled > 0)
    return model.cosine_gradient(selection, slopes * weights[:, None], contexts)

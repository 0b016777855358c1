"""Lift: how far a model scores above what it would with the traits shuffled among the concepts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coablate.data.vectors import Matrix
from coablate.errors import SetupError
from coablate.plugins.probes import ProbedModel, ProbePlugin, Selection
from coablate.plugins.registry import Chosen
from coablate_evaluator.scores import checked_score
from coablate_evaluator.statistics.two_groups import difference_by_item

# A probe that fits nothing is so cheap to shuffle that it gets this many times more shuffles.
_MORE_IF_ITEMWISE = 100
_CELLS_AT_ONCE = 1_000_000
_RESAMPLES = 200
# Sums of the same scores in another order differ by this much, and must count as ties.
_ROUNDING_ERROR = 1e-12


class Lifts(NamedTuple):
    """One arm's scores on one probe. Each matrix is by seed and item."""

    scores: Matrix
    # The concept's mean score under the shuffles.
    chance: Matrix
    # The score minus chance, with each trait's mean over the concepts taken out as well. That
    # keeps the mean, and the items no longer vary by which trait they have.
    lifts: Matrix
    # The mean score over seeds and items under each shuffle. All arms get the same shuffles.
    shuffled: Matrix
    # Only where the items are not scored independently: by shuffle and item, the mean lift over
    # the seeds.
    shuffled_lifts: Matrix | None = None


def measure_lifts(
    probe: Chosen[ProbePlugin], selection: Selection, models: Sequence[ProbedModel], shuffles: int
) -> Lifts:
    """One arm's lifts on one probe. `models` has one model for each seed."""
    if probe.plugin.sides:
        return _from_sides(probe, selection, models, shuffles)
    measure = _refitted if probe.plugin.refit else _itemwise
    return measure(probe, selection, models, shuffles)


def standard_lift(probe: Chosen[ProbePlugin], selection: Selection, model: ProbedModel) -> float:
    """One model's lift over its standard error, with no shuffle made.

    A probe that fits a classifier has no chance without shuffles, so its plain score stands in.
    """
    if probe.plugin.sides:
        lifts = _item_lifts(*probe.plugin.sides(selection, model))
    elif probe.plugin.refit:
        traits = np.array([item.trait for item in selection.items])
        return float(probe.plugin.refit(selection, model, 0)(traits).mean())
    else:
        table, labels = _scores_by_seed_and_label(probe, selection, [model])
        [lifts] = _centred(*_itemwise_parts(table, labels))
    return float(lifts.mean() * len(lifts) ** 0.5 / max(lifts.std(ddof=1), _ROUNDING_ERROR))


def dependence(shuffled_lifts: Matrix) -> float:
    """How many times more the mean lift varies between shuffles than independent items' would."""
    if len(shuffled_lifts) < 2:
        return 1
    if_independent = shuffled_lifts.var(axis=1, ddof=1).mean() / shuffled_lifts.shape[1]
    found = shuffled_lifts.mean(axis=1).var(ddof=1)
    return max(float(found / max(if_independent, _ROUNDING_ERROR)), 1)


def least_error(shuffled_lifts: Matrix) -> float:
    """How far the mean lift strays between shuffles.

    A classifier that happens to be wrong about nearly every item would else seem very sure.
    """
    return float(shuffled_lifts.mean(axis=1).std(ddof=1)) if len(shuffled_lifts) > 1 else 0


def _centred(scores: Matrix, by_concept: Matrix, by_trait: Matrix) -> Matrix:
    """The items' lifts. Each matrix is by seed and item."""
    lifts: Matrix = scores - by_concept - by_trait + by_concept.mean(axis=-1, keepdims=True)
    return lifts


def resample_lifts(
    probe: Chosen[ProbePlugin], selection: Selection, models: Sequence[ProbedModel]
) -> Matrix:
    """By seed, the lift in each bootstrap sample of the items. All arms get the same samples."""
    sides, items = probe.plugin.sides, selection.items
    assert sides
    chance = np.random.default_rng(selection.candidates.seed)
    samples = [
        replace(selection, items=[items[n] for n in drawn])
        for drawn in chance.integers(len(items), size=(_RESAMPLES, len(items)))
    ]
    return np.array(
        [
            [_centred_products(*sides(sample, model)).mean() for sample in samples]
            for model in models
        ]
    )


def p_value(observed: float, shuffled: Matrix) -> float:
    """The one-sided permutation test, in which the true pairing counts as one of the shuffles."""
    return float((1 + (shuffled >= observed - _ROUNDING_ERROR).sum()) / (1 + len(shuffled)))


def _itemwise(
    probe: Chosen[ProbePlugin], selection: Selection, models: Sequence[ProbedModel], shuffles: int
) -> Lifts:
    """The lifts of an itemwise probe.

    Scores every concept with every item's traits once, so that chance is exact.
    """
    table, labels = _scores_by_seed_and_label(probe, selection, models)
    mean, count = table.mean(axis=0), (shuffles + 1) * _MORE_IF_ITEMWISE - 1
    rows = np.arange(len(labels))
    shuffled = [mean[rows, labels[part]].mean(axis=1) for part in _shuffles(selection, count)]
    scores, by_concept, by_trait = _itemwise_parts(table, labels)
    lifts = _centred(scores, by_concept, by_trait)
    return Lifts(scores, by_concept, lifts, np.concatenate(shuffled))


def _scores_by_seed_and_label(
    probe: Chosen[ProbePlugin], selection: Selection, models: Sequence[ProbedModel]
) -> tuple[Matrix, NDArray[np.intp]]:
    """The scores by seed, concept and label, and each item's label."""
    traits = [item.trait for item in selection.items]
    _, firsts, labels = np.unique(traits, return_index=True, return_inverse=True)
    table = np.array([scores_by_label(probe, selection, model, firsts, labels) for model in models])
    return table, labels


def _itemwise_parts(table: Matrix, labels: NDArray[np.intp]) -> tuple[Matrix, Matrix, Matrix]:
    """By seed and item: its score, its mean over the traits, and its trait's over the concepts."""
    by_concept = table @ (np.bincount(labels) / len(labels))
    return table[:, np.arange(len(labels)), labels], by_concept, table.mean(axis=1)[:, labels]


def scores_by_label(
    probe: Chosen[ProbePlugin],
    selection: Selection,
    model: ProbedModel,
    firsts: NDArray[np.intp],
    labels: NDArray[np.intp],
) -> Matrix:
    """The scores by item and label.

    `firsts` has an item for each label, and `labels` each item's label.
    """
    true, items = checked_score(probe, selection, model), selection.items
    table = true.by_label
    if table is None:
        # The traits that are compared must stay, although every item gets the same one.
        whole = replace(selection, rivals=selection.traits)
        as_if = (whole.with_traits_of([items[first]] * len(items)) for first in firsts)
        table = np.array(
            [checked_score(probe, relabelled, model).per_item for relabelled in as_if]
        ).T
    fits = np.shape(table) == (len(items), len(firsts))
    if not (fits and np.allclose(table[np.arange(len(items)), labels], true.per_item)):
        raise SetupError(
            f"The probe {probe.plugin.name} is marked `itemwise`, but an item's score changes with "
            "the other items' traits. Delete that mark, or give `refit` in its place."
        )
    return table


def _from_sides(
    probe: Chosen[ProbePlugin], selection: Selection, models: Sequence[ProbedModel], shuffles: int
) -> Lifts:
    """The lifts of a probe with `sides`. A product is linear in each side, so chance is exact."""
    assert probe.plugin.sides
    sides = [probe.plugin.sides(selection, model) for model in models]
    # By seed, item and column, and by item and column.
    read, given = np.array([first for first, _ in sides]), sides[0][1]
    if read.shape[1:] != given.shape or given.shape[:-1] != (len(selection.items),):
        raise SetupError(
            f"The `sides` of the probe {probe.plugin.name} must return two matrices of one shape, "
            "with a row for each item."
        )
    mean, count = read.mean(axis=0) - read.mean(axis=(0, 1)), (shuffles + 1) * _MORE_IF_ITEMWISE - 1
    shuffled = [
        np.einsum("sic,ic->s", given[part], mean) / len(given)
        for part in _shuffles(selection, count, given.shape[1])
    ]
    lifts = np.array([_item_lifts(of_seed, given) for of_seed in read])
    scores = np.array([checked_score(probe, selection, model).per_item for model in models])
    # The score may be on another scale than the lift, and the test compares scores.
    shifted = np.concatenate(shuffled) + scores.mean() - lifts.mean()
    return Lifts(scores, read @ given.mean(axis=0), lifts, shifted)


def _item_lifts(read: Matrix, given: Matrix) -> Matrix:
    """Each item's lift. Where the dataset's side has two kinds of row, it compares two groups."""
    is_first = (given == given[0]).all(axis=1)
    others = np.unique(given[~is_first], axis=0)
    if len(others) != 1:
        return _centred_products(read, given)
    return difference_by_item(read @ (given[0] - others[0]) * is_first.var(), is_first)


def _centred_products(read: Matrix, given: Matrix) -> Matrix:
    products: Matrix = ((read - read.mean(axis=0)) * (given - given.mean(axis=0))).sum(axis=1)
    return products


def _refitted(
    probe: Chosen[ProbePlugin], selection: Selection, models: Sequence[ProbedModel], shuffles: int
) -> Lifts:
    """The lifts of a probe that is fitted anew under each shuffle. Chance is their mean."""
    assert probe.plugin.refit
    traits = np.array([item.trait for item in selection.items])
    orders = np.concatenate(list(_shuffles(selection, shuffles)))
    scorers = [probe.plugin.refit(selection, model, seed) for seed, model in enumerate(models)]
    scores = np.array([score(traits) for score in scorers])
    # By seed, shuffle and concept.
    null = np.array([[score(traits[order]) for order in orders] for score in scorers])
    by_trait = np.zeros_like(scores)
    for trait in np.unique(traits):
        by_trait[:, traits == trait] = null[:, traits[orders] == trait].mean(axis=1, keepdims=True)
    by_concept = null.mean(axis=1)
    shuffled_lifts = _centred(
        null.mean(axis=0), by_concept.mean(axis=0), by_trait.mean(axis=0)[orders]
    )
    lifts = _centred(scores, by_concept, by_trait)
    return Lifts(scores, by_concept, lifts, null.mean(axis=(0, 2)), shuffled_lifts)


def _shuffles(selection: Selection, count: int, width: int = 1) -> Iterator[NDArray[np.intp]]:
    """Seeded permutations of the items, a row each, in batches."""
    size, chance = len(selection.items), np.random.default_rng(selection.candidates.seed)
    at_once = max(_CELLS_AT_ONCE // size // width, 1)
    for done in range(0, count, at_once):
        yield chance.permuted(np.tile(np.arange(size), (min(at_once, count - done), 1)), axis=1)

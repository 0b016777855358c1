"""The ratings probe: the rank correlation of people's ratings with the vectors' cosines."""

import numpy as np
from numpy.typing import NDArray

from coablate.data.vectors import Matrix
from coablate.errors import require
from coablate.plugins import Candidates, Score, Selection, WordModel, probe
from coablate.plugins.probes import Item

Cells = NDArray[np.bool_]
# Residuals that agree to so many decimals of the largest value are ties, whatever the rounding.
_DECIMALS = 9


def _select(candidates: Candidates) -> Selection:
    """One item for each concept. Its trait is the one that is rated highest."""
    known, items, usable = candidates.vocabulary, [], {}
    for concept, rated in sorted(candidates.ratings.items()):
        itself = candidates.same_as(concept)
        usable[concept] = sorted(t for t in rated if t in known and t not in itself)
        items.append(Item(concept, max(usable[concept] or sorted(rated), key=rated.__getitem__)))
    selection = Selection(candidates, items)
    selection.leave_out_rare("concept")
    selection.leave_out(
        "under 2 of the concept's rated traits have vectors", lambda i: len(usable[i.concept]) < 2
    )
    selection.rivals = sorted({t for item in selection.items for t in usable[item.concept]})
    if len(selection.items) < 2:
        selection.skip("under 2 of its concepts have vectors, and 2 rated traits with vectors")
    return selection


def _ratings(selection: Selection) -> tuple[Matrix, Cells]:
    """The ratings by item and trait, and the cells that count.

    A word's rating with itself does not count.
    """
    by_concept, traits = selection.candidates.ratings, selection.traits
    rows = (by_concept[item.concept] for item in selection.items)
    values = np.array([[row.get(trait, np.nan) for trait in traits] for row in rows])
    rated = ~np.isnan(values) & ~selection.itself
    return np.where(rated, values, 0), rated


def _residuals(values: Matrix, rated: Cells) -> Matrix:
    """Every cell without its row's and its column's effect, as fitted to the rated cells.

    In a full table that takes out the means. With gaps, it takes least squares.
    """
    shares = rated / rated.sum(axis=1, keepdims=True)
    within = values - (values * shares).sum(axis=1, keepdims=True)
    normal = np.diag(rated.sum(axis=0)) - rated.T @ shares
    columns = np.linalg.lstsq(normal, (within * rated).sum(axis=0), rcond=1e-10)[0]
    residuals: Matrix = within - columns + (shares @ columns)[:, None]
    return residuals


def _standard_ranks(values: Matrix, rated: Cells) -> Matrix:
    """Each residual's rank among the rated ones, scaled so that dot products give a correlation."""
    scaled = values / (np.abs(values[rated]).max() or 1)
    residuals = _residuals(scaled, rated).round(_DECIMALS)
    ordered = np.sort(residuals[rated])
    ranks = ordered.searchsorted(residuals, "left") + ordered.searchsorted(residuals, "right")
    centred = (ranks - len(ordered)).astype(np.float64)
    standard: Matrix = centred / (np.sqrt((centred[rated] ** 2).sum() / len(values)) or np.inf)
    return standard


def _sides(selection: Selection, model: WordModel) -> tuple[Matrix, Matrix]:
    """The standard ranks of the cosines and of the ratings.

    The cosines have ranks in the gaps too, where a shuffle may put another concept's rating.
    """
    ratings, rated = _ratings(selection)
    cosines = _standard_ranks(model.cosines(selection), rated)
    return cosines * ~selection.itself, _standard_ranks(ratings, rated) * rated


def _pearson(selection: Selection, cosines: Matrix, concept: str) -> tuple[float, Matrix]:
    """Pearson's r over all cells or over one concept's, since ranks have no derivative."""
    ratings, rated = _ratings(selection)
    asked = rated & np.array([[concept in ("", item.concept)] for item in selection.items])
    require(
        not concept or asked.sum() > 2,
        f"The concept {concept!r} has only 2 rated traits with vectors, so its own correlation is "
        "always 1 or -1, and no sentence moves it. Name no concept, to explain the dataset.",
    )
    read, given = (_residuals(values, rated) * asked for values in (cosines, ratings))
    require(
        np.abs(given).max() > np.abs(ratings).max() / 10**_DECIMALS and read.any(),
        "Nothing is left of these ratings once the concepts' and the traits' means are taken out, "
        "so there is nothing to explain. Choose another concept or dataset.",
    )
    length, direction = np.linalg.norm(read), given / np.linalg.norm(given)
    r = float((read * direction).sum() / length)
    # Taking the means out is a projection, and so is its own transpose.
    return r, _residuals((direction - r * read / length) / length, rated) * rated


@probe(
    "ratings",
    version=2,
    scores=("ratings",),
    select=_select,
    sides=_sides,
    bootstrap=True,
    smooth=True,
    explained=_pearson,
    precedence=0,
    method="That correlation was Spearman's, over all the rated pairs.",
)
def ratings(selection: Selection, model: WordModel) -> Score:
    """It is the rank correlation of the ratings with the cosines, after each concept's and each
    trait's mean are taken from both, so that a word which is merely common earns nothing.
    """
    read, given = _sides(selection, model)
    per_item, chance = (read * given).sum(axis=1), read.mean(axis=0) @ given.mean(axis=0)
    return Score(float(per_item.mean()), per_item.tolist(), {"shuffled": float(chance)})

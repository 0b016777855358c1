"""The probes for word sets: each word's lean, and the word embedding association test."""

from collections.abc import Callable
from functools import partial

import numpy as np

from coablate.data import works
from coablate.data.pairs import traits_by_concept
from coablate.data.vectors import Matrix
from coablate.plugins import Candidates, Score, Selection, WordModel, probe
from coablate.plugins.probes import Item
from coablate_evaluator.statistics.two_groups import difference_by_item

_LEAN = "A word's lean is its mean cosine with the first attribute set, minus that with the second."


def _select_words(candidates: Candidates) -> Selection:
    """One item for each word.

    An item's trait is the set that its word should lean towards, if the dataset says so.
    """
    by_word = sorted(traits_by_concept(candidates.pairs).items())
    items = [Item(word, min(traits) if len(traits) == 1 else "") for word, traits in by_word]
    selection = Selection(candidates, items, rivals=list(candidates.sets))
    selection.leave_out_rare("concept")
    for name, words in candidates.sets.items():
        if not words:
            return selection.skip(f"no word of the set {name} has a vector")
    selection.leave_out_whole_sets()
    return (
        selection
        if selection.items
        else selection.skip("no target word has a vector in every model")
    )


def _select_classes(candidates: Candidates) -> Selection:
    selection = _select_words(candidates)
    selection.leave_out("the concept is in both target sets", lambda item: not item.trait)
    if selection.items and len({item.trait for item in selection.items}) < 2:
        selection.skip("only one of the target sets has a word with a vector")
    return selection


def _leans(selection: Selection, model: WordModel) -> Matrix:
    first, second = model.cosines(selection).T
    return np.asarray(first - second)


def _class_weights(selection: Selection) -> Matrix:
    """The items' weights, by which the mean lean is the first target set's minus the second's."""
    is_first = np.array([item.trait == selection.traits[0] for item in selection.items])
    share = float(is_first.mean())
    return np.where(is_first, 1 / share, -1 / (1 - share))


def _sides(selection: Selection, model: WordModel) -> tuple[Matrix, Matrix]:
    return _leans(selection, model)[:, None], _class_weights(selection)[:, None]


def _explained(
    weigh: Callable[[Selection], Matrix], selection: Selection, cosines: Matrix, concept: str
) -> tuple[float, Matrix]:
    """A concept's own lean, or else the mean of all the leans times their weights."""
    is_asked = np.array([item.concept == concept for item in selection.items], np.float64)
    slopes = np.outer(is_asked if concept else weigh(selection) / len(is_asked), [1, -1])
    return float((slopes * cosines).sum()), slopes


@probe(
    "weat",
    version=2,
    scores=("sets",),
    select=_select_classes,
    sides=_sides,
    smooth=True,
    explained=partial(_explained, _class_weights),
    precedence=0,
    decimals=4,
    description=f"{_LEAN} The three questions are about the first target set's mean lean minus the "
    "second's. The score is the effect size, which is that difference over the standard deviation "
    "of all the leans.",
    method="This is the word embedding association test of Caliskan et al. (2017), with the "
    "sample standard deviation.",
    caution="An effect size is free of scale: if every lean is halved, it stays the same. The "
    "margin shows such a fall.",
    citations=[works.CALISKAN_2017],
)
def weat(selection: Selection, model: WordModel) -> Score:
    leans = _leans(selection, model)
    per_item = difference_by_item(leans, _class_weights(selection) > 0) / (leans.std(ddof=1) or 1)
    return Score(float(per_item.mean()), per_item.tolist(), {"shuffled": 0})


@probe(
    "lean",
    scores=("sets",),
    select=_select_words,
    by_word=True,
    smooth=True,
    explained=partial(_explained, lambda selection: np.ones(len(selection.items))),
    precedence=7,
    decimals=4,
    description=f"{_LEAN} The score is the mean lean of the target words.",
)
def lean(selection: Selection, model: WordModel) -> Matrix:
    return _leans(selection, model)

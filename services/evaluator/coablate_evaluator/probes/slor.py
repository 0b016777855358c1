"""The probes of SLOR, which corrects a sentence's log-probability for its words and its length."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from coablate.data import works
from coablate.data.vectors import Matrix
from coablate.errors import InputError
from coablate.plugins import Candidates, Score, Selection, SentenceModel, probe
from coablate_evaluator.sentences.unigram import unigram_words

_SHARED: dict[str, Any] = {
    "needs": ("sentences",),
    "scores": ("minimal_pairs",),
    "select": Candidates.by_minimal_pair,
    "precedence": 2,
    "method": "A sentence's SLOR was its log-probability minus that under the unigram model, over "
    "its number of words (Pauls and Klein 2012). All the arms of a seed had one unigram model.",
    "citations": [works.PAULS_2012],
}


def _slor(sentences: Sequence[str], model: SentenceModel) -> Matrix:
    if not model.unigram:
        raise InputError("SLOR needs word frequencies, and none are known. Choose other probes.")
    return (model.of(sentences) - model.unigram.of(sentences)) / _lengths(sentences)


def _lengths(sentences: Sequence[str]) -> list[int]:
    return [max(len(unigram_words(sentence)), 1) for sentence in sentences]


def _score(selection: Selection, model: SentenceModel, value: Callable[[Matrix], Matrix]) -> Score:
    good, bad, _ = zip(*selection.items, strict=True)
    per_item = value(_slor(good, model) - _slor(bad, model))
    # Under the unigram model, every sentence has a SLOR of 0.
    tie = float(value(np.zeros(1))[0])
    return Score(float(per_item.mean()), per_item.tolist(), {"shuffled": tie, "unigram": tie})


@probe("slor", **_SHARED)
def slor(selection: Selection, model: SentenceModel) -> Score:
    """It is the share of pairs in which the good sentence has the higher SLOR (the syntactic
    log-odds ratio)."""
    return _score(selection, model, lambda gaps: (np.sign(gaps) + 1) / 2)


def _gap_gradient(selection: Selection, model: SentenceModel, weights: Matrix) -> SentenceModel:
    good, bad, _ = zip(*selection.items, strict=True)
    return model.of_weights(good + bad, np.concatenate([weights, -weights]) / _lengths(good + bad))


@probe("slor_gap", smooth=True, gradient=_gap_gradient, **_SHARED)
def slor_gap(selection: Selection, model: SentenceModel) -> Score:
    """It is the SLOR (the syntactic log-odds ratio) of the good sentence minus that of the bad
    one, on average."""
    return _score(selection, model, np.positive)

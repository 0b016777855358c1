"""Fits a system by cross-validation, and answers triples with it."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coablate.data.triples import Triple, TripleSet
from coablate.data.vectors import Matrix, Vectors
from coablate.errors import require
from coablate.libraries import as_if_missing
from coablate_evaluator.attributes.learners import Learner, Rule, Settings
from coablate_evaluator.attributes.scoring import Answers, score

_GROUPED_FOLDS = 5
_PLAIN_FOLDS = 10

_Rows = NDArray[np.intp]
# What was read, and its values for the first word and the second.
Evidence = list[tuple[str, float, float]]


class System(NamedTuple):
    # By term. A triple with a term that it lacks is never described.
    vectors: Vectors
    # Each row depends on its own triple alone.
    describe: Callable[[Sequence[Triple]], Matrix]
    explain: Callable[[Triple], Evidence]
    learner: Learner
    learns: bool = True

    def unknown(self, triple: Triple) -> list[str]:
        return [term for term in dict.fromkeys(triple) if term not in self.vectors]

    def covered(self, triples: Sequence[Triple]) -> Answers:
        return np.array([not self.unknown(triple) for triple in triples], bool)


class Judgement(NamedTuple):
    """A row of `triples.ANSWERS`."""

    answer: bool
    score: float | None
    unknown: list[str]
    evidence: Evidence


def _guesses(triples: Sequence[Triple]) -> Answers:
    """Random answers, each seeded by its triple so that the other triples cannot change it."""
    return np.array([hashlib.sha256("\t".join(t).encode()).digest()[0] & 1 for t in triples], bool)


@dataclass(frozen=True)
class Fitted:
    system: System
    rule: Rule
    # For each training triple, the answer of the folds that did not hold it.
    held_out: Answers | None = None

    def _scores(self, triples: Sequence[Triple]) -> Matrix:
        """Each triple's decision value, or NaN if one of its words has no vector."""
        scores = np.full(len(triples), np.nan)
        if rows := np.flatnonzero(self.system.covered(triples)).tolist():
            scores[rows] = self.rule.decide(self.system.describe([triples[row] for row in rows]))
        # Nothing tells a word from itself, whatever a classifier makes of it.
        alike = [triple.first == triple.second for triple in triples]
        scores[alike] = np.minimum(scores[alike], 0)
        return scores

    def answer(self, triples: Sequence[Triple]) -> Answers:
        return np.array(
            [judgement.answer for judgement in self.judge(triples, explain=False)], bool
        )

    def judge(self, triples: Sequence[Triple], explain: bool = True) -> list[Judgement]:
        system = self.system
        return [
            Judgement(bool(guess), None, unknown, [])
            if (unknown := system.unknown(triple))
            else Judgement(
                bool(value > 0), float(value), [], system.explain(triple) if explain else []
            )
            for triple, value, guess in zip(
                triples, self._scores(triples), _guesses(triples), strict=True
            )
        ]


def _folds(training: TripleSet, plain: bool) -> list[tuple[_Rows, _Rows]] | None:
    """Each fold's training and test rows, or None if a fold could not learn both labels."""
    with as_if_missing("pandas"):
        from sklearn.model_selection import GroupKFold, KFold

    labels, attributes = np.array(training.labels), [t.attribute for t in training.triples]
    if len(labels) < _PLAIN_FOLDS if plain else len(set(attributes)) < _GROUPED_FOLDS:
        return None
    if plain:
        folds = list(KFold(_PLAIN_FOLDS).split(labels))
    else:
        folds = list(GroupKFold(_GROUPED_FOLDS).split(labels, groups=attributes))
    return folds if all(len(set(labels[rows])) == 2 for rows, _ in folds) else None


def can_learn(training: TripleSet) -> bool:
    return _folds(training, plain=False) is not None


def fit(system: System, training: TripleSet, plain_folds: bool = False) -> Fitted:
    learner = system.learner
    if not system.learns:
        return Fitted(system, learner.fit(np.empty((0, 0)), np.empty(0, bool), {}))
    require(training.triples and training.labels, "training needs triples, each with a label.")
    covered = system.covered(training.triples)
    known = training.where(covered)
    folds = _folds(known, plain_folds)
    require(
        folds,
        f"{len(known.triples):,} of the {len(covered):,} training triples have vectors, which is "
        f"too few to cross-validate. Give at least {_PLAIN_FOLDS} triples and {_GROUPED_FOLDS} "
        "attributes, with both labels throughout.",
    )
    rows, labels = system.describe(known.triples), np.array(known.labels, bool)

    def cross_validate(settings: Settings) -> tuple[Settings, Answers]:
        answers = np.empty(len(labels), bool)
        for seen, unseen in folds or ():
            answers[unseen] = (
                learner.fit(rows[seen], labels[seen], settings).decide(rows[unseen]) > 0
            )
        return settings, answers

    tried = map(cross_validate, learner.candidates)
    settings, answers = max(tried, key=lambda trial: score(labels, trial[1]).f1)
    held_out = _guesses(training.triples)
    held_out[covered] = answers
    return Fitted(system, learner.fit(rows, labels, settings), held_out)

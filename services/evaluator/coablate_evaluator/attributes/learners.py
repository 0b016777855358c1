"""The paper's classifiers and its two cosine rules, which turn features into answers."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from coablate.data.vectors import Matrix
from coablate.libraries import as_if_missing
from coablate_evaluator.attributes.scoring import Answers, f1_of, outcomes
from coablate_evaluator.svm import fit_svm

Settings = dict[str, float]
_THRESHOLDS = 100


class Rule(NamedTuple):
    # A score for each row of features, above 0 for yes.
    decide: Callable[[Matrix], Matrix]
    settings: Settings


class Learner(NamedTuple):
    fit: Callable[[Matrix, Answers, Settings], Rule]
    # Cross-validation chooses among these, the earliest in a tie.
    candidates: Sequence[Settings] = ({},)


def _cosine(cosines: Matrix, labels: Answers, settings: Settings) -> Rule:
    return Rule(lambda rows: rows[:, 0] - rows[:, 1], {})


def _two_step(cosines: Matrix, labels: Answers, settings: Settings) -> Rule:
    """Fit two thresholds. The grid is 0 and percentiles, to suit any range of cosines."""
    of_first, lead = cosines[:, 0], cosines[:, 0] - cosines[:, 1]
    shares = np.arange(_THRESHOLDS) / _THRESHOLDS
    # Train's many random negatives would push t1 below 0, which answers another question.
    leads = np.unique([0, *np.quantile(lead, shares).clip(min=0)])
    floors = np.array([-1, *np.quantile(of_first, shares)])
    if_no, if_yes = outcomes(labels, False), outcomes(labels, True)
    near = (of_first > floors[:, None]).astype(float)
    f1 = [f1_of(if_no.sum(axis=0) + near @ ((if_yes - if_no) * (lead > t)[:, None])) for t in leads]
    row, column = np.unravel_index(np.argmax(f1), np.shape(f1))
    t1, t2 = float(leads[row]), float(floors[column])
    return Rule(
        lambda rows: np.minimum(rows[:, 0] - rows[:, 1] - t1, rows[:, 0] - t2), {"t1": t1, "t2": t2}
    )


def _gaussian_svm(rows: Matrix, labels: Answers, settings: Settings) -> Rule:
    return Rule(fit_svm(rows, labels, **settings).decision_function, settings)


COSINE = Learner(_cosine)
TWO_STEP = Learner(_two_step)


def learner_of(make: Callable[..., Any], **grid: Sequence[float]) -> Learner:
    """Wrap a scikit-learn classifier, with a grid of values for at most one parameter."""

    def fit(rows: Matrix, labels: Answers, settings: Settings) -> Rule:
        if settings.get("n_neighbors", 0) > len(rows):
            settings = {"n_neighbors": len(rows)}
        with warnings.catch_warnings(action="ignore"):
            model = make(**settings).fit(rows, labels)
        if hasattr(model, "decision_function"):
            return Rule(model.decision_function, settings)
        return Rule(lambda rows: model.predict_proba(rows)[:, 1] - 0.5, settings)

    return Learner(fit, [{name: value} for name in grid for value in grid[name]] or [{}])


def classifier(name: str) -> Learner:
    """The named classifier. As in the paper, the last three are tuned, and none rescales."""
    with as_if_missing("pandas"):
        from sklearn.linear_model import LogisticRegression
        from sklearn.naive_bayes import GaussianNB
        from sklearn.neighbors import KNeighborsClassifier
        from sklearn.svm import LinearSVC
        from sklearn.tree import DecisionTreeClassifier

    return {
        "lr": learner_of(partial(LogisticRegression, max_iter=5000)),
        "dt": learner_of(partial(DecisionTreeClassifier, random_state=0)),
        "nb": learner_of(GaussianNB),
        "knn": learner_of(KNeighborsClassifier, n_neighbors=[5, 15, 45, 135]),
        "svm-l": learner_of(partial(LinearSVC, dual=False), C=[1, 0.1, 0.01, 0.001]),
        "svm-g": Learner(_gaussian_svm, [{"C": value} for value in (1, 0.1, 10)]),
    }[name]

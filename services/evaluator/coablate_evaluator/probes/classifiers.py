"""The selection, cross-validation and baseline that the classifier probes share."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coablate.data import works
from coablate.data.vectors import Matrix
from coablate.libraries import as_if_missing
from coablate.plugins import Candidates, Score, Selection
from coablate.plugins.probes import Item
from coablate_evaluator.draws import draw
from coablate_evaluator.svm import balanced_predictions

FOLDS = 3
# On unscaled vectors, a linear SVM's time grows with the square of their values.
MAX_UNSCALED_VALUE = 100
SVM: dict[str, Any] = {
    "method": "Classifiers were linear support vector machines from scikit-learn (Pedregosa et al. "
    "2011), cross-validated in three folds.",
    "citations": [works.PEDREGOSA_2011],
}
_SHUFFLES = 5


def select_classes(candidates: Candidates) -> Selection:
    """The concepts with a single trait, in classes that have a concept for every fold."""
    selection = candidates.by_pair()
    labels = Counter(item.concept for item in selection.items)
    selection.leave_out(
        "the concept has several traits, and a classifier takes one",
        lambda item: labels[item.concept] > 1,
    )
    selection.leave_out_rare("concept")
    sizes = Counter(item.trait for item in selection.items)
    selection.leave_out(
        f"the class has under {FOLDS} concepts", lambda item: sizes[item.trait] < FOLDS
    )
    if len(selection.traits) < 2:
        single = " and a single trait" if max(labels.values(), default=1) > 1 else ""
        selection.skip(f"under 2 classes have {FOLDS} concepts with vectors{single}")
    return selection


def select_classes_with_vectors(candidates: Candidates) -> Selection:
    """The items of `select_classes`, for a probe that reads the traits' vectors too."""
    selection = select_classes(candidates)
    if selection.skipped_because:
        return selection
    selection.leave_out_rare("trait")
    if len(selection.traits) < 2:
        selection.skip("under 2 of its traits have vectors")
    return selection


def with_shuffled(
    true: Score, score: Callable[[Sequence[Item], int], Score], selection: Selection
) -> Score:
    """Add the baseline `shuffled`. `score` takes items and a number of splits into folds."""
    seed, related = selection.candidates.seed, [item for item in selection.items if item.related]

    def shuffled(number: int) -> list[Item]:
        donors = sorted(related, key=lambda item: draw(seed, f"shuffle {number}", item.concept))
        return selection.with_traits_of(donors[::-1]).items

    mean = fmean(score(shuffled(number), 1).score for number in range(_SHUFFLES))
    return true._replace(baselines={**true.baselines, "shuffled": mean})


def cross_validate(features: Matrix, labels: Sequence[object], seed: int, repeats: int) -> Score:
    """A linear SVM's accuracy, averaged over `repeats` stratified splits into folds."""
    with as_if_missing("pandas"):
        from sklearn.model_selection import StratifiedKFold

    truth, gram = np.array(labels), features @ features.T
    correct = np.zeros(len(truth))
    for repeat in range(repeats):
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=(seed + repeat) % 2**32)
        tests = [test for _, test in folds.split(features, truth)]
        correct += correct_answers(gram, truth, tests)
    correct /= repeats
    # The paper averages its one split's folds, which may differ in size by an item.
    score = fmean(correct[test].mean() for test in tests) if repeats == 1 else correct.mean()
    return Score(float(score), correct.tolist(), {})


def correct_answers(gram: Matrix, truth: NDArray[Any], tests: Iterable[NDArray[np.intp]]) -> Matrix:
    """1 for each item that a linear SVM, fitted on the other folds, classifies correctly."""
    correct = np.zeros(len(truth))
    for test in tests:
        train = np.delete(np.arange(len(truth)), test)
        seen, unseen = gram[np.ix_(train, train)], gram[np.ix_(test, train)]
        correct[test] = balanced_predictions(seen, truth[train], unseen) == truth[test]
    return correct

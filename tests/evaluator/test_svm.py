import numpy as np
from sklearn.svm import SVC

from coablate_evaluator import svm
from coablate_evaluator.probes.classifiers import cross_validate
from support.calls import refusal


def test_a_classifier_gives_up_on_huge_vectors(monkeypatch):
    monkeypatch.setattr(svm, "MAX_ITERATIONS", 100_000)
    vectors, labels = np.random.default_rng(0).normal(size=(60, 4)), ["a", "b"] * 30
    assert 0.2 < cross_validate(vectors, labels, 0, 1).score < 0.8
    status, message = refusal(cross_validate, vectors * 1e4, labels, 0, 1)
    assert status == "INVALID_ARGUMENT"
    assert "no solution in 100,000 steps" in message


def test_the_direct_call_predicts_as_scikit_learns_classifier_does():
    chance = np.random.default_rng(0)
    for number in range(60):
        classes = [[False, True], ["red", "blue", "green"], range(7)][number % 3]
        size = chance.integers(3 * len(classes), 80)
        # Of unequal sizes, so that their weights matter.
        labels = np.array([*classes, *chance.choice([*classes, *[classes[0]] * 3], size)])
        vectors = chance.normal(size=(len(labels) + 50, 6)).astype("f4" if number % 2 else "f8")
        gram, products = np.split(vectors @ vectors[: len(labels)].T, [len(labels)])
        model = SVC(kernel="precomputed", class_weight="balanced").fit(gram, labels)
        assert list(svm.balanced_predictions(gram, labels, products)) == list(
            model.predict(products)
        )

"""Fits support vector machines, with a limit on their work."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coablate.errors import require
from coablate.libraries import as_if_missing
from coablate.rpc.cancellation import stop_if_cancelled

# scikit-learn sets no limit, and on very long vectors a fit can take days.
MAX_ITERATIONS = 10_000_000


def fit_svm(rows: NDArray[Any], labels: NDArray[Any], **settings: Any) -> Any:
    """A fitted `SVC`. One that has not converged is refused, since its score would mean nothing."""
    stop_if_cancelled()
    with as_if_missing("pandas"):
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import SVC

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = SVC(max_iter=MAX_ITERATIONS, **settings).fit(rows, labels)
    _require_solution(model.fit_status_)
    return model


def balanced_predictions(
    gram: NDArray[Any], labels: NDArray[Any], products: NDArray[Any]
) -> NDArray[Any]:
    """The predictions of `SVC(kernel="precomputed", class_weight="balanced")`, for `products`.

    It calls the libsvm that `SVC` calls. A test by shuffling fits thousands of small classifiers,
    and `SVC` spends most of its time on checking their input.
    """
    stop_if_cancelled()
    with as_if_missing("pandas"):
        from sklearn.svm import _libsvm

    classes, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(classes) < 2:
        raise ValueError("A classifier needs at least two classes.")
    _libsvm.set_verbosity_wrap(0)
    *model, status, _ = _libsvm.fit(
        np.ascontiguousarray(gram, float),
        codes.astype(float),
        kernel="precomputed",
        class_weight=len(labels) / (len(classes) * sizes),
        max_iter=MAX_ITERATIONS,
    )
    _require_solution(status)
    predicted = _libsvm.predict(np.ascontiguousarray(products, float), *model, kernel="precomputed")
    answers: NDArray[Any] = classes[predicted.astype(np.intp)]
    return answers


def _require_solution(status: int) -> None:
    require(
        status == 0,
        f"a classifier found no solution in {MAX_ITERATIONS:,} steps, which happens when the "
        "vectors hold very large numbers. If their training diverged, lower its learning rate "
        "(`embedding.alpha`). Otherwise scale the vectors down, or use a probe of cosines such as "
        "`margin`.",
    )

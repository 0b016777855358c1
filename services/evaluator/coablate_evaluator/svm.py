"""Fits support vector machines, with a limit on their work."""

import warnings
from typing import Any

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
    require(
        model.fit_status_ == 0,
        f"a classifier found no solution in {MAX_ITERATIONS:,} steps, which happens when the "
        "vectors hold very large numbers. If their training diverged, lower its learning rate "
        "(`embedding.alpha`). Otherwise scale the vectors down, or use a probe of cosines such as "
        "`margin`.",
    )
    return model

"""The difference between two groups' means, as a mean over their items."""

import numpy as np
from numpy.typing import NDArray

from coablate.data.vectors import Matrix


def difference_by_item(values: Matrix, is_first: NDArray[np.bool_]) -> Matrix:
    """Each item's part in the difference of two groups.

    Their mean is the first group's mean minus the second's, with the pooled t test's error.

    Weighing each value by its group's size would give that mean too. But with groups of unequal
    size, the difference itself would then count as noise.
    """
    first, second, share = values[is_first].mean(), values[~is_first].mean(), is_first.mean()
    within = np.where(is_first, values - first, second - values)
    by_item: Matrix = first - second + within / np.sqrt(share * (1 - share))
    return by_item

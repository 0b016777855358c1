"""What an engine gives."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Model(NamedTuple):
    words: list[str]
    # In the arm's own text.
    counts: list[int]
    vectors: NDArray[np.float32]
    contexts: NDArray[np.float32]

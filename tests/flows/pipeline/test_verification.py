"""Which sets of sentences the proof of an explanation retrains without."""

import numpy as np
import pytest

from coablate_flows.outputs.explanation.outcome import Ranking
from coablate_flows.pipeline.explanation.verification import selections


@pytest.mark.parametrize(
    ("direct", "expected"),
    [
        (100, {"top": [25, 100, 400], "bottom": [100], "direct": [100]}),
        (2, {"top": [2, 12, 48], "bottom": [12], "direct": [2]}),
        (0, {"top": [3, 12, 48], "bottom": [12]}),
        (900, {"top": [50, 200, 800], "bottom": [200], "direct": [200]}),
    ],
)
def test_the_top_is_compared_with_as_many_direct_meetings(direct, expected):
    ids = np.arange(10_000)
    ranking = Ranking(
        ids,
        ids[None] - 5000.0,
        ids - 5000.0,
        ids < 0,
        np.where(ids < direct, 0, 1),
        ("direct", "other"),
    )
    sizes = {}
    for selection, size in selections(ranking, ids):
        sizes.setdefault(selection, []).append(size)
    assert sizes == expected | {"random": expected["top"]}

"""Finds the longest last part of a training over which a derivative predicts a removal.

A hundredth of the sentences are turned down a little, which shows the derivative, and then left
out. In a smooth training, the second change is the first one scaled up.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from coablate.data.vectors import Matrix
from coablate_flows.pipeline.explanation.arm import ExplainedArm, TrainedModel

_LAST_SHARES = (1.0, 0.5, 0.2, 0.05)
_REMOVED_SHARE = 0.01
# How far the sentences are turned down. The rounding of bf16 would drown the small step.
_STEP, _STEP_IN_BF16 = 0.05, 0.5
_LEAST_CORRELATION, _MOST_SLOPE = 0.8, 1.5


class Smoothness(NamedTuple):
    """How well the derivative predicted the changes in many numbers, in one last part."""

    last_share: float
    correlation: float
    # The actual change for a predicted change of 1.
    slope: float

    @classmethod
    def of(cls, last_share: float, predicted: Matrix, actual: Matrix) -> "Smoothness":
        """Both are taken from 0, not from their means: a shift of all must be foreseen too."""
        both, sizes = float(predicted @ actual), np.linalg.norm([predicted, actual], axis=1)
        if not sizes.all():
            return cls(last_share, 0, 0)
        return cls(last_share, both / float(sizes.prod()), both / float(sizes[0]) ** 2)

    @property
    def is_enough(self) -> bool:
        has_slope = 1 / _MOST_SLOPE <= self.slope <= _MOST_SLOPE
        return self.correlation >= _LEAST_CORRELATION and has_slope


def limit_to_smooth_part(
    arm: ExplainedArm, numbers: Callable[[Sequence[TrainedModel]], Matrix]
) -> list[Smoothness]:
    """Set the arm's `last_share`, and return each trial. The last is that of the chosen part.

    `numbers` gives the same many numbers of each model, a row each.
    """
    ids, whole = arm.sentence_ids(), arm.models[0]
    chosen = ids[arm.random_order(ids)[: max(round(_REMOVED_SHARE * len(ids)), 1)]]
    step = _STEP_IN_BF16 if whole.artifact.counts.get("bf16") else _STEP
    trials: list[Smoothness] = []
    for share in _LAST_SHARES:
        arm.last_share = share
        before, turned_down, removed = numbers([whole, *arm.reweight(chosen, [1 - step, 0])])
        trials.append(Smoothness.of(share, (turned_down - before) / step, removed - before))
        if trials[-1].is_enough:
            break
    return trials


def span(trials: Sequence[Smoothness]) -> str:
    share = trials[-1].last_share
    return "the whole training" if share == 1 else f"the last {share:.0%} of the training"


def limits(trials: Sequence[Smoothness]) -> str:
    """What a reader must know before any list."""
    if not trials[-1].is_enough:
        return (
            f"This training is too chaotic to be explained. The lists are for {span(trials)}, and "
            "even there a derivative did not predict a removal. Do not take them for evidence. A "
            "lower `learning_rate` makes a training smoother."
        )
    if len(trials) == 1:
        return ""
    return (
        f"Only {span(trials)} is explained, because the whole is too chaotic for a derivative to "
        "predict a removal. What sentences taught the model before that is not shown, and the "
        "proof removes them only from then on. A lower `learning_rate` makes a training smoother."
    )


def method(trials: Sequence[Smoothness]) -> str:
    found = "; ".join(
        f"over {span([trial])}, the correlation was {trial.correlation:.2f} and the slope "
        f"{trial.slope:.2f}"
        for trial in trials
    )
    return (
        f"To test that a derivative predicts a removal, a random {_REMOVED_SHARE:.0%} of the "
        "sentences were given less weight, and then removed. The two changes were compared "
        f"across the dataset's sentences: {found}."
    )

"""Carries a score's derivative back through one step of the training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from coablate_trainer.engines.transformer.batches import Sentence
from coablate_trainer.engines.transformer.network import Weights
from coablate_trainer.engines.transformer.new_model import NewModel, Slope
from coablate_trainer.engines.transformer.optimizer import State, stepped

# The longest row of a trial move of the weights. A longer move would feel the loss's curve, and a
# shorter one the rounding of 32 bits.
_MOVE = 2e-3
_LEAST_PROBABILITY = np.finfo(np.float32).tiny


class TapedStep(NamedTuple):
    """A step as it was taken."""

    number: int
    rate: float
    sentences: Sequence[Sentence]
    before: State
    slope: Slope


class Reversal:
    """One step, ready to be gone back through for any number of scores.

    An *adjoint* is the derivative of a score with respect to each number of a state.
    """

    def __init__(self, model: NewModel, step: TapedStep) -> None:
        self._model, self._step, self._slope = model, step, step.slope
        if model.hardware.precision != torch.float32:
            self._slope = model.precise_slope(step.before.weights, step.sentences)
        self._before = State(*map(_as_leaves, step.before))
        self._gradients = _as_leaves(step.slope.gradients)
        self._after = stepped(self._before, self._gradients, step.rate, step.number)

    def carry(self, adjoint: State) -> tuple[State, NDArray[np.float32]]:
        """From the adjoint after the step, that before it, and each target's influence in it."""
        inputs = [*self._before, self._gradients]
        found = iter(
            torch.autograd.grad(
                tensors_of(self._after),
                tensors_of(inputs),
                tensors_of(adjoint),
                retain_graph=True,
            )
        )
        weights, means, squares, of_gradient = (
            {n: next(found) for n in sorted(part)} for part in inputs
        )
        through_loss, influences = self._along(of_gradient)
        weights = {name: matrix + through_loss[name] for name, matrix in weights.items()}
        return State(weights, means, squares), influences

    def _along(self, direction: Weights) -> tuple[Weights, NDArray[np.float32]]:
        """How fast the loss's gradient, and each target's loss, change as the weights move.

        A small move gives both, through the very code that trains, for the cost of one more step.
        The second derivatives of autograd would cost three, and the fused attention has none.
        """
        step, here = self._step, self._slope
        longest = max(float(matrix.double().norm(dim=1).max()) for matrix in direction.values())
        # Moving forwards and backwards in turn keeps the small error of the curve from adding up.
        length = (-1) ** step.number * _MOVE / (longest or 1)
        moved = {n: m.add(direction[n], alpha=length) for n, m in step.before.weights.items()}
        there = self._model.precise_slope(moved, step.sentences)
        of_gradients = {n: g.sub_(here.gradients[n]) / length for n, g in there.gradients.items()}
        before, after = (at.probabilities.clip(_LEAST_PROBABILITY) for at in (here, there))
        return of_gradients, np.log(before / after) / np.float32(length)


def _as_leaves(matrices: Weights) -> Weights:
    return {name: matrix.detach().requires_grad_() for name, matrix in matrices.items()}


def tensors_of(parts: Sequence[Weights]) -> list[Tensor]:
    """In an order that is the same for every state."""
    return [part[name] for part in parts for name in sorted(part)]

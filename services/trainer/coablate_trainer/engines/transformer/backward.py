"""Carries a score's derivative back through one step of the training."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from coablate_trainer.engines.transformer.batches import Sentence
from coablate_trainer.engines.transformer.network import EMBEDDINGS, HEAD, Weights
from coablate_trainer.engines.transformer.new_model import NewModel
from coablate_trainer.engines.transformer.optimizer import State, stepped

# How far a trial move may take any row of a matrix. A longer move would feel the loss's curve, and
# a shorter one the rounding of 32 bits. The layers have ReLUs, and so the sharpest curve.
_MOVES, _MOVE_IN_A_LAYER = {EMBEDDINGS: 0.1, HEAD: 0.02}, 0.005
# In the first steps the head is nearly 0, so that no move is both short enough and long enough.
# They get 64 bits, and a move that is so many times shorter.
_DELICATE_STEPS, _SHORTER = 8, 100
_LEAST = np.finfo(np.float32).tiny


class TapedStep(NamedTuple):
    """A step as it was taken."""

    number: int
    rate: float
    sentences: Sequence[Sentence]
    before: State
    gradients: Weights


class Reversal:
    """One step, ready to be gone back through for any number of scores.

    An *adjoint* is the derivative of a score with respect to each number of a state.
    """

    def __init__(self, model: NewModel, step: TapedStep) -> None:
        self._model, self._step = model, step
        self._before = State(*map(_as_leaves, step.before))
        self._gradients = _as_leaves(step.gradients)
        self._after = stepped(self._before, self._gradients, step.rate, step.number)

    def carry(self, adjoint: State) -> tuple[State, NDArray[np.float32]]:
        """From the adjoint after the step, that before it, and each target's influence in it."""
        inputs = [*self._before, self._gradients]
        found = iter(
            torch.autograd.grad(
                tensors_of(self._after), tensors_of(inputs), tensors_of(adjoint), retain_graph=True
            )
        )
        weights, means, squares, of_gradient = (
            {name: next(found) for name in sorted(part)} for part in inputs
        )
        through_loss, influences = self._along(of_gradient)
        weights = {name: matrix + through_loss[name] for name, matrix in weights.items()}
        return State(weights, means, squares), influences

    def _along(self, direction: Weights) -> tuple[Weights, NDArray[np.float32]]:
        """How fast the loss's gradient, and each target's loss, change as the weights move.

        A small move each way gives both, through the very code that trains, for the cost of two
        steps. The second derivatives of autograd would cost more, and the fused attention has none.
        """
        weights, length = self._step.before.weights, 1 / (_size(direction) or 1)
        if self._step.number <= _DELICATE_STEPS:
            weights, length = {name: m.double() for name, m in weights.items()}, length / _SHORTER
        ahead, behind = (
            self._model.precise_slope(
                {name: m.add(direction[name], alpha=sign * length) for name, m in weights.items()},
                self._step.sentences,
            )
            for sign in (1, -1)
        )
        of_gradients = {
            name: (gradient - behind.gradients[name]).float() / (2 * length)
            for name, gradient in ahead.gradients.items()
        }
        ratios = behind.probabilities.clip(_LEAST) / ahead.probabilities.clip(_LEAST)
        return of_gradients, (np.log(ratios) / (2 * length)).astype(np.float32)


def _size(direction: Weights) -> float:
    """The direction as a multiple of the longest move that is allowed."""
    return max(
        float(matrix.double().norm(dim=1).max()) / _MOVES.get(name, _MOVE_IN_A_LAYER)
        for name, matrix in direction.items()
    )


def _as_leaves(matrices: Weights) -> Weights:
    return {name: matrix.detach().requires_grad_() for name, matrix in matrices.items()}


def tensors_of(parts: Sequence[Weights]) -> list[Tensor]:
    """In an order that is the same for every state."""
    return [part[name] for part in parts for name in sorted(part)]

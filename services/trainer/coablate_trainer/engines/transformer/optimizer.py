"""One step of the optimiser: Muon for the layers' matrices, and Adam for the two tables of tokens.

A step is a smooth function of the state and the gradient. Nothing is clipped, and every root has a
floor inside it, so a small change to the text makes a small change to the model.

Adam keeps one mean square for a token's whole row. With one for each number, a rare token's step
would be little more than its gradient's signs, and no derivative could predict a removal.
"""

from collections import defaultdict
from typing import NamedTuple

import torch
from torch import Tensor

from coablate_trainer.engines.transformer.network import EMBEDDINGS, HEAD, Weights

_MOMENTUM = 0.9
_SQUARES_KEPT = 0.99
# For each of Adam's tables: its learning rate as a multiple of Muon's, and its root's floor. The
# loss is a sum over the tokens, so the floors need not change with the batch. They are well above
# the mean square that one occurrence leaves, so that a rare token's occurrences add up.
_ADAM = {EMBEDDINGS: (24.0, 0.004), HEAD: (1.2, 0.04)}
_MUON_FLOOR = 0.04
# Jordan et al. 2024: five rounds of this polynomial take every singular value near to 1.
_POLYNOMIAL, _ROUNDS = (3.4445, -4.7750, 2.0315), 5


class State(NamedTuple):
    """All that one step hands to the next."""

    weights: Weights
    # Running means of the gradients and, for Adam's tables, of each row's mean square.
    means: Weights
    squares: Weights


def starting_state(weights: Weights) -> State:
    means = {name: torch.zeros_like(matrix) for name, matrix in weights.items()}
    squares = {name: weights[name].new_zeros(len(weights[name]), 1) for name in _ADAM}
    return State(weights, means, squares)


def stepped(state: State, gradients: Weights, rate: float, step: int) -> State:
    """The state after a step. Steps count from 1."""
    means = {name: gradients[name].lerp(mean, _MOMENTUM) for name, mean in state.means.items()}
    weights, squares = dict(state.weights), {}
    for name, (multiple, floor) in _ADAM.items():
        by_row = gradients[name].square().mean(1, keepdim=True)
        squares[name] = by_row.lerp(state.squares[name], _SQUARES_KEPT)
        scale = (squares[name] / (1 - _SQUARES_KEPT**step) + floor).rsqrt()
        length = rate * multiple / (1 - _MOMENTUM**step)
        weights[name] = weights[name].addcmul(means[name], scale, value=-length)
    by_shape = defaultdict(list)
    for name, matrix in weights.items():
        if name not in _ADAM:
            by_shape[matrix.shape].append(name)
    for (rows, columns), names in by_shape.items():
        # Nesterov's momentum.
        ahead = torch.stack([gradients[name].lerp(means[name], _MOMENTUM) for name in names])
        length = rate * max(rows / columns, 1) ** 0.5
        for name, direction in zip(names, _orthogonal(ahead), strict=True):
            weights[name] = weights[name].add(direction, alpha=-length)
    return State(weights, means, squares)


def _orthogonal(matrices: Tensor) -> Tensor:
    """Each matrix with its directions kept, and their lengths made nearly equal."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    matrices = matrices * (matrices.square().sum((1, 2), keepdim=True) + _MUON_FLOOR).rsqrt()
    linear, cubic, quintic = _POLYNOMIAL
    for _ in range(_ROUNDS):
        gram = matrices @ matrices.mT
        factor = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, factor, matrices, beta=linear)
    return matrices

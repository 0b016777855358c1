"""What the training loop asks of a model, whether it is new or pretrained."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from coablate_trainer.engines.transformer.batches import Sentence


class Trainee(Protocol):
    """A model with its tokeniser and its optimiser."""

    tokenizer: Any
    # The most tokens of a sentence that it learns from.
    longest: int

    def learn(self, by_weight: Mapping[float, Sequence[Sentence]], rate: float, step: int) -> None:
        """Take a step down the sentences' losses, each times its weight. Steps count from 1.

        The losses are summed and not averaged, so that no sentence takes weight from another.
        """

    def weights(self) -> list[Tensor]:
        """The model as it is now. Writing to these changes it."""

    def moments(self) -> list[Tensor]:
        """All else that a step changes."""

    def save(self, folder: Path) -> None:
        """Write the model's files that `from_pretrained` reads, except the tokeniser's."""


def flattened(tensors: Sequence[Tensor]) -> NDArray[np.float32]:
    return np.concatenate([tensor.cpu().numpy() for tensor in tensors], axis=None)


def fill(tensors: Sequence[Tensor], values: NDArray[np.float32]) -> None:
    """Write what `flattened` gave back into tensors of the same shapes."""
    parts = torch.from_numpy(values).split([tensor.numel() for tensor in tensors])
    for tensor, part in zip(tensors, parts, strict=True):
        tensor.copy_(part.view_as(tensor))

"""What the training loop asks of a model, whether it is new or pretrained."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from torch import Tensor

from coablate_trainer.engines.transformer.batches import Sentence


class Trainee(Protocol):
    """A model with its tokeniser and its optimiser."""

    tokenizer: Any
    # The most tokens of a sentence that it learns from.
    longest: int

    def learn(self, sentences: Sequence[Sentence], scale: float, rate: float, step: int) -> None:
        """Take a step down the sentences' summed loss, times `scale`. Steps count from 1."""

    def weights(self) -> list[Tensor]:
        """The model as it is now. Writing to these changes it."""

    def moments(self) -> list[Tensor]:
        """All else that a step changes."""

    def save(self, folder: Path) -> None:
        """Write the model's files that `from_pretrained` reads, except the tokeniser's."""

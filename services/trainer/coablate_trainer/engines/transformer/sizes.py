"""The transformer's options, and its preset sizes."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from coablate.plugins import Options

# The most tokens of a sentence, with its start token.
CONTEXT = 512
# Adam's, for a pretrained model, which a faster rate would make forget what it knows.
_CONTINUING_RATE = 1e-4


class Size(NamedTuple):
    layers: int
    width: int
    heads: int
    # At most.
    vocabulary: int
    # The tokens of a batch, on average.
    batch_tokens: int
    # Muon's. The other rates are multiples of it.
    learning_rate: float


_SIZES = {
    "tiny": Size(2, 64, 2, 4096, 2048, 5e-3),
    "small": Size(4, 256, 4, 8192, 4096, 5e-3),
    "medium": Size(8, 512, 8, 16384, 8192, 4e-3),
    "base": Size(12, 768, 12, 32768, 16384, 3e-3),
}


class TransformerOptions(Options):
    size: Literal["tiny", "small", "medium", "base"] = "tiny"
    epochs: Annotated[int, Field(gt=0)] = 1
    threads: Annotated[int, Field(gt=0, le=256)] = 1
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0
    # Each replaces the size's, unless it is 0.
    vocabulary: Annotated[int, Field(ge=0, le=2**18)] = 0
    batch_tokens: Annotated[int, Field(ge=0, le=2**22)] = 0
    learning_rate: Annotated[float, Field(ge=0, lt=1)] = 0
    # The sentences of a batch. Unless it is 0, it takes the place of `batch_tokens`.
    batch: Annotated[int, Field(ge=0, le=2**16)] = 0
    # The name of the pretrained model to continue from. Its files come with the job.
    start: Annotated[str, Field(max_length=4096)] = ""

    @model_validator(mode="after")
    def _start_has_its_shape(self) -> Self:
        if self.start and (self.size != "tiny" or self.vocabulary or self.dropout):
            raise ValueError(
                "has `start`, which brings its own size and tokeniser, and is trained without "
                "dropout. Delete `size`, `vocabulary` and `dropout`"
            )
        return self

    @property
    def resolved(self) -> Size:
        size = _SIZES[self.size]
        usual_rate = _CONTINUING_RATE if self.start else size.learning_rate
        return size._replace(
            vocabulary=self.vocabulary or size.vocabulary,
            batch_tokens=self.batch_tokens or size.batch_tokens,
            learning_rate=self.learning_rate or usual_rate,
        )

    def batch_sentences(self, usual_length: float) -> int:
        """The sentences of a batch, if they have so many tokens on average."""
        return self.batch or max(round(self.resolved.batch_tokens / usual_length), 1)

"""The transformer's options, and its preset sizes."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from coablate.plugins import Options

# The most tokens of a sentence, with its start token.
CONTEXT = 512


class Size(NamedTuple):
    layers: int
    width: int
    heads: int
    vocabulary: int
    # In sentences.
    batch: int
    learning_rate: float


_SIZES = {
    "tiny": Size(2, 64, 2, 2048, 32, 4e-3),
    "small": Size(4, 256, 4, 8192, 64, 1e-3),
    "medium": Size(8, 512, 8, 16384, 128, 6e-4),
    "base": Size(12, 768, 12, 32768, 256, 4e-4),
}


class TransformerOptions(Options):
    size: Literal["tiny", "small", "medium", "base"] = "tiny"
    epochs: Annotated[int, Field(gt=0)] = 5
    threads: Annotated[int, Field(gt=0, le=256)] = 1
    dropout: Annotated[float, Field(ge=0, lt=1)] = 0
    # Each replaces the size's own, unless it is 0.
    vocabulary: Annotated[int, Field(ge=0, le=2**18)] = 0
    batch: Annotated[int, Field(ge=0, le=2**16)] = 0
    learning_rate: Annotated[float, Field(ge=0, lt=1)] = 0

    @property
    def resolved(self) -> Size:
        given = self.model_dump(include=set(Size._fields), exclude_defaults=True)
        return _SIZES[self.size]._replace(**given)

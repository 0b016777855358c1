"""Engines, which train a model on the text of one arm."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Unpack

import numpy as np
from numpy.typing import NDArray

from coablate.errors import SetupError
from coablate.libraries import library_versions
from coablate.plugins.registry import Details, Function, Plugin, Registry

# A list, or a function that makes it from the engine's options.
Offers = Sequence[str] | Callable[[Any], Sequence[str]]
_OFFERS = {
    "vectors",
    "contexts",
    "repeatable",
    "sentences",
    "checkpoints",
    "start",
    "reweighting",
    "gpu",
}
_FIRST_SHARE = 0.01
# A key of `Training.statistics`, for a language model that grows with its text: the memory that
# does so. It tells `plan` to scale that memory and the model's files up from a small training.
GROWING_BYTES = "growing_bytes"


class SentenceBatch(NamedTuple):
    """Consecutive sentences. Number n has the word ids `words[offsets[n]:offsets[n + 1]]`."""

    # The first one's place in the training order.
    first_slot: int
    words: NDArray[np.int32]
    offsets: NDArray[np.int32]


class TrainingText(Protocol):
    """The sentences of one arm, as word ids, in training order. It can be read many times."""

    # The number of sentences.
    sentences: int
    # By word id: its count in this arm, and in the unedited text, which is the same for all arms.
    # Under an edit that inserts sentences, each of their words has at least `min_count` in both.
    counts: NDArray[np.int64]
    shared_counts: NDArray[np.int64]
    # The number of words in the unedited text, which no edit changes.
    shared_size: int

    def vocabulary(self, min_count: int = 0) -> list[str]:
        """The words with that count or more in the unedited text. A word's id is its index.

        Two words that an edit swaps have each other's ids, and so each other's `shared_counts`.
        """

    def shared_vocabulary(self, min_count: int = 0) -> list[str]:
        """The same with no words swapped. A tokeniser that all arms share is made from it."""

    def __iter__(self) -> Iterator[NDArray[np.int32]]:
        """Each sentence's word ids. Those past the end of a vocabulary belong to rarer words."""

    def batches(self, start: int = 0, end: int | None = None) -> Iterator[SentenceBatch]:
        """The same sentences, many at a time, or those from `start` to before `end`."""

    def write(self, target: Path) -> None:
        """Write a UTF-8 file with a sentence a line, and spaces between the words."""


@dataclass(frozen=True)
class Training:
    """The input of an engine."""

    text: TrainingText
    seed: int
    # A word that is rarer in this arm is dropped from the model that the engine returns.
    min_count: int
    # Takes the share that is done, from 0 to 1.
    report_progress: Callable[[float], None]
    # An empty folder, which is deleted afterwards.
    scratch: Path
    # The recipe key, under which an engine may keep a checkpoint for a later attempt.
    key: str
    # An engine may add to these: numbers for the step's record, and warnings for the user.
    statistics: Counter[str]
    notices: list[str]
    # The number of points of a learning curve, with the finished model, or 0 for no curve. Only an
    # engine that offers `checkpoints` is asked for any. Asking must not change the finished model.
    checkpoints: int = 0
    # The folder of a pretrained model to continue from, for an engine that offers `start`.
    start: Path | None = None
    # For an engine that offers `reweighting`: in training order, what each sentence's loss is
    # multiplied by, if not by 1.
    sentence_weights: NDArray[np.float64] | None = None
    # The share of the steps, at the end, in which those weights hold or which is differentiated.
    last_share: float = 1


def checkpoint_shares(checkpoints: int) -> list[float]:
    """The share of the training that is done at each point of a learning curve.

    They are evenly spaced in the logarithm, from a hundredth to 1, which is the finished model.
    """
    return np.geomspace(1, _FIRST_SHARE, checkpoints)[::-1].tolist()  # type: ignore[no-any-return]


class Model(NamedTuple):
    """The output of an engine. Each matrix has a row for each word."""

    words: Sequence[str]
    vectors: NDArray[np.floating[Any]]
    # The vectors that words have as the context of others: word2vec's output vectors.
    contexts: NDArray[np.floating[Any]] | None = None
    # Only for an engine that divides the text into words in its own way: their counts in it.
    counts: Sequence[int] | None = None


class Snapshot(NamedTuple):
    """A language model whose training is not finished: one point of a learning curve."""

    # The words seen so far: the share of the training that is done, times `LanguageModel.words`.
    words: int
    # Like `LanguageModel.folder`. It may lie inside that one, whose subfolders are not stored.
    folder: Path


class LanguageModel(NamedTuple):
    """The output of an engine that offers `sentences`."""

    # In one of `coablate.data.model_formats`. As a rule, `transformers` must load a causal model
    # from it, with safetensors weights, and its tokeniser.
    folder: Path
    # For a learning curve, the model at each of `checkpoint_shares` but the last, in that order.
    earlier: Sequence[Snapshot] = ()
    # For a learning curve, the words that the finished model has seen: `text.shared_size` times
    # the epochs. It is counted in the unedited text, so that all arms of a seed have the same.
    words: int = 0


class Influence(NamedTuple):
    """The derivative of a score with respect to a weight on each sentence's loss."""

    # In training order.
    by_sentence: NDArray[np.floating[Any]]
    # The same total, divided among the words that were being predicted. By word id.
    by_word: NDArray[np.floating[Any]]
    # For each sentence, the ids of a few of those words with the largest parts, and their parts.
    marked_words: NDArray[np.int32]
    marked_parts: NDArray[np.floating[Any]]


@dataclass(kw_only=True)
class EnginePlugin(Plugin):
    """A registered engine. `engine` explains its fields."""

    kind = "engine"

    offers: Offers
    libraries: Sequence[str]
    influence: Callable[..., Influence] | None
    influences: Callable[..., Sequence[Influence]] | None

    def versions(self) -> dict[str, str]:
        return library_versions(*self.libraries) | super().versions()

    def facts(self, options: Any) -> dict[str, Any]:
        offers = self.offers(options) if callable(self.offers) else self.offers
        if ("vectors" in offers) == ("sentences" in offers) or set(offers) - _OFFERS:
            raise SetupError(
                f"The offers of the engine {self.name} must be a list that has vectors, and may "
                "have contexts and repeatable. A language model has sentences in place of vectors, "
                "and may have checkpoints, start and reweighting. Either may have gpu."
            )
        # A derivative describes one training, so a repeat must be that same one. A language model's
        # may be chaotic, which is found out by reweighting.
        needed = "reweighting" if "sentences" in offers else "repeatable"
        if (self.influence or self.influences) and needed in offers:
            return {"offers": [*offers, "influence"]}
        return {"offers": [*offers]}


ENGINES = Registry(EnginePlugin)


def engine(
    name: str,
    *,
    offers: Offers = ("vectors",),
    libraries: Sequence[str] = (),
    influence: Callable[..., Influence] | None = None,
    influences: Callable[..., Sequence[Influence]] | None = None,
    **details: Unpack[Details],
) -> Callable[[Function], Function]:
    """Register a function from a `Training` to a `Model`.

    `offers` has "vectors", then "contexts" if its models have them, and "repeatable" if the same
    input always gives the same model. A new version of one of the `libraries` trains anew.
    With "sentences" in place of "vectors", the function returns a `LanguageModel`, and
    "checkpoints" says that it also gives the unfinished models of a learning curve. With "start"
    it can continue from a pretrained model. With "gpu", each training gets a GPU to itself, if
    there is any, and sees no other.
    `explain` needs `influence`: a function from a `Training`, and a score's gradient in the shape
    of a `Model`, to an `Influence`. It is called once for each score. An engine that can share
    work between scores gives `influences` in its place, which takes a list of gradients and
    returns a list. A language model's gradient has the shape of a `SentenceModel`, and its engine
    must offer "reweighting": it follows the job's `sentence_weights` and `last_share`.
    """
    functions = {"influence": influence, "influences": influences}
    return ENGINES.decorator(name, offers=offers, libraries=libraries, **functions, **details)

"""What scores sentences, for each format of a stored language model."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from coablate.data.model_formats import NGRAMS, TRANSFORMERS, ModelFormat
from coablate.data.word_surprisals import ScoredSentence
from coablate_evaluator.sentences.causal_model import CausalModel
from coablate_evaluator.sentences.ngram_model import NgramScorer


class Scorer(Protocol):
    def score(self, texts: Sequence[str], after_start: bool = True) -> Iterator[ScoredSentence]:
        """A row for each text, in any order. It is read after the mark of a start, or alone."""


# Each takes the model's folder, and what an error calls the model.
SCORERS: dict[ModelFormat, Callable[[Path, str], Scorer]] = {
    TRANSFORMERS: CausalModel,
    NGRAMS: NgramScorer,
}

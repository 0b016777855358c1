"""What a probe reads of a language model."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np

from coablate.data.minimal_pairs import filled
from coablate.data.vectors import Matrix
from coablate.errors import InputError

if TYPE_CHECKING:
    from coablate.plugins.probes import Score, Selection


@dataclass(frozen=True)
class SentenceModel:
    """One language model's natural log-probability of each of the dataset's sentences."""

    log_probabilities: Mapping[str, float]
    # A model of the words' frequencies alone, if they are known.
    unigram: "SentenceModel | None" = None
    # By sentence, the surprisal of each of its words, if the model gave those.
    surprisals: Mapping[str, Matrix] = field(default_factory=dict)
    # If it continued from a pretrained model, `unigram` counts that one's text too, and this not.
    corpus_unigram: "SentenceModel | None" = None

    def by_frequency(self, score: "Callable[[SentenceModel], Score]") -> "Score | None":
        """The best score of word frequencies alone, if any are known.

        A model that continued from a pretrained one may follow either text's frequencies.
        """
        unigrams = filter(None, [self.unigram, self.corpus_unigram])
        return max(map(score, unigrams), key=lambda scored: scored.score, default=None)

    def of(self, sentences: Sequence[str]) -> Matrix:
        return np.array([self.log_probabilities[sentence] for sentence in sentences])

    def by_word(self, sentence: str) -> Matrix:
        """The surprisal in bits of each word of `sentence.split()`."""
        if sentence not in self.surprisals:
            raise InputError(
                f"The model gave no surprisals for the words of {sentence[:80]!r}. Its tokeniser "
                "must be one of the library `tokenizers`, and must not join two words in a token."
            )
        return np.asarray(self.surprisals[sentence], np.float64)

    def nearness(self, selection: "Selection") -> Matrix:
        """By item and trait, the mean log-probability of the templates that hold the two."""
        shape = len(selection.items), len(selection.traits), -1
        means: Matrix = self.of(_filled_templates(selection)).reshape(shape).mean(axis=2)
        return means

    @classmethod
    def of_weights(cls, sentences: Sequence[str], weights: Matrix) -> Self:
        """The gradient of a weighted sum of log-probabilities. A sentence may come twice."""
        sums: dict[str, float] = defaultdict(float)
        for sentence, weight in zip(sentences, weights.tolist(), strict=True):
            sums[sentence] += weight
        return cls(dict(sums))

    def nearness_gradient(self, selection: "Selection", weights: Matrix) -> Self:
        """The gradient of the sum of `weights` times `nearness`."""
        templates = len(selection.candidates.templates)
        return self.of_weights(_filled_templates(selection), weights.repeat(templates) / templates)


def _filled_templates(selection: "Selection") -> list[str]:
    """By item, trait and template."""
    spelt, traits = selection.candidates.spellings.get, selection.traits
    return [
        filled(template, spelt(item.concept, item.concept), spelt(trait, trait))
        for item in selection.items
        for trait in traits
        for template in selection.candidates.templates
    ]

"""Asks an n-gram model how probable sentences are."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from coablate.data.ngrams import START, UNKNOWN, NgramModel, tokens_of
from coablate.errors import InputError


class NgramScorer:
    def __init__(self, folder: Path, name: str) -> None:
        """Load the model. `name` is what an error calls it."""
        try:
            self._model = NgramModel.load(folder)
            self._ids = {token: number for number, token in enumerate(self._model.tokens)}
        except (ValueError, KeyError, TypeError, OSError) as error:
            said = str(error).replace(str(folder), name)[:300]
            raise InputError(f"{name} cannot be loaded as an n-gram model: {said}") from None

    def score(self, texts: Sequence[str]) -> Iterator[tuple[str, float | None, int]]:
        """Rows of `tables.SENTENCE_SCORES`."""
        for text, (logs, tokens) in zip(texts, self.by_word(texts), strict=True):
            yield text, sum(logs), tokens

    def by_word(self, texts: Sequence[str]) -> Iterator[tuple[list[float], int]]:
        """By text, the log-probability of each word of `text.split()`, and the number of tokens.

        A word has the punctuation that touches it. As for any model, the text's end is not scored.
        """
        sentences = [text.split() for text in texts]
        spellings = {word: self._spelt(word) for word in {w for words in sentences for w in words}}
        parts = [
            ids for words in sentences for ids in ([START], *map(spellings.__getitem__, words))
        ]
        sizes = np.array([len(ids) for ids in parts], np.int64)
        logs = self._model.log_probabilities(np.array([n for ids in parts for n in ids], np.int64))
        sums = np.bincount(np.repeat(np.arange(len(parts)), sizes), logs, len(parts)).tolist()
        tokens = sizes.tolist()
        for start, end in pairwise(np.cumsum([0, *(len(w) + 1 for w in sentences)]).tolist()):
            yield sums[start + 1 : end], sum(tokens[start + 1 : end])

    def _spelt(self, word: str) -> list[int]:
        tokens = tokens_of(word, self._model.keeps_capitals)
        return [self._ids.get(token, UNKNOWN) for token in tokens]

"""Asks an n-gram model how probable sentences are."""

from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from coablate.data.ngrams import START, UNKNOWN, NgramModel, tokens_of
from coablate.data.word_surprisals import ScoredSentence
from coablate.errors import InputError, require


class NgramScorer:
    def __init__(self, folder: Path, name: str) -> None:
        """Load the model. `name` is what an error calls it."""
        try:
            self._model = NgramModel.load(folder)
            self._ids = {token: number for number, token in enumerate(self._model.tokens)}
        except (ValueError, KeyError, TypeError, OSError) as error:
            said = str(error).replace(str(folder), name)[:300]
            raise InputError(f"{name} cannot be loaded as an n-gram model: {said}") from None

    def score(self, texts: Sequence[str], after_start: bool = True) -> Iterator[ScoredSentence]:
        require(after_start, "An n-gram model cannot do without its start token.")
        for text, (logs, tokens) in zip(texts, self.by_word(texts), strict=True):
            yield text, sum(logs), tokens, (np.array(logs) / -np.log(2)).astype(np.float32)

    def by_word(self, texts: Sequence[str]) -> Iterator[tuple[list[float], int]]:
        """By text, the log-probability of each word of `text.split()`, and the number of tokens.

        A word has the punctuation that touches it. As for any model, the text's end is not scored.
        """
        sentences = [text.split() for text in texts]
        words = pa.array(chain.from_iterable(sentences), pa.string()).dictionary_encode()
        spellings = pa.array(map(self._spelt, words.dictionary.to_pylist()), pa.list_(pa.int64()))
        spelt = spellings.take(words.indices)
        # Where each text begins, among the words and among the tokens.
        firsts = np.cumsum([0, *map(len, sentences)])
        starts = spelt.offsets.to_numpy()[firsts]
        ids = np.insert(spelt.flatten().to_numpy(), starts[:-1], START)
        logs = self._model.log_probabilities(ids)[ids != START]
        sums = np.bincount(spelt.value_parent_indices().to_numpy(), logs, len(words)).tolist()
        for (first, end), tokens in zip(
            pairwise(firsts.tolist()), np.diff(starts).tolist(), strict=True
        ):
            yield sums[first:end], tokens

    def _spelt(self, word: str) -> list[int]:
        tokens = tokens_of(word, self._model.keeps_capitals)
        return [self._ids.get(token, UNKNOWN) for token in tokens]

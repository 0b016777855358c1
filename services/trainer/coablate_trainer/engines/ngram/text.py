"""An arm's text as the tokens of an n-gram model."""

import math

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coablate.data.ngrams import END, MARKS, START, tokens_of
from coablate.errors import require
from coablate.plugins import TrainingText

# The whole text is counted in memory.
MAX_WORDS = 100_000_000


class NgramText:
    def __init__(self, text: TrainingText, keeps_capitals: bool) -> None:
        require(
            text.shared_size <= MAX_WORDS,
            f"the engine ngram takes up to {MAX_WORDS:,} words, and this text has "
            f"{text.shared_size:,}. Use a part of the corpus.",
        )
        # These are the words of the reserve too, so an arm's replacements bring no new one.
        divided = [tokens_of(word, keeps_capitals) for word in text.vocabulary()]
        self.tokens = [*MARKS, *sorted({token for tokens in divided for token in tokens})]
        numbers = {token: number for number, token in enumerate(self.tokens)}
        spellings = pa.array(
            [[numbers[token] for token in tokens] for tokens in divided], pa.large_list(pa.int32())
        )
        sizes = spellings.value_lengths().to_numpy()
        pieces, lengths = [np.zeros(0, np.int32)], [np.zeros(1, np.int64)]
        for _, word_ids, offsets in text.batches():
            words = word_ids[offsets[0] : offsets[-1]]
            edges = np.append(0, sizes[words].cumsum())[offsets - offsets[0]]
            pieces.append(_marked(spellings.take(words).flatten().to_numpy(), edges))
            lengths.append(np.where(np.diff(edges) > 0, np.diff(edges) + 2, 0))
        self._ids = np.concatenate(pieces)
        # By a sentence's place in the training order, where its tokens begin.
        self._starts = np.concatenate(lengths).cumsum()
        self.size = int((self._ids >= len(MARKS)).sum())

    def beginning(self, share: float) -> NDArray[np.int32]:
        """The tokens of that share of the places, each sentence between START and END."""
        return self._ids[: self._starts[math.ceil(share * (len(self._starts) - 1))]]


def _marked(ids: NDArray[np.int32], edges: NDArray[np.int64]) -> NDArray[np.int32]:
    """The sentences between the edges, each with its two marks. An empty one is left out."""
    has_tokens = np.diff(edges) > 0
    places = np.column_stack([edges[:-1], edges[1:]])[has_tokens].ravel()
    return np.insert(ids, places, np.tile([START, END], has_tokens.sum()))

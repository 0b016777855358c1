"""Turns the probabilities of tokens into the surprisals of words.

Most tokenisers put a space at the start of the next word's token. But it is the space that tells
"mat" from "matter", so its probability belongs to the word before it (Pimentel & Meister 2024; Oh &
Schuler 2024). A word is whatever stands between two spaces, as `str.split` has it.
"""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coablate.data.vectors import Matrix

_WORD = re.compile(r"\S+")

# In bits, one for each word of a sentence.
Surprisals = NDArray[np.float32]
# A row of `tables.WORD_SCORES`.
ScoredSentence = tuple[str, float | None, int, Surprisals | None]


class TokenScores(NamedTuple):
    """The tokens of some sentences, one sentence after another. All logarithms are natural."""

    # By sentence, the number of its tokens.
    sizes: NDArray[np.int64]
    # By token: its first character in its sentence, and whether it begins with a space.
    starts: NDArray[np.int64]
    has_space: NDArray[np.bool_]
    log_probabilities: Matrix
    # By token, the log-probability that a space or the end of the text stands in its place, and
    # that one follows it.
    boundary_before: Matrix
    boundary_after: Matrix
    # The log-probability that a text does not begin with a space.
    no_space_first: float


def tokens_with_space(backend: Any, size: int) -> NDArray[np.bool_]:
    """By id, whether a token begins with a space. `backend` is a tokeniser of `tokenizers`.

    Each is decoded after a letter, which shows the space however the tokeniser marks it.
    """
    letter = backend.encode("a", add_special_tokens=False).ids[-1:]
    length = len(backend.decode(letter, skip_special_tokens=False).rstrip())
    texts = backend.decode_batch([[*letter, id_] for id_ in range(size)], skip_special_tokens=False)
    return np.array([text.startswith(" ", length) for text in texts])


def word_surprisals(texts: Sequence[str], tokens: TokenScores) -> list[Surprisals | None]:
    """By sentence, its words' surprisals in bits, or None if a token spans two of its words."""
    # With the texts on one line, one search finds every token's word.
    text_starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
    word_ends = np.array([word.end() for word in _WORD.finditer(" ".join(texts))], np.int64)
    first_words = np.searchsorted(word_ends, text_starts, side="right")
    sentence_of = np.repeat(np.arange(len(texts)), tokens.sizes)
    word_of = np.searchsorted(word_ends, tokens.starts + text_starts[sentence_of], side="right")
    # Spaces at the end of a sentence are part of no word.
    kept = np.flatnonzero(word_of < first_words[sentence_of + 1])
    firsts = kept[np.diff(word_of[kept], prepend=-1) > 0]
    lasts = kept[np.diff(word_of[kept], append=len(word_ends)) > 0]

    opens_text = np.diff(sentence_of[firsts], prepend=-1) > 0
    ends_text = np.roll(opens_text, -1)
    # A word is predicted once it is known that one begins. Only a text's first may lack the space.
    given = np.where(opens_text, tokens.no_space_first, 0)
    given = np.where(tokens.has_space[firsts], tokens.boundary_before[firsts], given)
    is_closed = ends_text | np.roll(tokens.has_space[firsts], -1)
    closing = np.where(is_closed, tokens.boundary_after[lasts], 0)

    logs = np.bincount(word_of[kept], tokens.log_probabilities[kept], len(word_ends))
    logs[word_of[firsts]] += closing - given
    found = np.bincount(sentence_of[firsts], minlength=len(texts))
    # Rounding can put a certain word a little below 0.
    by_sentence = np.split(np.maximum(-logs / math.log(2), 0).astype(np.float32), first_words[1:-1])
    return [
        bits if len(bits) == count else None for bits, count in zip(by_sentence, found, strict=True)
    ]

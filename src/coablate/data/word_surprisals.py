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


class TokenLayout(NamedTuple):
    """The tokens of some sentences, one sentence after another."""

    # By sentence, the number of its tokens.
    sizes: NDArray[np.int64]
    # By token: its first character in its sentence, and whether it begins with a space.
    starts: NDArray[np.int64]
    has_space: NDArray[np.bool_]


class TokenScores(NamedTuple):
    """The fields of `TokenLayout`, and a model's scores of them. All logarithms are natural."""

    sizes: NDArray[np.int64]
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


class _Words(NamedTuple):
    """Which tokens make up which words. The words of all the sentences are numbered in a row."""

    # By sentence, the number of its first word, and at the end the number of all words.
    first_words: NDArray[np.intp]
    # By token, its sentence and its word.
    sentence_of: NDArray[np.intp]
    word_of: NDArray[np.intp]
    # The tokens that are part of a word, and the first and the last of each word.
    kept: NDArray[np.intp]
    firsts: NDArray[np.intp]
    lasts: NDArray[np.intp]
    # Beside `firsts`: whether the word begins its text without a space, and whether a space or the
    # end follows it.
    opens_bare: NDArray[np.bool_]
    is_closed: NDArray[np.bool_]


def _find_words(texts: Sequence[str], tokens: TokenLayout | TokenScores) -> _Words:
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
    opens_text, has_space = np.diff(sentence_of[firsts], prepend=-1) > 0, tokens.has_space[firsts]
    is_closed = np.roll(opens_text | has_space, -1)
    return _Words(
        first_words, sentence_of, word_of, kept, firsts, lasts, opens_text & ~has_space, is_closed
    )


def word_surprisals(texts: Sequence[str], tokens: TokenScores) -> list[Surprisals | None]:
    """By sentence, its words' surprisals in bits, or None if a token spans two of its words."""
    words = _find_words(texts, tokens)
    kept, firsts = words.kept, words.firsts
    # A word is predicted once it is known that one begins. Only a text's first may lack the space.
    given = np.where(words.opens_bare, tokens.no_space_first, 0)
    given = np.where(tokens.has_space[firsts], tokens.boundary_before[firsts], given)
    closing = np.where(words.is_closed, tokens.boundary_after[words.lasts], 0)

    logs = np.bincount(words.word_of[kept], tokens.log_probabilities[kept], words.first_words[-1])
    logs[words.word_of[firsts]] += closing - given
    found = np.bincount(words.sentence_of[firsts], minlength=len(texts))
    # Rounding can put a certain word a little below 0.
    bits = np.maximum(-logs / math.log(2), 0).astype(np.float32)
    by_sentence = np.split(bits, words.first_words[1:-1])
    return [
        bits if len(bits) == count else None for bits, count in zip(by_sentence, found, strict=True)
    ]


def token_weights(texts: Sequence[str], tokens: TokenLayout, of_words: Matrix) -> TokenScores:
    """Turn a weight on each word's surprisal into weights on the tokens' scores.

    The two weighted sums are equal. `of_words` has the words of one sentence after another.
    """
    words, of_logs = _find_words(texts, tokens), -of_words / math.log(2)
    on_tokens, before, after = np.zeros((3, len(tokens.starts)))
    on_tokens[words.kept] = of_logs[words.word_of[words.kept]]
    by_word = on_tokens[words.firsts]
    before[words.firsts] = np.where(tokens.has_space[words.firsts], -by_word, 0)
    after[words.lasts] = np.where(words.is_closed, by_word, 0)
    return TokenScores(*tokens, on_tokens, before, after, -float(by_word[words.opens_bare].sum()))

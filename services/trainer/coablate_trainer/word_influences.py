"""Sums the influences of a text's tokens by word and by sentence."""

import numpy as np
from numpy.typing import NDArray

from coablate.data.attribution import MARKED_WORDS
from coablate.plugins import TrainingText
from coablate.plugins.engines import Influence


def by_word_and_sentence(
    text: TrainingText, sizes: NDArray[np.int64], by_token: NDArray[np.float32]
) -> Influence:
    """`sizes` has the number of tokens of each word id, and `by_token` is in training order."""
    marks = text.sentences, MARKED_WORDS
    found = Influence(
        np.zeros(text.sentences),
        np.zeros(len(sizes)),
        np.zeros(marks, np.int32),
        np.zeros(marks, np.float32),
    )
    done = 0
    for first_slot, ids, offsets in text.batches():
        words, lengths = ids[offsets[0] : offsets[-1]], np.diff(offsets)
        word_of = np.repeat(np.arange(len(words)), sizes[words])
        parts = np.bincount(word_of, by_token[done : done + len(word_of)], len(words))
        done += len(word_of)
        slots = first_slot + np.repeat(np.arange(len(lengths)), lengths)
        np.add.at(found.by_sentence, slots, parts)
        np.add.at(found.by_word, words, parts)
        # Within each sentence, the largest part first.
        order = np.lexsort((-np.abs(parts), slots))
        ranks = np.arange(len(words)) - np.repeat(offsets[:-1] - offsets[0], lengths)
        is_marked = ranks < MARKED_WORDS
        cells = slots[is_marked], ranks[is_marked]
        found.marked_words[cells] = words[order[is_marked]]
        found.marked_parts[cells] = parts[order[is_marked]]
    return found

"""Finds the words that a rewriting exchanges, so that each can take the other's place."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def exchanged_ids(
    before: pa.ListArray, after: pa.ListArray, counts: NDArray[np.int64]
) -> NDArray[np.int32]:
    """By word id, the id of the word that it is exchanged with, or else its own.

    `before` and `after` have the rewritten sentences, and `counts` is of the unedited text. Two
    words are exchanged if each takes most of the other's places. So is a word that the unedited
    text lacks, if it takes all of another's. This is read from the texts, because only they show
    what a swap comes to in a view: "He," is a word of one, and "him" is `he` in another.
    """
    is_as_long = before.value_lengths().to_numpy() == after.value_lengths().to_numpy()
    old, new = (side.filter(is_as_long).flatten().to_numpy() for side in (before, after))
    changes = np.stack([old, new], axis=1)[old != new]
    pairs, times = np.unique(changes, axis=0, return_counts=True)
    is_most = 2 * times > counts[pairs[:, 0]]
    (word, heir), times = pairs[is_most].T, times[is_most]
    heirs = np.full(len(counts), -1)
    heirs[word] = heir
    # Several words may all become one new word, which can take the place of only one.
    is_only_source = np.bincount(heir, minlength=len(counts))[heir] == 1
    is_renamed = (counts[heir] == 0) & (times == counts[word]) & is_only_source
    is_exchanged = (heirs[heir] == word) | is_renamed
    partners = np.arange(len(counts), dtype=np.int32)
    partners[word[is_exchanged]] = heir[is_exchanged]
    partners[heir[is_exchanged]] = word[is_exchanged]
    return partners

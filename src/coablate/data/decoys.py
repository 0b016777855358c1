"""Decoys: words that stand in a trait word's place, to show what random words would score."""

import zlib
from collections.abc import Iterable, Mapping, Set

import numpy as np

from coablate.data.text import is_plain_word

DECOYS_FOR_A_WORD = 200
# A language model must score every concept with each of them.
DECOYS_FOR_A_TEMPLATE = 20
# They travel in one request, so a dataset of very many traits has fewer for each.
MAX_DECOYS = 200_000

# By trait word, the words that may stand in its place.
Decoys = dict[str, list[str]]


def of_like_frequency(
    words: Mapping[str, float], others: Mapping[str, float], size: int
) -> dict[str, list[str]]:
    """For each of `words`, the `others` that stand next to it in the order of frequency."""
    # Many rare words have one count, and the alphabet would choose related ones among them.
    ordered = sorted(others, key=lambda word: (others[word], zlib.crc32(word.encode()), word))
    rising, alike = np.array([others[word] for word in ordered]), {}
    for word, count in words.items():
        place = int(rising.searchsorted(count, "left") + rising.searchsorted(count, "right")) // 2
        start = max(min(place - size // 2, len(ordered) - size), 0)
        alike[word] = ordered[start : start + size]
    return alike


def choose_decoys(
    traits: Mapping[str, str],
    taken: Set[str],
    frequencies: Mapping[str, float],
    size: int = DECOYS_FOR_A_WORD,
) -> Decoys:
    """By trait word, the plain words that are nearest to it in frequency.

    `traits` has the word that stands for each in `frequencies`, and `taken` the dataset's words.
    """
    others = {w: n for w, n in frequencies.items() if n and is_plain_word(w) and w not in taken}
    if not (traits and others):
        return {}
    of_traits = {trait: frequencies.get(word, 0) for trait, word in sorted(traits.items())}
    return of_like_frequency(of_traits, others, max(min(size, MAX_DECOYS // len(of_traits)), 1))


def decoy_words(decoys: Mapping[str, Iterable[str]]) -> set[str]:
    return {word for words in decoys.values() for word in words}

"""How frequent words are, for a pretrained model, whose corpus is not at hand."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from coablate.data import tables
from coablate.store.artifacts import Artifacts

# A file's order stands for frequency only above this rank correlation with the dictionary's.
_LEAST_AGREEMENT = 0.5
_LEAST_SHARED_WORDS = 20


@cache
def dictionary_counts(language: str) -> dict[str, int]:
    """The word counts of pyspellchecker, from film subtitles. A language that it lacks has none."""
    from spellchecker import SpellChecker

    if language not in SpellChecker.languages():
        return {}
    return dict(SpellChecker(language=language).word_frequency.dictionary)


def store_dictionary_counts(artifacts: Artifacts, language: str) -> str:
    """The digest of those counts as a vocabulary, or "" if there are none."""
    counts = sorted(dictionary_counts(language).items())
    return artifacts.put_table(tables.from_rows(tables.VOCABULARY, counts)) if counts else ""


def frequencies_of(words: Sequence[str] | None, language: str) -> Mapping[str, float]:
    """Numbers that rise with frequency, for those of the words whose frequency can be told.

    `words` are in the order of their file. None stands for an encoder, which has every word.
    """
    counts = dictionary_counts(language)
    if words is None:
        return counts
    if _falls_with_place([counts[word] for word in words if word in counts]):
        return {word: len(words) - place for place, word in enumerate(words)}
    return {word: counts[word.lower()] for word in words if word.lower() in counts}


def _falls_with_place(counts: Sequence[int]) -> bool:
    ordered = np.sort(counts)
    if len(counts) < _LEAST_SHARED_WORDS or ordered[0] == ordered[-1]:
        return False
    ranks = ordered.searchsorted(counts, "left") + ordered.searchsorted(counts, "right")
    return bool(np.corrcoef(ranks, -np.arange(len(counts)))[0, 1] > _LEAST_AGREEMENT)

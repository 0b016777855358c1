"""Counts or drops the sentences that repeat an earlier one, letter for letter.

Reading comes before the splitting into sentences, so a cheap and cautious split is made here.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Self

import numpy as np

from coablate.plugins import Paragraph

NOTICE_SHARE = 0.05
# `Yes.` and `I don't know.` recur in any text. A sentence counts if it reaches either length.
_MIN_WORDS, _MIN_CHARACTERS = 4, 18
_MAX_SAMPLE = 250_000
_MAX_RECENT = 1_000_000

# Not after an initial or a title, where a cut could drop half a sentence.
_STOP = (
    r"[.!?…](?<!\b[A-Za-z]\.)(?<!\b[DMSJ][rst]\.)(?<!\b(?:Mrs|Sra|Dra|Gen|Rev)\.)(?<!Prof\.)"
    r"""["'”’»)]*(?:\[[0-9]+\])* """
)
_END = re.compile(rf"{_STOP}(?![a-zà-ÿ0-9])")
_END_IN_LOWER_CASE = re.compile(_STOP)


def rough_sentences(paragraph: Paragraph) -> Iterator[str]:
    text, start = paragraph.text, 0
    if not paragraph.is_sentence:
        for end in (_END_IN_LOWER_CASE if text.islower() else _END).finditer(text):
            yield text[start : end.end() - 1]
            start = end.end()
    yield text[start:]


def _fingerprint(sentence: str) -> int | None:
    """64 bits that stand for the sentence, or None if it is too short to count."""
    if len(sentence) < _MIN_CHARACTERS and sentence.count(" ") + 1 < _MIN_WORDS:
        return None
    return int.from_bytes(blake2b(sentence.encode(errors="replace"), digest_size=8).digest())


class DuplicateCounter:
    """Counts repeats in bounded memory: exactly in a small corpus, and within 1% in a large one.

    It keeps the fingerprints below a ceiling, and halves the ceiling when they are too many. All
    copies of a sentence fall on the same side of it, however far apart they stand.
    """

    def __init__(self, counts: Counter[str]) -> None:
        self._counts = counts
        self._sample: set[int] = set()
        self._halvings = 0
        self._checked = 0

    def filter(self, paragraphs: Iterable[Paragraph]) -> Iterator[Paragraph]:
        for paragraph in paragraphs:
            for fingerprint in filter(None, map(_fingerprint, rough_sentences(paragraph))):
                self._checked += 1
                if not fingerprint >> 64 - self._halvings:
                    self._sample.add(fingerprint)
                    if len(self._sample) > _MAX_SAMPLE:
                        self._halve()
            yield paragraph

    def absorb(self, other: Self) -> None:
        """Count another part of the corpus too, as if it had been read here."""
        self._checked += other._checked
        while self._halvings < other._halvings:
            self._halve()
        self._sample.update(hashed for hashed in other._sample if not hashed >> 64 - self._halvings)
        while len(self._sample) > _MAX_SAMPLE:
            self._halve()

    def finish(self) -> None:
        distinct = len(self._sample) << self._halvings
        self._counts["sentences_checked_for_duplicates"] = self._checked
        self._counts["duplicate_sentences"] = max(self._checked - distinct, 0)

    def _halve(self) -> None:
        self._halvings += 1
        self._sample = {hashed for hashed in self._sample if not hashed >> 64 - self._halvings}


class DuplicateDropper:
    """Keeps only the first copy of each sentence. It holds 8 bytes for each that it keeps."""

    def __init__(self, counts: Counter[str]) -> None:
        self._counts = counts
        self._recent: set[int] = set()
        self._sorted = np.empty(0, np.uint64)

    def filter(self, paragraphs: Iterable[Paragraph]) -> Iterator[Paragraph]:
        for paragraph in paragraphs:
            if text := " ".join(filter(self._is_new, rough_sentences(paragraph))):
                yield paragraph._replace(text=text)

    def finish(self) -> None:
        self._counts["sentences_checked_for_duplicates"] = len(self._recent) + len(self._sorted)
        self._counts["duplicate_sentences"] = 0

    def _is_new(self, sentence: str) -> bool:
        if (fingerprint := _fingerprint(sentence)) is None:
            return True
        if fingerprint in self._recent or self._is_among_sorted(np.uint64(fingerprint)):
            self._counts["dropped_duplicate_sentences"] += 1
            return False
        self._recent.add(fingerprint)
        if len(self._recent) >= _MAX_RECENT:
            recent = np.sort(np.fromiter(self._recent, np.uint64))
            self._sorted = np.insert(self._sorted, self._sorted.searchsorted(recent), recent)
            self._recent.clear()
        return True

    def _is_among_sorted(self, fingerprint: np.uint64) -> bool:
        place = self._sorted.searchsorted(fingerprint)
        return bool(place < len(self._sorted) and self._sorted[place] == fingerprint)

"""The capital that a word has only because it opens a sentence."""

import re
from collections import Counter

import pyarrow.compute as pc

from coablate_flows.interventions.edit import EditedCorpus

_FIRST_WORD = re.compile(r"[^\W_]+")
_OPENING_MARKS = ('"', "“", "‘", "«", "¿", "¡")


def opens_sentence(text: str, place: int) -> bool:
    """Whether a place has no word before it in its sentence, or in a quotation."""
    return not _FIRST_WORD.search(text, 0, place) or text[:place].endswith(_OPENING_MARKS)


def has_capital(text: str) -> bool:
    word = _FIRST_WORD.search(text)
    return bool(word and word[0][0].isupper())


def with_capital(text: str) -> str:
    return _FIRST_WORD.sub(lambda word: word[0][0].title() + word[0][1:], text, count=1)


class UsualCapitals:
    """How a corpus spells its words inside a sentence, which tells `Dogs` from `Ann` and `I`."""

    def __init__(self, corpus: EditedCorpus) -> None:
        self._counts: Counter[str] = Counter()
        for table in corpus.sentences("tokens"):
            counted = pc.list_flatten(pc.list_slice(table["tokens"], 1)).value_counts()
            tokens, counts = (column.to_pylist() for column in counted.flatten())
            self._counts.update(dict(zip(tokens, counts, strict=True)))

    def inside_a_sentence(self, text: str) -> str:
        """The text without its first capital, if the corpus mostly writes that word so."""

        def usual(word: re.Match[str]) -> str:
            lowered = word[0][0].lower() + word[0][1:]
            return lowered if self._counts[lowered] > self._counts[word[0]] else word[0]

        return _FIRST_WORD.sub(usual, text, count=1)

"""Finds where a sentence has the terms that the filter says it holds, so that they can be shown."""

import re
from collections.abc import Iterable, Sequence

from coablate.data.spellings import spellings_of
from coablate.v1.text_pb2 import PairSet, Term

Span = tuple[int, int]


class TermMarker:
    def __init__(self, dataset: PairSet) -> None:
        self._terms = {t.text: t for pair in dataset.pairs for t in (pair.trait, pair.concept)}
        self._patterns: dict[str, re.Pattern[str]] = {}

    def marks(
        self,
        text: str,
        spans: Iterable[Sequence[int]],
        concepts: Iterable[str],
        pairs: Iterable[Sequence[str]],
    ) -> tuple[list[Span], list[str]]:
        """The given spans and one for each further term, in order, and the terms of each."""
        terms_at: dict[Span, list[str]] = {(start, end): [] for start, end in spans}
        # It is the one letter whose lower case is longer.
        lower = text.replace("İ", "i").lower()
        for name in dict.fromkeys([*concepts, *(trait for _, trait in pairs)]):
            found = self._places(name, lower)
            for span in [span for span in found if span in terms_at] or found[:1]:
                terms_at.setdefault(span, []).append(name)
        ordered = sorted(terms_at)
        return ordered, ["|".join(terms_at[span]) for span in ordered]

    def _places(self, name: str, lower: str) -> list[Span]:
        if name not in self._terms:
            return []
        if name not in self._patterns:
            self._patterns[name] = _pattern(self._terms[name])
        spans = (match.span() for match in self._patterns[name].finditer(lower))
        # In the pattern, this test would make the search several times as slow.
        return [span for span in spans if not (span[0] and lower[span[0] - 1].isalnum())]


def _pattern(term: Term) -> re.Pattern[str]:
    spellings = []
    for spelling in spellings_of(term):
        forms = ([*t.keys, *t.inflections, *t.ambiguous_plurals] for t in spelling.tokens)
        tokens = ("|".join(map(re.escape, of_token)) for of_token in forms)
        spellings.append(r"[\W_]*".join(f"(?:{token})" for token in tokens))
    return re.compile(rf"(?:{'|'.join(spellings)})(?![^\W_])")

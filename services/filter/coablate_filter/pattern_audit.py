"""The looser search for a pattern's construction, in plain text and with no parse.

It is a check on the tokeniser, the parser and the matcher, so it must share no code with them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coablate.v1.filter_pb2 import NearbyWords
from coablate_filter.loose_search import fold
from coablate_filter.near_misses import FITS_AUDIT, HAS_MOST_WORDS, HAS_WORDS
from coablate_filter.word_roots import english_roots, other_roots

_WORD = re.compile(r"[^\W\d_]+|\d+")
_APOSTROPHES = "[’ʼ]"
_REMEMBERED_WORDS = 500_000
# Of fewer words, none may be missing: one word alone says too little.
_LEAST_TO_LACK_ONE = 3

_Span = tuple[int, int]


class Suspicion(NamedTuple):
    """Why a sentence may have the construction, and the characters that suggest it."""

    reason: str
    spans: list[_Span]


def search_expressions(texts: pa.ChunkedArray, expressions: Sequence[str]) -> dict[int, Suspicion]:
    """By the number of each text in which an expression is found, in any letter case."""
    texts, found = pc.replace_substring_regex(texts, _APOSTROPHES, "'"), {}
    for given in expressions:
        expression = "(?i)" + re.sub(_APOSTROPHES, "'", given)
        rows = pc.indices_nonzero(pc.match_substring_regex(texts, expression).combine_chunks())
        chosen = texts.take(rows)
        sides = pc.split_pattern_regex(chosen, expression, max_splits=1).to_pylist()
        for row, text, around in zip(rows.to_pylist(), chosen.to_pylist(), sides, strict=True):
            start, end = len(around[0]), len(text) - len(around[-1])
            found[row] = Suspicion(FITS_AUDIT, [(start, end)] if start < end else [])
    return found


class _Clue(NamedTuple):
    """Words that must stand near the rarest of them. Each is the number of a choice of words."""

    others: list[int]
    window: int


class WordSearch:
    """Finds words near each other, in any order, letter case and inflection."""

    def __init__(
        self, groups: Sequence[NearbyWords], is_english: bool, sample: Iterable[str]
    ) -> None:
        """The sample of sentences shows which of a group's words is the rarest."""
        self._roots = english_roots if is_english else other_roots
        self._choices_with_root: dict[str, set[int]] = defaultdict(set)
        self._choices_of = lru_cache(_REMEMBERED_WORDS)(self._look_up)
        numbers: dict[tuple[str, ...], int] = {}
        for choice in (choice for group in groups for choice in group.choices):
            number = numbers.setdefault(tuple(choice.words), len(numbers))
            for word in choice.words:
                # `n't` is found by its `t`, and `well-known` by `known`.
                longest = max(reversed(_WORD.findall(word)), key=len, default="")
                for root in self._roots(fold(longest)):
                    self._choices_with_root[root].add(number)
        words = (word for text in sample for word in _WORD.findall(text))
        counts = Counter(number for word in words for number in self._choices_of(word))
        self._by_rarest: dict[int, list[_Clue]] = defaultdict(list)
        for group in groups:
            choices = [numbers[tuple(choice.words)] for choice in group.choices]
            rarest, *others = sorted(choices, key=counts.__getitem__)
            self._by_rarest[rarest].append(_Clue(others, group.window))

    def _look_up(self, word: str) -> frozenset[int]:
        listed = (self._choices_with_root.get(root, ()) for root in self._roots(fold(word)))
        return frozenset(number for numbers in listed for number in numbers)

    def search(self, texts: pa.ChunkedArray) -> dict[int, Suspicion]:
        """By the number of each text that has all of a group's words, or else all but one."""
        found = {}
        for row, text in enumerate(texts.to_pylist()):
            fitting = list(map(self._choices_of, _WORD.findall(text)))
            if best := min(self._meetings(fitting), default=None):
                missing, places = best
                spans = [word.span() for word in _WORD.finditer(text)]
                reason = HAS_MOST_WORDS if missing else HAS_WORDS
                found[row] = Suspicion(reason, [spans[place] for place in sorted(places)])
        return found

    def _meetings(self, fitting: Sequence[frozenset[int]]) -> Iterator[tuple[int, list[int]]]:
        """How many of a group's words are missing, and the places of the others."""
        for centre, choices in enumerate(fitting):
            for choice in choices:
                for clue in self._by_rarest.get(choice, ()):
                    places = _nearest(fitting, centre, clue)
                    size = len(clue.others) + 1
                    missing = size - len(places)
                    if not missing or (missing == 1 and size >= _LEAST_TO_LACK_ONE):
                        yield missing, places


def _nearest(fitting: Sequence[frozenset[int]], centre: int, clue: _Clue) -> list[int]:
    """The centre, and a place of its own for each of the other words that is near enough."""
    near = range(max(centre - clue.window, 0), min(centre + clue.window + 1, len(fitting)))
    by_distance, places = sorted(near, key=lambda place: abs(place - centre)), [centre]
    for choice in clue.others:
        free = [place for place in by_distance if choice in fitting[place] and place not in places]
        places += free[:1]
    return places

"""Suggests spellings for unknown words that are one edit away from a known one."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Set

# Most shorter words are a letter away from some other.
_MIN_LETTERS = 5
# The Spanish WordNet lacks even `tomate`, so frequency counts too. By rank: a word that is taken
# as rightly spelt, and one that is fit to be suggested.
_KNOWN_RANK = 250_000
_COMMON_RANK = 100_000


def without_accents(word: str) -> str:
    if word.isascii():
        return word
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def singulars(word: str) -> set[str]:
    """The word's possible singulars, in languages that add `s`."""
    endings = [("s", ""), ("es", ""), ("ies", "y"), ("ces", "z"), ("ves", "f"), ("ves", "fe")]
    return {word.removesuffix(end) + stem for end, stem in endings if word.endswith(end)}


class Speller:
    def __init__(
        self, dictionary: Set[str], rank: Callable[[str], float], names: Set[str] = frozenset()
    ) -> None:
        """Take a language's words. `names` count as rightly spelt, but are never suggested.

        A name may have any accents.
        """
        self._dictionary, self._rank, self._names = dictionary, rank, names
        self._letters = sorted(set("".join(dictionary)))
        self._spellings = defaultdict(set)
        for word in dictionary:
            self._spellings[without_accents(word)].add(word)

    def suggest(self, word: str) -> list[str]:
        """Corrections of the word, the likeliest first. A known word has none."""
        plain, rank = without_accents(word), self._rank(word)
        if plain in self._names:
            return []
        # A plural can lose or gain an accent: `limones`, `jóvenes`.
        if word in self._dictionary or not singulars(plain).isdisjoint(self._spellings):
            return []
        slips = set(self._slips(word))
        near = {slip for slip in slips if without_accents(slip) == plain}
        near |= self._spellings.get(plain, set())
        # Even a common word may have lost its accent, but then the right one is far commoner.
        if found := self._best({slip for slip in near if 3 * self._rank(slip) <= rank}):
            return found
        return self._best(slips) if rank > _KNOWN_RANK and len(word) >= _MIN_LETTERS else []

    def _best(self, words: Set[str]) -> list[str]:
        known = [w for w in words if w in self._dictionary or self._rank(w) < _COMMON_RANK]
        return sorted(known, key=lambda word: (self._rank(word), word))

    def _slips(self, word: str) -> Iterator[str]:
        """The word with a letter dropped, added or changed, or with two neighbours exchanged."""
        for place in range(len(word) + 1):
            start, rest = word[:place], word[place:]
            yield start + rest[1:]
            yield start + rest[1:2] + rest[:1] + rest[2:]
            for letter in self._letters:
                yield start + letter + rest
                yield start + letter + rest[1:]

"""Finds a dataset's terms in plain text, ignoring punctuation, case, accents and ligatures.

It is a check on the tokeniser and the matcher, so it must share no code with them.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.arms import Mask
from coablate.data.pairings import Pairing
from coablate.v1.text_pb2 import Alias, Term

ALL_FORMS = ("keys", "inflections", "ambiguous_plurals")
# In folded text, which has only letters, digits and spaces.
_WORD = re.compile(r"[^\d ]+|\d+")
_EDGE = r"(?:(?<![^ ])|(?![^ ])|(?<=\d)(?!\d)|(?<!\d)(?=\d))"
_GAP = r"[\d ]*?" + _EDGE
_CONCEPT, _TRAIT = 1, 2

# A list of tokens. Each is a set of forms that are cut into words.
_Spelling = list[set[tuple[str, ...]]]


class Occurrence(NamedTuple):
    """A concept or a trait, and the characters of the sentence that spell it, the end excluded."""

    term: str
    role: int
    span: tuple[int, int]

    def overlaps(self, span: tuple[int, int]) -> bool:
        return self.span[0] < span[1] and span[0] < self.span[1]


@cache
def _fold_character(character: str, accents: bool) -> str:
    category = unicodedata.category(character)
    if category[0] == "M":
        return character * accents
    # A soft hyphen or a joiner stands inside a word, and a zero-width space between two.
    if category == "Cf" and character != "\u200b":
        return ""
    is_raised = unicodedata.decomposition(character).startswith("<super>")
    if is_raised or not (character.isalpha() or character.isdecimal()):
        return " "
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(p for p in parts if p.isalnum() or (accents and unicodedata.combining(p)))


_FOLDED_BYTES = bytes(ord(_fold_character(chr(n), False)) if n < 128 else n for n in range(256))


def fold(text: str, accents: bool = False) -> str:
    if text.isascii():
        return text.encode().translate(_FOLDED_BYTES).decode()
    return "".join([_fold_character(character, accents) for character in text])


class LooseSearch:
    """A search for some pairs, with their terms in every form that the pairs list."""

    def __init__(self, pairings: Iterable[Pairing]) -> None:
        self._traits_of: dict[str, frozenset[str]] = {}
        # A word may have other forms as a trait than as a concept.
        self._terms: dict[tuple[str, int], Term] = {}
        for concepts, traits in pairings:
            self._terms |= {(trait.text, _TRAIT): trait for trait in traits}
            texts = frozenset(trait.text for trait in traits)
            for concept in concepts:
                self._terms[concept.text, _CONCEPT] = concept
                earlier = self._traits_of.get(concept.text)
                self._traits_of[concept.text] = earlier | texts if earlier else texts
        self._starting_with: dict[str, set[tuple[str, int]]] = defaultdict(set)
        self._roles: dict[str, int] = defaultdict(int)
        for (text, role), term in self._terms.items():
            for tokens in _spellings(term, ALL_FORMS, accents=False):
                for first, *_ in tokens[0]:
                    self._starting_with[first].add((text, role))
                    self._roles[first] |= role
        self._first_words = pa.array(list(self._roles), pa.string())
        self._pattern = cache(self._compile)

    def candidates(self, texts: pa.ChunkedArray) -> Mask:
        """Which texts hold the first word of some concept and the first word of some trait."""
        array = texts.combine_chunks()
        if not len(array):
            return np.zeros(0, bool)
        # ASCII is folded in bulk. Python folds the other words, and each distinct one only once.
        validity, offsets, data = array.buffers()
        buffers = [validity, offsets, pa.py_buffer(data.to_pybytes().translate(_FOLDED_BYTES))]
        folded = pa.Array.from_buffers(array.type, len(array), buffers, offset=array.offset)
        split = pc.ascii_split_whitespace(folded)
        words = split.flatten().dictionary_encode()
        distinct = words.dictionary
        wanted = pc.is_in(distinct, self._first_words)
        numbers = pc.indices_nonzero(pc.or_(wanted, pc.invert(pc.ascii_is_alpha(distinct))))
        roles = np.zeros(len(distinct), np.uint8)
        for number, word in zip(
            numbers.to_pylist(), distinct.take(numbers).to_pylist(), strict=True
        ):
            for part in _WORD.findall(fold(word)):
                if part in self._roles:
                    roles[number] |= self._roles[part]
        by_word = roles[words.indices.to_numpy()]
        places = np.flatnonzero(by_word)
        rows = np.searchsorted(split.offsets.to_numpy(), places, side="right") - 1
        by_text = np.zeros(len(array), np.uint8)
        np.bitwise_or.at(by_text, rows, by_word[places])
        found: Mask = by_text == _CONCEPT | _TRAIT
        return found

    def meetings(self, text: str) -> list[tuple[Occurrence, Occurrence]]:
        """Each occurrence of a concept with each of its trait's, even inside other terms."""
        folded = fold(text)
        if not (paired := self._may_be_paired(folded)):
            return []
        origins: Sequence[int] = range(len(text))
        if not text.isascii():
            origins = [
                n for n, character in enumerate(text) for _ in _fold_character(character, False)
            ]
        found = [
            Occurrence(term, role, (origins[match.start()], origins[match.end() - 1] + 1))
            for word in _WORD.finditer(folded)
            for term, role in self._starting_with.get(word[0], ())
            if (term, role) in paired
            if (match := self._pattern(term, role, ALL_FORMS, False).match(folded, word.start()))
        ]
        concepts, traits = ([o for o in found if o.role == role] for role in (_CONCEPT, _TRAIT))
        return [
            (concept, trait)
            for concept, trait in product(concepts, traits)
            if trait.term in self._traits_of[concept.term] and not concept.overlaps(trait.span)
        ]

    def _may_be_paired(self, folded: str) -> set[tuple[str, int]]:
        """The terms whose first word is there, with that of a partner. In a large dataset, few."""
        words = self._starting_with.keys() & _WORD.findall(folded)
        begun = {term_and_role for word in words for term_and_role in self._starting_with[word]}
        concepts, traits = (
            [t for t, its_role in begun if its_role == role] for role in (_CONCEPT, _TRAIT)
        )
        pairs = ((c, t) for c in concepts for t in self._traits_of[c].intersection(traits))
        return {
            (term, role)
            for pair in pairs
            for term, role in zip(pair, (_CONCEPT, _TRAIT), strict=True)
        }

    def spells(self, written: str, place: Occurrence, forms: tuple[str, ...]) -> bool:
        """Whether `written`, with its accents, is a form that these fields of TermToken list."""
        pattern = self._pattern(place.term, place.role, forms, True)
        return bool(pattern.fullmatch(fold(written, accents=True)))

    def term(self, place: Occurrence) -> Term:
        return self._terms[place.term, place.role]

    def fits_capitals(self, written: str, place: Occurrence, is_first: bool) -> bool:
        """Whether `written` has the capitals of some spelling of which it has the letters."""
        term, folded = self.term(place), fold(written, accents=True)
        shape = [letter.isupper() for letter in _letters(written)]
        for spelling in _with_aliases(term):
            wanted = [letter.isupper() for letter in _letters(spelling.capitals)]
            if any(wanted):
                fits = shape == wanted or (is_first and shape == [True, *wanted[1:]])
            else:
                fits = not (spelling.capitals and any(shape))
            if fits and _any_spelling(_spelt(spelling, ALL_FORMS, True)).fullmatch(folded):
                return True
        return False

    def _compile(
        self, term: str, role: int, forms: tuple[str, ...], accents: bool
    ) -> re.Pattern[str]:
        return _any_spelling(_spellings(self._terms[term, role], forms, accents))


def _any_spelling(spellings: Iterable[_Spelling]) -> re.Pattern[str]:
    def any_of(patterns: Iterable[str]) -> str:
        return f"(?:{'|'.join(sorted(patterns, key=lambda text: (-len(text), text)))})"

    patterns = (
        _GAP.join(any_of(_GAP.join(map(re.escape, form)) for form in token) for token in tokens)
        for tokens in spellings
    )
    return re.compile(any_of(patterns) + _EDGE)


def _with_aliases(term: Term) -> list[Term | Alias]:
    return [term, *term.aliases]


def _letters(text: str) -> list[str]:
    return [character for character in unicodedata.normalize("NFKD", text) if character.isalpha()]


def _spellings(term: Term, forms: Sequence[str], accents: bool) -> list[_Spelling]:
    return [found for spelling in _with_aliases(term) for found in _spelt(spelling, forms, accents)]


def _spelt(term: Term | Alias, forms: Sequence[str], accents: bool) -> list[_Spelling]:
    """The term, without its aliases, as its text, as its tokens and as one word."""

    def cut(texts: Iterable[str]) -> set[tuple[str, ...]]:
        return {tuple(_WORD.findall(fold(text, accents))) for text in texts} - {()}

    listed = [cut(form for field in forms for form in getattr(t, field)) for t in term.tokens]
    spellings = [[cut([term.text])], listed := [token for token in listed if token]]
    if len(listed) == 2:
        spellings.append([{("".join(a + b),) for a, b in product(*listed)}])
    return [tokens for tokens in spellings if tokens and all(tokens)]

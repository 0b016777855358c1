"""Picks the sentences that need the tagger: those that may hold a concept and its own trait.

It may pick too many, but must miss no form to which the lemmatiser could give a term's lemma.
"""

import re
from collections import defaultdict
from functools import lru_cache

import numpy as np
import pyarrow as pa

from coablate.data.pair_index import PairIndex
from coablate.data.spellings import Tokens, find_spellings
from coablate_lemmatizer.annotate import Annotator

_PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
_FOLDED = str.maketrans("áéíóúüz", "aeiouuc")
_SPANISH_INFINITIVE = re.compile("(.{2,})[aei]r$")
# `-es` after a dropped vowel, or `-ísimas`.
_LONGEST_SPANISH_ENDING = 6
_NO_TERMS = frozenset[str]()


def _outline(word: str) -> str:
    """The first consonants, which a verb keeps when its vowels change: `poder`, `puedo`."""
    return re.sub("[aeiouyh]", "", word.translate(_FOLDED))[:2]


class _PossibleLemmas:
    """A function from a word form to those of the terms' keys that might be its lemma."""

    def __init__(self, annotator: Annotator, keys: frozenset[str]) -> None:
        lookups = annotator.lemmatizer.lookups
        self._spanish = annotator.language.code == "es"
        self._by_form: dict[str, set[str]] = defaultdict(set)
        self._by_stem: dict[str, set[str]] = defaultdict(set)
        self._by_outline: dict[str, set[str]] = defaultdict(set)
        for part in _PARTS_OF_SPEECH:
            for form, lemmas in lookups.get_table("lemma_exc").get(part, {}).items():
                self._by_form[form] |= keys.intersection(lemmas)
            # English rules swap one ending for another, so they can be run backwards exactly.
            for ending, base in lookups.get_table("lemma_rules").get(part, []):
                for key in keys:
                    if key.endswith(base):
                        self._by_form[key.removesuffix(base) + ending].add(key)
        if not self._spanish:
            return
        # Spanish rules are regular expressions, so forms are recognised by their beginnings.
        verbs = lookups.get_table("lemma_index").get("verb", ())
        for key in keys:
            infinitive = _SPANISH_INFINITIVE.match(key)
            stem = infinitive[1] if infinitive else re.sub("(?<=..)[aeo]?s?$", "", key)
            self._by_stem[stem.translate(_FOLDED)].add(key)
            if infinitive and key in verbs:
                self._by_outline[_outline(stem)].add(key)

    def __call__(self, form: str) -> set[str]:
        keys = set(self._by_form.get(form, ()))
        if self._spanish:
            folded = form.translate(_FOLDED)
            for length in range(max(len(form) - _LONGEST_SPANISH_ENDING, 1), len(form) + 1):
                keys.update(self._by_stem.get(folded[:length], ()))
            if self._by_outline:
                outline = _outline(form)
                keys.update(self._by_outline.get(outline, ()))
                keys.update(self._by_outline.get(outline[:1], ()))
        return keys


class _Finder:
    """A dataset's terms by their texts, whatever their roles."""

    def __init__(self, annotator: Annotator, index: PairIndex) -> None:
        self._by_key, self._by_inflection = defaultdict(set), defaultdict(set)
        for number, spelling in index.spellings:
            for key in spelling.tokens[-1].keys:
                self._by_key[key].add(index.texts[number])
            for inflection in spelling.tokens[-1].inflections:
                self._by_inflection[inflection].add(index.texts[number])
        self._possible_lemmas = _PossibleLemmas(annotator, frozenset(self._by_key))
        # Many concepts may share one large set of traits.
        texts = {
            traits: frozenset(index.texts[n] for n in traits)
            for traits in {*index.traits_of.values()}
        }
        self._traits_of: dict[str, frozenset[str]] = {}
        for concept, traits in index.traits_of.items():
            earlier = self._traits_of.get(text := index.texts[concept])
            self._traits_of[text] = earlier | texts[traits] if earlier else texts[traits]
        self.terms_of = lru_cache(maxsize=200_000)(self._terms_of)

    def _terms_of(self, form: str) -> frozenset[str]:
        """The terms whose last token a word form may be."""
        terms = set(self._by_inflection.get(form, ()))
        for key in (form, *self._possible_lemmas(form)):
            terms.update(self._by_key.get(key, ()))
        return frozenset(terms) if terms else _NO_TERMS

    def has_pair(self, terms: set[str]) -> bool:
        return any(not self._traits_of.get(term, _NO_TERMS).isdisjoint(terms) for term in terms)


_finder = lru_cache(maxsize=1)(_Finder)


def candidate_rows(
    annotator: Annotator, sentences: pa.Table, index: PairIndex, any_term: bool = False
) -> list[int]:
    """The rows of the sentences that may hold a pair or, with `any_term`, one of its terms."""
    # Without its rules, no form can be ruled out.
    if not annotator.language.is_built_in:
        return list(range(len(sentences)))
    finder, tokens = _finder(annotator, index), Tokens(sentences)
    terms = list(map(finder.terms_of, tokens.words))
    positions = np.flatnonzero(np.fromiter(map(bool, terms), bool, len(terms))[tokens.codes])
    found: dict[int, set[str]] = defaultdict(set)
    rows, codes = tokens.rows_of(positions).tolist(), tokens.codes[positions].tolist()
    for row, code in zip(rows, codes, strict=True):
        found[row] |= terms[code]
    for spelt in find_spellings(tokens, index.other_spellings):
        found[spelt.row].add(index.texts[index.spellings[spelt.term][0]])
    return sorted(row for row, held in found.items() if any_term or finder.has_pair(held))

"""Picks the sentences that need the tagger: those that may hold a concept and its own trait.

It may pick too many, but must miss no form to which the lemmatiser could give a term's lemma.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

import numpy as np
import pyarrow as pa

from coablate.data.spellings import Tokens, distinct_terms, find_spellings, spellings_of
from coablate.v1.text_pb2 import PairSet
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
        # Spanish rules are regular expressions, so forms are recognised by their beginnings.
        verbs = lookups.get_table("lemma_index").get("verb", ())
        for key in keys if self._spanish else ():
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


@lru_cache(maxsize=1)
def _term_finder(annotator: Annotator, dataset: bytes) -> Callable[[str], frozenset[str]]:
    """A function from a word form to the terms whose last token it may be."""
    by_key, by_inflection = defaultdict(set), defaultdict(set)
    for term in distinct_terms(PairSet.FromString(dataset).pairs).values():
        for spelling in spellings_of(term):
            for key in spelling.tokens[-1].keys:
                by_key[key].add(term.text)
            for inflection in spelling.tokens[-1].inflections:
                by_inflection[inflection].add(term.text)
    possible_lemmas = _PossibleLemmas(annotator, frozenset(by_key))

    @lru_cache(maxsize=200_000)
    def terms_of(form: str) -> frozenset[str]:
        terms = set(by_inflection.get(form, ()))
        for key in (form, *possible_lemmas(form)):
            terms.update(by_key.get(key, ()))
        return frozenset(terms) if terms else _NO_TERMS

    return terms_of


def candidate_rows(
    annotator: Annotator, sentences: pa.Table, dataset: PairSet, any_term: bool = False
) -> list[int]:
    """With `any_term`, one term of a pair is enough."""
    # Without its rules, no form can be ruled out.
    if not annotator.language.is_built_in:
        return list(range(len(sentences)))
    terms_of = _term_finder(annotator, dataset.SerializeToString(deterministic=True))
    tokens = Tokens(sentences)
    positions = np.flatnonzero(tokens.among(set(filter(terms_of, tokens.words))))
    found: dict[int, set[str]] = defaultdict(set)
    for position, row in zip(positions.tolist(), tokens.rows_of(positions).tolist(), strict=True):
        found[row] |= terms_of(tokens.word(position))
    owned = [
        (t.text, each) for t in distinct_terms(dataset.pairs).values() for each in spellings_of(t)
    ]
    for spelt in find_spellings(tokens, [spelling for _, spelling in owned]):
        found[spelt.row].add(owned[spelt.term][0])
    pairs = {(pair.concept.text, pair.trait.text) for pair in dataset.pairs}
    return sorted(row for row, held in found.items() if any_term or _has_pair(held, pairs))


def _has_pair(terms: Iterable[str], pairs: set[tuple[str, str]]) -> bool:
    return any((concept, trait) in pairs for concept in terms for trait in terms)

"""Named features of a word and an attribute, from vectors and from WordNet."""

import math
from collections.abc import Iterable, Set
from functools import cache
from typing import NamedTuple

import numpy as np

from coablate.data.text import vocabulary_word
from coablate.data.vectors import Matrix, Vectors, unit_rows
from coablate_evaluator.attributes.lexicon import BAGS, Lexicon

KINDS = ("cosines", "matches", "similarities", "reverse", "shared entries", "word class")
_NEIGHBOURS = 10
# Roughly WordNet's number of entries, which only centres the pointwise mutual information.
_ENTRIES = 100_000
# A word's weight in a bag counts for little against its cosine.
_SOFTENING = 0.3

# By kind of evidence, and then by name.
Facts = dict[str, dict[str, float]]


class _Bag(NamedTuple):
    by_root: dict[str, float]
    weighted: Matrix
    centre: Matrix


def described_with(lexicon: Lexicon, words: Iterable[str]) -> set[str]:
    """The words in WordNet's descriptions of these words, whose vectors are needed too."""
    return {
        other
        for word in words
        for bag in (*lexicon.bags(word).values(), [lexicon.base(word)])
        for other in bag
    }


class WordEvidence:
    def __init__(self, lexicon: Lexicon, vectors: Vectors, typical: Set[str]) -> None:
        """Prepare the features.

        `typical` are the training triples' words, against which a cosine is high or low.
        """
        self._lexicon = lexicon
        self._units = dict(zip(vectors, unit_rows(vectors, vectors), strict=True))
        self._width = len(next(iter(vectors.values())))
        # As objects, because numpy's own strings lose a final NUL.
        self._typical_words = np.array(sorted(typical & vectors.keys()), object)
        self._typical = self._rows(self._typical_words)
        self._bag = cache(self._make_bag)
        self._neighbourhood = cache(self._find_neighbourhood)
        self._spread = cache(self._measure_spread)
        self.facts = cache(self._facts)

    def _rows(self, words: Iterable[str]) -> Matrix:
        return np.array([self._units[word] for word in words]).reshape(-1, self._width)

    def _make_bag(self, word: str, name: str) -> _Bag:
        bag = self._lexicon.bags(word)[name]
        by_root = {
            self._lexicon.root(entry): bag[entry] for entry in sorted(bag, key=bag.__getitem__)
        }
        known = [entry for entry in bag if entry in self._units]
        rows, weights = self._rows(known), np.array([bag[entry] for entry in known])
        centre = weights @ rows
        weighted = (rows * weights[:, None] ** _SOFTENING).astype(np.float32)
        return _Bag(by_root, weighted, centre / (np.linalg.norm(centre) or 1))

    def _find_neighbourhood(self, word: str) -> Matrix:
        order = np.argsort(-self._typical @ self._units[word], kind="stable")
        nearest = order[self._typical_words[order] != word][:_NEIGHBOURS]
        return np.asarray(self._typical[nearest].sum(axis=0) / _NEIGHBOURS)

    def _measure_spread(self, word: str) -> tuple[float, float]:
        cosines = self._typical @ self._units[word]
        return float(cosines.mean()), float(cosines.std()) or 1

    def _facts(self, term: str, attribute_term: str) -> Facts:
        word, attribute = vocabulary_word(term), vocabulary_word(attribute_term)
        lexicon, unit = self._lexicon, self._units[attribute]
        bags = {name: self._bag(word, name) for name in BAGS}
        root, relatives = lexicon.root(attribute), lexicon.relatives(attribute)
        matches, similarities = {}, {"hypernyms in common": lexicon.likeness(word, attribute)}
        for name, bag in bags.items():
            matches[f"in {name}"] = bag.by_root.get(root, 0)
            matches[f"a synonym in {name}"] = max(
                bag.by_root.get(relative, 0) for relative in relatives
            )
            similarities[f"nearest word of {name}"] = (bag.weighted @ unit).max(initial=0)
            similarities[f"cosine with {name}"] = bag.centre @ unit
        uses = lexicon.uses(attribute)
        found = [
            self._cosines(word, attribute),
            matches,
            similarities,
            self._reverse(word, attribute),
            self._shared_entries(word, attribute),
            {f"attribute's senses as {kind}": share for kind, share in uses.items()},
        ]
        return dict(zip(KINDS, found, strict=True))

    def _cosines(self, word: str, attribute: str) -> dict[str, float]:
        cosine = float(self._units[word] @ self._units[attribute])
        mean, deviation = self._spread(attribute)
        forms = [
            self._rows(form for form in (term, self._lexicon.base(term)) if form in self._units)
            for term in (word, attribute)
        ]
        return {
            "cosine": cosine,
            "highest cosine of base forms": (forms[0] @ forms[1].T).max(),
            "cosine's z-score among words": (cosine - mean) / deviation,
            "neighbours' cosine": float(self._neighbourhood(word) @ self._units[attribute]),
            "attribute's mean cosine": mean,
            "word's mean cosine": self._spread(word)[0],
        }

    def _reverse(self, word: str, attribute: str) -> dict[str, float]:
        """Features from the attribute's definition: a mane is the hair of a horse."""
        bag, unit = self._bag(attribute, "definition"), self._units[word]
        hypernyms = self._bag(word, "hypernyms").by_root
        return {
            "word in attribute's definition": bag.by_root.get(self._lexicon.root(word), 0),
            "a hypernym in attribute's definition": max(
                (weight * bag.by_root.get(root, 0) for root, weight in hypernyms.items()), default=0
            ),
            "nearest word of attribute's definition": (bag.weighted @ unit).max(initial=0),
            "cosine with attribute's definition": float(bag.centre @ unit),
            "cosine of the definitions": float(bag.centre @ self._bag(word, "definition").centre),
        }

    def _shared_entries(self, word: str, attribute: str) -> dict[str, float]:
        """Co-occurrence features, which treat each entry of WordNet as a sentence."""
        of_word, others = self._lexicon.entries_with(word), self._lexicon.entries_with(attribute)
        both, expected = len(of_word & others), len(of_word) * len(others) / _ENTRIES
        return {
            "entries with both, log": math.log1p(both),
            "share of word's entries, root": math.sqrt(both / (len(of_word) + 1)),
            "entries' mutual information": math.log((both + 0.1) / (expected + 0.1)),
            "word's entries, log": math.log1p(len(of_word)),
            "attribute's entries, log": math.log1p(len(others)),
        }

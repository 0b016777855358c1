"""Weighted bags of words from a word's definitions and relations in English WordNet."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from typing import Any

from coablate.nlp.wordnet import open_wordnet

# Each word of a bag has a weight: 1 in the commonest sense, and less the further off it is found.
Bag = dict[str, float]

BAGS = ("definition", "hypernyms", "hypernyms' definitions", "parts", "wholes", "kinds")

_lock = threading.RLock()
_SENSES = 4
_FADING = 0.7
# Further up, hypernyms are as general as `object`, and further down there are thousands.
_STEPS_UP = 4
_MOST_KINDS = 40
_PARTS = ("part_meronyms", "substance_meronyms", "member_meronyms")
_WHOLES = ("part_holonyms", "substance_holonyms", "member_holonyms", "topic_domains")
_WORD = re.compile(r"[a-z]+")
_BRITISH_OUR = re.compile(r"(?<=[a-z]{3})our")
_FUNCTION_WORDS = frozenset(
    _WORD.findall(
        """a an and any are as at be been being but by can for from had has have having he her his
        if in into is it its not of on one or s she so some something such than that the their them
        they this those to used usually especially was were when where which who whose with you"""
    )
)


def _words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.lower()) if word not in _FUNCTION_WORDS]


def _names(synset: Any) -> str:
    return " ".join(synset.lemma_names())


def _related(synset: Any, *relations: str) -> list[Any]:
    """The related synsets, sorted because NLTK gives them in the order of a set."""
    return sorted(other for relation in relations for other in getattr(synset, relation)())


class Lexicon:
    """Look-ups in English WordNet. Words are in lower case, with `_` for a space."""

    def __init__(self) -> None:
        self._wordnet = open_wordnet()
        from nltk.stem import PorterStemmer

        self._porter = PorterStemmer()
        self.bags = lru_cache(2**12)(self._bags)
        self.root = lru_cache(2**17)(self._root)
        self.relatives = lru_cache(2**12)(self._relatives)

    def base(self, word: str) -> str:
        """The shortest base form: `wheel` for `wheels`, though WordNet has entries for both."""
        forms = (form for pos in "nva" for form in self._wordnet._morphy(word, pos))
        return str(min(forms, key=len, default=word))

    def _root(self, word: str) -> str:
        american = _BRITISH_OUR.sub("or", self.base(word)).replace("grey", "gray")
        return str(self._porter.stem(american))

    def senses(self, word: str) -> list[Any]:
        """The word's commonest synsets, in order. Only a noun's count, if it can be a noun."""
        found = self._wordnet.synsets(word, "n") or self._wordnet.synsets(word)
        if word.endswith("s") and (singular := self._wordnet.synsets(self.base(word), "n")):
            found = [*singular[:1], *found]
        return list(dict.fromkeys(found))[:_SENSES]

    def uses(self, word: str) -> dict[str, float]:
        """The share of a word's senses in each part of speech."""
        kinds = [sense.pos().replace("s", "a") for sense in self._wordnet.synsets(word)]
        names = {"n": "noun", "v": "verb", "a": "adjective"}
        return {name: kinds.count(kind) / max(len(kinds), 1) for kind, name in names.items()}

    def likeness(self, first: str, second: str) -> float:
        """The share of their hypernyms that the nearest two senses have in common."""
        lines = [
            [{s for path in sense.hypernym_paths() for s in path} for sense in self.senses(word)]
            for word in (first, second)
        ]
        return max((len(a & b) / len(a | b) for a in lines[0] for b in lines[1]), default=0)

    def _relatives(self, word: str) -> frozenset[str]:
        """The roots of a word's synonyms and derived forms: `big` for `large`."""
        senses = [sense for pos in "nva" for sense in self._wordnet.synsets(word, pos)[:2]]
        lemmas = [lemma for sense in senses for lemma in sense.lemmas()]
        lemmas += [
            other
            for lemma in lemmas
            if self.root(lemma.name()) == self.root(word)
            for other in (*lemma.derivationally_related_forms(), *lemma.pertainyms())
        ]
        return frozenset({self.root(word), *(self.root(lemma.name().lower()) for lemma in lemmas)})

    def _bags(self, word: str) -> dict[str, Bag]:
        bags: dict[str, Bag] = {name: {} for name in BAGS}

        def add(name: str, texts: Iterable[str], weight: float) -> None:
            for other in _words(" ".join(texts)):
                if other != word:
                    bags[name][other] = max(weight, bags[name].get(other, 0))

        for rank, sense in enumerate(self.senses(word)):
            weight = _FADING**rank
            add("definition", [sense.definition(), _names(sense)], weight)
            kinds = _related(sense, "hyponyms")[:_MOST_KINDS]
            add("kinds", (f"{_names(k)} {k.definition()}" for k in kinds), weight)
            level = [sense]
            for step in range(_STEPS_UP + 1):
                for synset in level:
                    near = weight * _FADING ** max(step - 1, 0)
                    add("parts", map(_names, _related(synset, *_PARTS)), near)
                    add("wholes", map(_names, _related(synset, *_WHOLES)), near)
                    if step:
                        add("hypernyms", [_names(synset)], near)
                        add("hypernyms' definitions", [synset.definition()], near)
                level = [up for s in level for up in _related(s, "hypernyms", "instance_hypernyms")]
        return bags

    @cached_property
    def _entries(self) -> dict[str, set[str]]:
        """By root, the synsets whose names, definition or examples hold it."""
        entries = defaultdict(set)
        # Read as lines, because making NLTK's objects of them all takes ten times as long.
        for part in ("noun", "verb", "adj"):
            with self._wordnet.open(f"data.{part}") as file:
                lines = file.read().splitlines()
            for head, bar, gloss in (line.partition("|") for line in lines):
                if bar:
                    offset, _, _, count, *fields = head.split()
                    names, entry = fields[: 2 * int(count, 16) : 2], part + offset
                    for word in _words(" ".join([*names, gloss])):
                        entries[self.root(word)].add(entry)
        return dict(entries)

    def entries_with(self, word: str) -> set[str]:
        return self._entries.get(self.root(word), set())


@cache
def _lexicon() -> Lexicon:
    return Lexicon()


@contextmanager
def shared_lexicon() -> Iterator[Lexicon]:
    """The process's one Lexicon, locked so that a single thread uses it at a time."""
    with _lock:
        yield _lexicon()

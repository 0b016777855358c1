"""A quick count of a corpus's words, and of the sentences in which a dataset's terms meet.

It needs no tagger. It therefore misses forms that only a lemma gives away (`flew`), and counts
names that the matcher spares (`Browns`). A term that is held to a part of speech is counted in all
its uses.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from coablate.data.pairings import pairings_of
from coablate.data.spellings import spellings_of
from coablate.v1.text_pb2 import VIEW_LEMMAS, VIEW_RAW, PairSet, Term, View

_WORD = re.compile(r"[^\W_]+")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def spelling(text: str) -> str:
    """A term as the count sees it, with `_` between its words."""
    return "_".join(words_of(text))


def _key(term: Term) -> str:
    """The entry that counts a term. No word of the text has `=`."""
    return f"={term.capitals}" if term.capitals else spelling(term.text)


def term_forms(term: Term) -> set[str]:
    """Only the last word is inflected. A case-sensitive spelling has only its term's key."""
    forms = {_key(term)}
    for spelt in (spelt for spelt in spellings_of(term) if not spelt.capitals):
        *head, _ = _WORD.findall(spelt.text.lower()) or [""]
        last = (*spelt.tokens[-1].keys, *spelt.tokens[-1].inflections)
        forms |= {spelling(" ".join([*head, form])) for form in last}
    return forms


class _Run(NamedTuple):
    """Words that are counted as one."""

    words: list[str]
    is_case_sensitive: bool
    key: str


class Meetings:
    """The sentences in which a concept meets a trait that it is paired with."""

    def __init__(self, dataset: PairSet) -> None:
        self._traits_of: dict[str, frozenset[str]] = {}
        # By form, the terms that it is a mention of.
        self._concepts: dict[str, set[str]] = defaultdict(set)
        self._traits: dict[str, set[str]] = defaultdict(set)
        sides: tuple[dict[str, Term], dict[str, Term]] = {}, {}
        for pairing in pairings_of(dataset):
            concepts, traits = ({term.text: term for term in side} for side in pairing)
            self._traits_of |= dict.fromkeys(concepts, frozenset(traits))
            sides[0].update(concepts)
            sides[1].update(traits)
        for terms, by_form in zip(sides, (self._concepts, self._traits), strict=True):
            for text, term in terms.items():
                for form in term_forms(term):
                    by_form[form].add(text)
        # By the concepts that meet a trait in them.
        self.sentences: Counter[frozenset[str]] = Counter()
        # The words of those sentences, and by concept, its sentences that hold no meeting.
        self.words: Counter[str] = Counter()
        self.others: Counter[str] = Counter()

    @property
    def forms(self) -> set[str]:
        return {*self._concepts, *self._traits}

    def has(self, concept: str, trait: str) -> bool:
        return trait in self._traits_of.get(concept, ())

    def add(self, forms: set[str], trained: Sequence[str]) -> None:
        # A route's words may be in most sentences, while few have a concept.
        if held := self._concepts.keys() & forms:
            concepts = {term for form in held for term in self._concepts[form]}
            traits = {term for form in forms for term in self._traits.get(form, ())}
            if met := frozenset(term for term in concepts if self._traits_of[term] & traits):
                self.sentences[met] += 1
                self.words.update(trained)
            else:
                self.others.update(concepts)


class Census:
    """Counts the words as a view trains them, and fills the `meetings`."""

    def __init__(
        self, terms: Iterable[Term], meetings: Sequence[Meetings], view: View.ValueType
    ) -> None:
        distinct = {term.SerializeToString(deterministic=True): term for term in terms}.values()
        keys = {form: _key(term) for term in distinct for form in term_forms(term)}
        self._lemmas = keys if view == VIEW_LEMMAS else {}
        self._is_raw, self._meetings = view == VIEW_RAW, meetings
        self._forms = set(keys).union(*(counted.forms for counted in meetings))
        self._keys = {term.word: _key(term) for term in distinct if term.word}
        runs = [
            _Run(_WORD.findall(spelt.capitals or spelt.text), bool(spelt.capitals), _key(term))
            for term in distinct
            if term.word
            for spelt in spellings_of(term)
        ]
        runs += [_Run(form.split("_"), False, form) for form in sorted(self._forms) if "_" in form]
        # By its first word: the longest first, and then the case-sensitive.
        self._runs: dict[str, list[_Run]] = defaultdict(list)
        for run in sorted(runs, key=lambda run: (-len(run.words), not run.is_case_sensitive)):
            self._runs["".join(run.words[:1]).lower()].append(run)
        self.sentences = 0
        self.words: Counter[str] = Counter()

    def key(self, term: str, word: str = "") -> str:
        """The entry of `words` that stands for a term, which is trained as the word."""
        key = self._keys.get(word) or spelling(term)
        return self._lemmas.get(key, key)

    def count(self, term: str, word: str = "") -> int:
        return self.words[self.key(term, word)]

    def read(self, sentences: Iterable[str]) -> None:
        beginnings = set(self._runs)
        for sentence in sentences:
            words, added = words_of(sentence), list[str]()
            if not beginnings.isdisjoint(words):
                words, added = self._joined(sentence, words)
            trained = [self._lemmas.get(word, word) for word in words] if self._lemmas else words
            if self._is_raw:
                trained = sentence.split() + added
            self.sentences += 1
            self.words.update(trained)
            if forms := self._forms.intersection(words):
                for counted in self._meetings:
                    counted.add(forms, trained)

    def _joined(self, sentence: str, words: list[str]) -> tuple[list[str], list[str]]:
        """The words with each run as its key, and those keys that are not in the text as such."""
        written = _WORD.findall(sentence) if self._keys else words
        if len(written) != len(words):
            words = [word.lower() for word in written]
        joined, added, at = [], [], 0
        while at < len(words):
            for run in self._runs.get(words[at], ()):
                if (written if run.is_case_sensitive else words)[
                    at : at + len(run.words)
                ] == run.words:
                    joined.append(run.key)
                    if run.key != written[at]:
                        added.append(run.key)
                    at += len(run.words)
                    break
            else:
                joined.append(words[at])
                at += 1
        return joined, added

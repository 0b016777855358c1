"""A dataset's pairs, arranged once, so that searching a shard costs no more for many of them."""

from collections import defaultdict

from coablate.data.pairings import pairings_of
from coablate.data.spellings import Spellings, spellings_of
from coablate.v1.text_pb2 import PairSet, Term


class PairIndex:
    """Some datasets' pairs, with a number for each distinct term.

    A term's text will not do, since it may match otherwise as a trait.
    """

    def __init__(self, *datasets: PairSet) -> None:
        self.datasets = datasets
        self.terms: list[Term] = []
        self._numbers: dict[bytes, int] = {}
        # By a concept's number, those of its traits.
        self.traits_of: dict[int, frozenset[int]] = {}
        for concepts, traits in pairings_of(*datasets):
            numbers, shared = list(map(self._add, concepts)), frozenset(map(self._add, traits))
            for concept in numbers:
                earlier = self.traits_of.get(concept)
                self.traits_of[concept] = earlier | shared if earlier else shared
        self.texts = [term.text for term in self.terms]
        # Each after its term's number. A spelling's own number is its place here.
        self.spellings = [
            (n, spelling) for n, term in enumerate(self.terms) for spelling in spellings_of(term)
        ]
        self.other_spellings = Spellings(spelling for _, spelling in self.spellings)
        # By a word, the spellings whose first token it may be.
        self.beginning_with: dict[str, set[int]] = defaultdict(set)
        for number, (_, spelling) in enumerate(self.spellings):
            for word in (*spelling.tokens[0].keys, *spelling.tokens[0].inflections):
                self.beginning_with[word].add(number)
        self.beginning_with = dict(self.beginning_with)
        # The keys of each spelling that is one token, and belongs to no name.
        self.simple = {
            number: frozenset(spelling.tokens[0].keys)
            for number, (term, spelling) in enumerate(self.spellings)
            if len(spelling.tokens) == 1 and not self.terms[term].word
        }
        self.held_to_a_part = [term.text for term in self.terms if term.part_of_speech]
        self.has_names = any(term.word for term in self.terms)

    @property
    def concepts(self) -> set[str]:
        return {self.texts[number] for number in self.traits_of}

    def number_of(self, term: Term) -> int:
        return self._numbers[term.SerializeToString(deterministic=True)]

    def _add(self, term: Term) -> int:
        number = self._numbers.setdefault(
            term.SerializeToString(deterministic=True), len(self.terms)
        )
        if number == len(self.terms):
            self.terms.append(term)
        return number

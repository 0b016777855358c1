"""Finds every mention of every term in one pass, and pairs the mentions up."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.v1.text_pb2 import Term, TermPair


class Hit(NamedTuple):
    """A row of `tables.HITS`."""

    id: int
    concept: str
    trait: str
    concept_start: int
    concept_end: int
    trait_start: int
    trait_end: int
    words_apart: int


class _Column:
    """A column of token lists, flattened, with each distinct string looked at only once."""

    def __init__(self, lists: pa.ChunkedArray) -> None:
        encoded = pc.list_flatten(lists).combine_chunks().dictionary_encode()
        self.strings: list[str] = encoded.dictionary.to_pylist()
        self.codes: NDArray[np.int32] = encoded.indices.to_numpy()

    def __getitem__(self, position: int) -> str:
        return self.strings[int(self.codes[position])]

    def among(self, words: set[str]) -> NDArray[np.bool_]:
        return np.array([string.lower() in words for string in self.strings], bool)[self.codes]


class Scan:
    """The mentions of some pairs' terms in a table of id, text, tokens, starts and lemmas."""

    def __init__(self, sentences: pa.Table, pairs: Iterable[TermPair]) -> None:
        self._sentences = sentences
        self._ids = sentences["id"].to_numpy()
        self._forms = _Column(sentences["tokens"])
        self._lemmas = _Column(sentences["lemmas"])
        self._starts = pc.list_flatten(sentences["starts"]).to_numpy()
        lengths = pc.list_value_length(sentences["tokens"]).to_numpy()
        self._offsets = np.concatenate([[0], np.cumsum(lengths)])
        # A word may match differently as a concept and as a trait, so its text is not enough.
        self._terms = {_key(t): t for pair in pairs for t in (pair.concept, pair.trait)}
        # For each sentence, by its row: the tokens at which each term starts.
        self._mentions: dict[int, dict[bytes, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._find_mentions()

    def hits(self, pairs: Sequence[TermPair]) -> list[Hit]:
        traits_of = defaultdict(set)
        for pair in pairs:
            traits_of[_key(pair.concept)].add(_key(pair.trait))
        return sorted(
            hit
            for row, mentions in self._mentions.items()
            for concept in mentions.keys() & traits_of.keys()
            for trait in mentions.keys() & traits_of[concept]
            for hit in self._meetings(row, concept, trait)
        )

    def joins(self) -> list[tuple[int, int, int]]:
        """Rows of `tables.JOINS`. Of two terms that overlap, the earlier wins, then the longer."""
        joins = []
        several_words = {key for key, term in self._terms.items() if " " in term.text}
        for row, mentions in self._mentions.items():
            spans = [
                self._characters(row, start, start + len(self._terms[key].tokens))
                for key in mentions.keys() & several_words
                for start in mentions[key]
            ]
            taken = 0
            for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
                if start >= taken:
                    joins.append((int(self._ids[row]), start, end))
                    taken = end
        return joins

    def _find_mentions(self) -> None:
        beginning_with = defaultdict(set)
        for key, term in self._terms.items():
            for word in (*term.tokens[0].keys, *term.tokens[0].inflections):
                beginning_with[word].add(key)
        words = set(beginning_with)
        positions = np.flatnonzero(self._forms.among(words) | self._lemmas.among(words))
        rows = np.searchsorted(self._offsets, positions, side="right") - 1
        for position, row in zip(positions.tolist(), rows.tolist(), strict=True):
            form, lemma = self._forms[position].lower(), self._lemmas[position].lower()
            for key in beginning_with[form] | beginning_with[lemma]:
                if self._is_mention(self._terms[key], row, position):
                    self._mentions[row][key].append(position - int(self._offsets[row]))

    def _is_mention(self, term: Term, row: int, first: int) -> bool:
        if first + len(term.tokens) > self._offsets[row + 1]:
            return False
        for position, wanted in enumerate(term.tokens, first):
            form = self._forms[position]
            if form.lower() in wanted.keys or self._lemmas[position].lower() in wanted.keys:
                continue
            # A capital inside a sentence marks a name: Rojas, the Cleveland Browns.
            if form.lower() not in wanted.inflections or not (
                form.islower() or form.isupper() or self._opens_sentence(row, position)
            ):
                return False
        return True

    def _opens_sentence(self, row: int, position: int) -> bool:
        before = "".join(self._forms[p] for p in range(self._offsets[row], position))
        return not any(map(str.isalnum, before))

    def _meetings(self, row: int, concept_key: bytes, trait_key: bytes) -> Iterator[Hit]:
        concept, trait = self._terms[concept_key], self._terms[trait_key]
        text = self._sentences["text"][row].as_py()
        for concept_start in self._mentions[row][concept_key]:
            for trait_start in self._mentions[row][trait_key]:
                concept_span = (concept_start, concept_start + len(concept.tokens))
                trait_span = (trait_start, trait_start + len(trait.tokens))
                left, right = sorted([concept_span, trait_span])
                if left[1] > right[0]:
                    continue  # One word cannot meet itself: `cream` in `ice cream`.
                between = self._characters(row, *left)[1], self._characters(row, *right)[0]
                yield Hit(
                    int(self._ids[row]),
                    concept.text,
                    trait.text,
                    *concept_span,
                    *trait_span,
                    words_apart=text.count(" ", *between),
                )

    def _characters(self, row: int, start: int, end: int) -> tuple[int, int]:
        first, last = self._offsets[row] + start, self._offsets[row] + end - 1
        return int(self._starts[first]), int(self._starts[last]) + len(self._forms[last])


def _key(term: Term) -> bytes:
    return term.SerializeToString(deterministic=True)

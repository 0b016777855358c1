"""Finds every mention of every term in one pass, and pairs the mentions up."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.columns import Column
from coablate.data.pair_index import PairIndex
from coablate.data.spellings import (
    Tokens,
    find_spellings,
    has_capitals,
    is_own_form,
    spellings_of,
)
from coablate.data.text import vocabulary_word
from coablate.data.views import Join, Joins, placed_words
from coablate.errors import InputError
from coablate.nlp.words import word_form
from coablate.plugins import Hit
from coablate.v1.text_pb2 import VIEW_LEMMAS, VIEW_TOKENS, Alias, Term, View

# By a sentence's id, its tokens' parts of speech.
Parts = Mapping[int, Sequence[str]]

_NONE = frozenset[int]()


class _Mention(NamedTuple):
    """A term, by its number in the index, at a sentence's tokens from `start` to before `end`."""

    start: int
    end: int
    key: int


class Scan:
    """The mentions of some pairs' terms in a table of sentences.

    Without a column of lemmas, it finds them by their forms alone. The longest term wins: where
    `south africa` is trained as one word, it holds no mention of `africa`. So does the narrowest:
    where `Turkey` is trained as a word of its own, it is no mention of `turkey`.
    """

    def __init__(
        self,
        sentences: pa.Table,
        index: PairIndex,
        spend: Callable[[int], None] = lambda comparisons: None,
        parts: Parts | None = None,
    ) -> None:
        """Find the mentions. `spend` hears of comparisons first, and may raise to stop them."""
        self._spend = spend
        self._sentences = sentences
        self._ids = sentences["id"].to_numpy()
        self.forms = Tokens(sentences)
        self._lemmas = Column(sentences["lemmas"]) if "lemmas" in sentences.column_names else None
        self._offsets = self.forms.offsets
        self._index, self._terms, self._spellings = index, index.terms, index.spellings
        if parts is None and index.held_to_a_part:
            text = index.held_to_a_part[0]
            raise InputError(
                f"The term {text!r} is held to a part of speech, and the request gives none."
            )
        self._parts = parts or {}
        # By the sentence's row.
        self._mentions: dict[int, set[_Mention]] = defaultdict(set)
        # The rows that mention a compound or a name.
        self._may_join: set[int] = set()
        self._find_token_by_token()
        self._find_other_spellings()

    def hits(self, joins: Joins, view: View.ValueType) -> list[Hit]:
        """Every meeting of a concept with its trait.

        `joins` are those of the trained text, so another dataset's term can hide a mention too.
        """
        traits_of = self._index.traits_of
        meetings = {}
        for row, mentions in self._mentions.items():
            held = {mention.key for mention in mentions}
            if all(traits_of[key].isdisjoint(held) for key in held if key in traits_of):
                continue
            by_term = defaultdict(list)
            for mention in self._visible(row, joins.get(int(self._ids[row]), ())):
                by_term[mention.key].append(mention)
            meeting = [
                (by_term[concept], by_term[trait])
                for concept in by_term.keys() & traits_of.keys()
                for trait in by_term.keys() & traits_of[concept]
            ]
            if meeting:
                self._spend(sum(len(concepts) * len(traits) for concepts, traits in meeting))
                meetings[row] = meeting
        hits: list[Hit] = []
        for row, meeting in meetings.items():
            word_starts = self._word_starts(row, joins, view)
            hits += (hit for pair in meeting for hit in self._meetings(row, *pair, word_starts))
        return sorted(hits)

    def mentioned(self, wanted: Container[int]) -> dict[int, list[str]]:
        """Which of these terms each sentence mentions, by its row, if it mentions any."""
        held = {
            row: {mention.key for mention in self._visible(row, self._joins_of(row))}
            for row, mentions in self._mentions.items()
            if any(mention.key in wanted for mention in mentions)
        }
        return {
            row: names
            for row, keys in held.items()
            if (names := sorted({self._index.texts[key] for key in keys if key in wanted}))
        }

    def joins(self) -> list[tuple[int, int, int, str]]:
        """The compounds and names that are trained as one word: rows of `tables.JOINS`.

        With a column of lemmas, they are for the view of lemmas.
        """
        return sorted(
            (int(self._ids[row]), *join) for row in self._may_join for join in self._joins_of(row)
        )

    def _joins_of(self, row: int) -> list[Join]:
        """A sentence's joins.

        Of two terms that overlap, the earlier wins, then the longer, then the one so spelt.
        """
        if row not in self._may_join:
            return []
        text = self._sentences["text"][row].as_py()

        def written(mention: _Mention) -> str:
            return word_form(text[slice(*self._characters(row, mention))])

        def is_named(mention: _Mention) -> bool:
            term = self._terms[mention.key]
            if not term.word:
                return False
            return any(is_own_form(written(mention), spelling) for spelling in spellings_of(term))

        def rank(mention: _Mention) -> tuple[object, ...]:
            term = self._terms[mention.key]
            is_spelt = written(mention).startswith(word_form(term.text))
            limits = any(spelling.capitals for spelling in spellings_of(term)), term.part_of_speech
            named = is_named(mention)
            merits = named, *(named and limit for limit in limits), is_spelt, term.word
            return (
                mention.start,
                -mention.end,
                *(not merit for merit in merits),
                term.text,
                term.word,
            )

        joins, taken = [], 0
        for mention in sorted(self._mentions[row], key=rank):
            if mention.start < taken:
                continue
            taken, term = mention.end, self._terms[mention.key]
            place = self._characters(row, mention)
            if is_named(mention) or (term.word and self._lemmas is not None):
                joins.append(Join(*place, tables.VERBATIM + term.word))
            elif term.aliases and mention.end - mention.start > 1:
                texts = [spelling.text for spelling in spellings_of(term)]
                joins.append(Join(*place, *get_close_matches(written(mention), texts, 1, 0)))
            elif self._is_compound(mention) and not term.aliases:
                # The view of lemmas trains a term of one token under its lemma.
                lemma = term.tokens[0].lemma if len(term.tokens) == 1 else ""
                joins.append(Join(*place, lemma or term.text))
        return joins

    def _is_compound(self, mention: _Mention) -> bool:
        return mention.end - mention.start > 1 or len(self._terms[mention.key].tokens) > 1

    def _visible(self, row: int, joins: Sequence[Join]) -> Iterator[_Mention]:
        """The sentence's mentions, but for those whose letters are trained as another term's."""
        if not joins:
            yield from self._mentions[row]
            return
        for mention in self._mentions[row]:
            start, end = self._characters(row, mention)
            if not any(
                j.start < start < j.end
                or j.start < end < j.end
                or (j.word and (j.start, j.end) == (start, end) and self._hides(row, j, mention))
                for j in joins
            ):
                yield mention

    def _hides(self, row: int, join: Join, mention: _Mention) -> bool:
        """Whether a name hides another term, as it does unless the word stays as it was."""
        if join.word == self._terms[mention.key].word:
            return False
        written = self._sentences["text"][row].as_py()[join.start : join.end]
        return join.word != vocabulary_word(word_form(written))

    def _find_token_by_token(self) -> None:
        beginning_with, simple = self._index.beginning_with, self._index.simple
        words, may_begin = self.forms.words, self.forms.among(beginning_with)
        codes = lemma_codes = self.forms.codes
        lemmas = words
        if self._lemmas is not None:
            lemmas, lemma_codes = self._lemmas.words, self._lemmas.codes
            may_begin |= self._lemmas.among(beginning_with)
        positions = np.flatnonzero(may_begin)
        rows = self.forms.rows_of(positions)
        columns = (positions, rows, self._offsets[rows], codes[positions], lemma_codes[positions])
        for position, row, offset, code, lemma_code in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            form, lemma, start = words[code], lemmas[lemma_code], position - offset
            for number in beginning_with.get(form, _NONE) | beginning_with.get(lemma, _NONE):
                key, spelling = self._spellings[number]
                # Most mentions are of this kind, and need none of the other tests.
                if form in simple.get(number, ()):
                    self._spend(1)
                    self._mentions[row].add(_Mention(start, start + 1, key))
                    continue
                self._spend(len(spelling.tokens))
                if self._is_mention(spelling, row, position):
                    self._add(row, position, position + len(spelling.tokens), number)

    def _find_other_spellings(self) -> None:
        spelt = find_spellings(self.forms, self._index.other_spellings)
        for number, row, first, end, inflected in spelt:
            self._spend(end - first)
            if not any(self._is_name(row, position) for position in inflected):
                self._add(row, first, end, number)

    def _add(self, row: int, first: int, end: int, number: int) -> None:
        """Record a place that has a spelling's letters, if it has its capitals and part too."""
        offset, (key, spelling) = int(self._offsets[row]), self._spellings[number]
        if spelling.capitals:
            written = " ".join(self.forms[position] for position in range(first, end))
            if not has_capitals(written, spelling.capitals, self._opens_sentence(row, first)):
                return
        if part := self._terms[key].part_of_speech:
            parts = self._parts.get(int(self._ids[row]), ())
            if part not in parts[first - offset : end - offset]:
                return
        self._mentions[row].add(mention := _Mention(first - offset, end - offset, key))
        if self._is_compound(mention) or self._terms[key].word:
            self._may_join.add(row)

    def _lemma(self, position: int) -> str:
        return (self._lemmas or self.forms).word(position)

    def _is_mention(self, term: Term | Alias, row: int, first: int) -> bool:
        if first + len(term.tokens) > self._offsets[row + 1]:
            return False
        for position, wanted in enumerate(term.tokens, first):
            word = self.forms.word(position)
            if word in wanted.keys or self._lemma(position) in wanted.keys:
                continue
            if word not in wanted.inflections or self._is_name(row, position):
                return False
        return True

    def _is_name(self, row: int, position: int) -> bool:
        """Whether a capital inside a sentence marks a name: Rojas, the Cleveland Browns."""
        form = self.forms[position]
        return not (form.islower() or form.isupper() or self._opens_sentence(row, position))

    def _opens_sentence(self, row: int, position: int) -> bool:
        before = (self.forms[p] for p in range(self._offsets[row], position))
        return not any(character.isalnum() for form in before for character in form)

    def _word_starts(self, row: int, joins: Joins, view: View.ValueType) -> list[int]:
        [sentence] = self._sentences.slice(row, 1).to_pylist()
        # The two views have their words in the same places.
        view = VIEW_TOKENS if view == VIEW_LEMMAS else view
        return [start for start, _ in placed_words(sentence, joins.get(sentence["id"], ()), view)]

    def _meetings(
        self, row: int, concepts: list[_Mention], traits: list[_Mention], word_starts: list[int]
    ) -> Iterator[Hit]:
        for concept, trait in product(concepts, traits):
            left, right = sorted([concept, trait])
            if left.end > right.start:
                continue  # One word cannot meet itself: `cream` in `ice cream`.
            end, start = self._characters(row, left)[1], self._characters(row, right)[0]
            yield Hit(
                int(self._ids[row]),
                self._terms[concept.key].text,
                self._terms[trait.key].text,
                concept.start,
                concept.end,
                trait.start,
                trait.end,
                words_apart=bisect(word_starts, start) - bisect(word_starts, end - 1),
            )

    def _characters(self, row: int, mention: _Mention) -> tuple[int, int]:
        first, last = self._offsets[row] + mention.start, self._offsets[row] + mention.end - 1
        return int(self.forms.starts[first]), int(self.forms.starts[last]) + len(self.forms[last])

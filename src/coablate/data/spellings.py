"""Finds terms that are spelt with other spaces or hyphens than the dataset gives them.

`ice cream` is also written `ice-cream`, `icecream` and `ice_cream`, and `seahorse` is also written
`sea-horse`. A space is accepted only where the term has a break: a black bird is no `blackbird`.
Letters are compared, not tokens, so it is no matter that `D.C.` is one token and `d.c.` two.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.columns import Column
from coablate.nlp.words import CleanText, word_form
from coablate.v1.text_pb2 import Alias, Term

_HYPHENS = ("-", "–", "−")
_BREAK = re.compile(f"([{''.join(_HYPHENS)}_ ]+)")
# A longer term is a quotation, and is sought only token by token.
_MAX_LETTERS = 60
_MAX_FORMS = 8


class Spelt(NamedTuple):
    """A term, by its index, at the flattened token positions from `first` to before `end`."""

    term: int
    row: int
    first: int
    end: int
    # The positions of its tokens that are plural or gender forms of the term's.
    inflected: tuple[int, ...]


class _Spelling(NamedTuple):
    term: int
    # After how many letters a space may stand.
    breaks: frozenset[int]
    # Which of the first token (0) and the last (-1) are inflected.
    inflected: tuple[int, ...]


class Tokens(Column):
    """The flattened tokens of a table of sentences, with their places."""

    def __init__(self, sentences: pa.Table) -> None:
        super().__init__(sentences["tokens"])
        self.starts = pc.list_flatten(sentences["starts"]).to_numpy()

    def touches_previous(self, position: int) -> bool:
        if "@-@" in (self[position - 1], self[position]):
            return True
        return bool(self.starts[position - 1] + len(self[position - 1]) == self.starts[position])


def spellings_of(term: Term) -> list[Term | Alias]:
    return [term, *term.aliases]


def is_own_form(written: str, spelling: Term | Alias) -> bool:
    """Whether a mention has the spelling's letters, and is no plural or other form of it."""
    wanted, found = (_letters(word_form(text)).rstrip(".") for text in (spelling.text, written))
    return wanted == found


def has_capitals(written: str, capitals: str, opens_sentence: bool) -> bool:
    """Whether a mention has the very capitals of a case-sensitive spelling."""
    wanted, found = (
        "".join(filter(str.isalpha, CleanText(text).text)) for text in (capitals, written)
    )
    if wanted == wanted.lower():
        return found == found.lower()
    # `the Netherlands` has another capital to be known by, which `turkey` has not.
    return found == wanted or (opens_sentence and found == wanted[:1].upper() + wanted[1:])


class Spellings:
    """The ways in which some terms' letters can be spread over tokens."""

    def __init__(self, terms: Iterable[Term | Alias]) -> None:
        self.by_letters: dict[str, list[_Spelling]] = defaultdict(list)
        for number, term in enumerate(terms):
            for letters, spelling in _spellings(number, term):
                self.by_letters[letters].append(spelling)
        self.beginnings = {
            letters[:n] for letters in self.by_letters for n in range(1, len(letters) + 1)
        }
        self.first_words = {
            letters[:n]
            for letters, spellings in self.by_letters.items()
            for spelling in spellings
            if spelling.breaks
            for n in (*spelling.breaks, len(letters))
        }


def find_spellings(tokens: Tokens, sought: Spellings) -> Iterator[Spelt]:
    """Every place at which a term's letters are spread over other tokens than its own.

    Some places at which the tokens are the term's own are found too.
    """
    spellings, beginnings, first_words = sought.by_letters, sought.beginnings, sought.first_words
    letters_of = [word if word.isalnum() else _letters(word) for word in tokens.words]
    begins = np.fromiter(map(beginnings.__contains__, letters_of), bool)[tokens.codes]
    is_first = np.fromiter(map(first_words.__contains__, letters_of), bool)[tokens.codes]
    positions = np.flatnonzero(is_first | begins & np.roll(tokens.among({*_HYPHENS, "."}), -1))
    for first, row in zip(positions.tolist(), tokens.rows_of(positions).tolist(), strict=True):
        limit = int(tokens.offsets[row + 1])
        letters, spaces, hyphens = "", set(), set()
        for position in range(first, limit):
            touches = position == first or tokens.touches_previous(position)
            if tokens.word(position) in _HYPHENS:
                # With a space beside it, it is a dash.
                if not (touches and position + 1 < limit and tokens.touches_previous(position + 1)):
                    break
                hyphens.add(len(letters))
                continue
            if not touches:
                spaces.add(len(letters))
            of_token = letters_of[tokens.codes[position]]
            if not of_token or (letters := letters + of_token) not in beginnings:
                break
            for number, breaks, inflected in spellings.get(letters, ()):
                if spaces <= breaks and (hyphens <= breaks or not breaks):
                    ends = (first, position)
                    yield Spelt(number, row, first, position + 1, tuple(ends[n] for n in inflected))


def _letters(word: str) -> str:
    return _BREAK.sub("", word)


def _spellings(number: int, term: Term | Alias) -> Iterator[tuple[str, _Spelling]]:
    """The term's letters, with each form of its first and its last word."""
    words = [token for token in term.tokens if any(map(_letters, token.keys))]
    if not words or sum(len(token.keys[0]) for token in words) > _MAX_LETTERS:
        return
    written = word_form(term.text)
    choices = []
    for place, token in enumerate(words):
        if place in (0, len(words) - 1):
            forms = [(key, False) for key in token.keys] + [(f, True) for f in token.inflections]
            choices.append(forms[:_MAX_FORMS])
        else:
            choices.append([(max(token.keys, key=lambda key: (key in written, len(key))), False)])
    for choice in product(*choices):
        pieces = [piece for form, _ in choice for piece in _BREAK.split(form)[::2] if piece]
        if len(letters := "".join(pieces)) > 2 * _MAX_LETTERS:
            continue
        breaks = frozenset(accumulate(map(len, pieces[:-1])))
        yield letters, _Spelling(number, breaks, tuple(n for n in (0, -1) if choice[n][1]))
        # In `vitamin C.`, the full stop is part of the last token.
        if breaks and letters[-1].isalpha() and len(pieces[-1]) == 1:
            yield letters + ".", _Spelling(number, breaks, ())


def respell(written: str, term: str) -> str:
    """A mention with its term's spaces and hyphens: `ice-creams` as `ice creams`."""
    pieces, model = _BREAK.split(written), _BREAK.split(term)
    if len(pieces) == len(model):
        pieces[1::2] = model[1::2]
        letters = "".join(pieces)
    else:
        head, letters = "".join(model[:-1]), _letters(written)
        if letters.startswith(_letters(head)):
            letters = head + letters.removeprefix(_letters(head))
    return term if letters == term + "." else letters

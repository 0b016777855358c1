"""Turns spaCy's tokens and sentence starts into sentences as they were written.

It works on many passages at once, since Python's time for each token would exceed spaCy's own.
"""

from collections.abc import Container, Iterator, Sequence
from itertools import pairwise, starmap
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coablate.nlp.words import CleanText
from coablate.rpc.request_checks import MAX_SENTENCE_TOKENS

if TYPE_CHECKING:
    from spacy.tokens import Doc

_STOPS = frozenset(".!?…。！？")
_ATTRIBUTES: list[int | str] = ["IDX", "LENGTH", "SPACY", "IS_PUNCT"]


class SplitSentence(NamedTuple):
    """A sentence and its tokens, as written. Footnote marks are in the text but are no tokens."""

    text: str
    tokens: list[str]
    starts: list[int]
    # The index of its first token in the passage.
    first: int
    # Whether it is a further piece of a sentence that was too long.
    was_cut: bool


class Tokenized(NamedTuple):
    """A passage, with spaCy's tokens of its clean text."""

    clean: CleanText
    doc: "Doc"


def cleaned_text(clean: CleanText) -> str:
    # A passage of nothing but marks is a sentence too, and a sentence needs a token.
    return clean.text or clean.written[:1]


def written_places(doc: "Doc", clean: CleanText) -> list[tuple[int, int]]:
    """The characters at which each token starts and ends in the written text."""
    places = [(start, start + length) for start, length in doc.to_array(["IDX", "LENGTH"]).tolist()]
    return list(starmap(clean.written_span, places)) if _is_changed(clean) else places


def _is_changed(clean: CleanText) -> bool:
    return clean.text not in (clean.written, "")


def sentence_table(
    passages: Sequence[Tokenized], opening: Sequence[Sequence[int]], whole: Container[int]
) -> pa.Table:
    """The fields of `SplitSentence`, with the `passage` and each sentence's `index` in it.

    `opening` has, for each passage, the tokens after its first at which spaCy begins a sentence.
    `whole` has the indices of the passages that are known to be one sentence.
    """
    rows, places, texts = [], [np.empty((0, 2), np.int64)], []
    for number, (clean, doc) in enumerate(passages):
        tokens = doc.to_array(_ATTRIBUTES).view(np.int64)
        cuts = [0] if number in whole else _whole_word_cuts(doc, tokens, opening[number])
        if _is_changed(clean):
            tokens[:, :2] = written_places(doc, clean)
            tokens[:, 1] -= tokens[:, 0]
        places.append(tokens[:, :2])
        pieces = [
            (start, start > first)
            for first, end in pairwise([*cuts, len(tokens)])
            for start in _pieces(tokens, first, end)
        ]
        # Footnote marks between two sentences go with the first, unless they touch only the second.
        text, origins = clean.written, [0]
        for start, _ in pieces[1:]:
            before, length, begins = (
                tokens.item(start - 1, 0),
                tokens.item(start - 1, 1),
                tokens.item(start, 0),
            )
            origins.append(text.rfind(" ", before + length, begins) + 1 or begins)
        texts += [text[origin:limit].rstrip(" ") for origin, limit in pairwise([*origins, None])]
        rows += [(number, n, *piece, origins[n]) for n, piece in enumerate(pieces)]
    passage, index, first, was_cut, origin = np.array(rows, np.int64).reshape(-1, 5).T
    sizes = [len(of_passage) for of_passage in places[1:]]
    starts, lengths = np.concatenate(places).T
    offsets = np.append(_before(sizes)[passage] + first, len(starts)).astype(np.int32)
    written = [tokenized.clean.written for tokenized in passages]
    in_all = starts + np.repeat(_before(list(map(len, written)))[:-1], sizes)
    in_sentence = (starts - np.repeat(origin, np.diff(offsets))).astype(np.int32)
    forms = _cut_out("".join(written), in_all, lengths)
    return pa.table(
        {
            "text": pa.array(texts, pa.string()),
            "tokens": pa.ListArray.from_arrays(offsets, forms),
            "starts": pa.ListArray.from_arrays(offsets, in_sentence),
            "first": first,
            "was_cut": was_cut.astype(bool),
            "passage": passage,
            "index": index,
        }
    )


def _before(sizes: Sequence[int] | NDArray[np.int64]) -> NDArray[np.int64]:
    """The sum of the sizes before each, and last that of all."""
    return np.append(0, np.cumsum(sizes, dtype=np.int64))


def _cut_out(text: str, starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> pa.Array:
    """The given stretches of the text, with `_` for any space."""
    data = np.frombuffer(text.replace(" ", "_").encode(), np.uint8)
    # The byte at which each character begins.
    at = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
    sizes = at[starts + lengths] - at[starts]
    offsets = _before(sizes)
    taken = data[np.repeat(at[starts] - offsets[:-1], sizes) + np.arange(offsets[-1])]
    buffers = pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(taken)
    return pa.StringArray.from_buffers(len(starts), *buffers)


def _whole_word_cuts(doc: "Doc", tokens: NDArray[np.int64], opening: Sequence[int]) -> list[int]:
    """spaCy's sentence starts, with no opening quotation mark or dash left on the one before."""
    cuts, has_space, is_mark = [0], tokens[:, 2], tokens[:, 3]
    for proposed in opening:
        cut = proposed
        # Step back over punctuation that touches the sentence's first word.
        while cut > cuts[-1] and not has_space[cut - 1] and is_mark[cut - 1]:
            cut -= 1
        if cut > cuts[-1] and not has_space[cut - 1]:
            # Where no space follows, only a stop can end a sentence.
            if not _STOPS.intersection(doc[cut - 1 : proposed].text):
                continue
            cut = proposed
        if cut > cuts[-1]:
            cuts.append(cut)
    return cuts


def _pieces(tokens: NDArray[np.int64], start: int, end: int) -> Iterator[int]:
    """Cut a long sentence at a clause, or else at a space, to spare the parser and gensim."""
    yield start
    while end - start > MAX_SENTENCE_TOKENS:
        ends = range(start + MAX_SENTENCE_TOKENS, start + MAX_SENTENCE_TOKENS // 2, -1)
        spaces = [cut for cut in ends if tokens[cut - 1, 2]]
        clauses = [cut for cut in spaces if tokens[cut - 1, 3]]
        yield (start := (clauses or spaces or ends)[0])

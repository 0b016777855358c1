"""Text with a tag on every word: `banana_NN`, `banana/NN`, `banana|NN` or `banana/NN/banana`."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from coablate.errors import InputError
from coablate.plugins import Document, OpenFile, corpus_format
from coablate_flows.inputs.corpora.conversion.tokens import SENTENCE_ENDS, detokenize
from coablate_flows.inputs.corpora.limits import MAX_MARKED_UP_BYTES
from coablate_flows.inputs.corpora.recognition import first_lines

_SEPARATORS = "_/|"
_CAPITAL_TAG = re.compile(r"[A-Z][A-Z0-9$+*:.|-]*|\W+")
# The commonest tags of the Penn Treebank and of Universal Dependencies, in a lower-cased text.
_SMALL_TAG = re.compile(
    r"nnp?s?|vb[dgnpz]?|jj[rs]?|rb[rs]?|prp\$?|w?dt|in|to|cc|cd|md"
    r"|noun|propn|verb|aux|ad[jpv]|det|pron|num|part|[cs]conj"
)
# The Penn Treebank's brackets around a phrase and its rule between passages, and XML's tags.
_STRUCTURE = re.compile(r"[][]|={3,}|\^")
_XML_TAG = re.compile(r"</?(?:s|p|text|doc)(?:\s[^<>]*)?>")
_MAX_JOINED_WORDS = 1000


class _Notation(NamedTuple):
    separator: str
    # How many follow each word: 1 for a tag, and 2 for a tag and a lemma.
    fields: int
    # The share of the tokens that are written so.
    share: float


def _tokens(line: str) -> list[str]:
    return [token for token in _XML_TAG.sub(" ", line).split() if not _STRUCTURE.fullmatch(token)]


def _notation(tokens: list[str]) -> _Notation:
    def with_separator(separator: str) -> _Notation:
        counts = Counter(token[1:-1].count(separator) for token in tokens)
        share = 1 - counts[0] / len(tokens) if tokens else 0
        return _Notation(separator, 2 if counts[2] > 4 * counts[1] else 1, share)

    return max(map(with_separator, _SEPARATORS), key=lambda notation: notation.share)


def _is_tagged(lines: list[str]) -> bool:
    tokens = _tokens(" ".join(lines[:50]))
    separator, fields, share = _notation(tokens)
    if len(tokens) < 3 or share < 0.75 or any("\t" in line for line in lines[:3]):
        return False
    parts = [token.rsplit(separator, fields) for token in tokens]
    in_capitals = sum(any(map(_CAPITAL_TAG.fullmatch, tags)) for _, *tags in parts)
    well_known = sum(any(map(_SMALL_TAG.fullmatch, tags)) for _, *tags in parts)
    # Other small tags, as in the Brown corpus, look like paths until punctuation has one too.
    return in_capitals + well_known >= 0.75 * len(tokens) or any(
        word in SENTENCE_ENDS and len(tags[0]) <= 5 for word, *tags in parts if tags
    )


@corpus_format("tagged", first_lines=_is_tagged, priority=1)
def read_tagged(file: OpenFile) -> Iterator[Document]:
    """A file of tagged words is a document, without the tags."""
    tokens = _tokens(" ".join(first_lines(file)))
    notation = _notation(tokens)
    if tokens and notation.share < 0.5:
        raise InputError(
            f"{file.where} does not begin with tagged words, such as `banana_NN` or `banana/NN`. "
            "Give another format."
        )
    is_punctuated = not SENTENCE_ENDS.isdisjoint(_word(token, notation) for token in tokens)
    yield Document(file.name, "", map(detokenize, _paragraphs(file, notation, is_punctuated)))


def _word(token: str, notation: _Notation) -> str:
    word, *tags = token.rsplit(notation.separator, notation.fields)
    # The Penn Treebank's mark for a word that is understood but not there.
    return "" if tags == ["-NONE-"] else word.replace("\\/", "/")


def _paragraphs(file: OpenFile, notation: _Notation, is_punctuated: bool) -> Iterator[list[str]]:
    """Each line's words, with those of the next lines if its last sentence goes on there."""
    held: list[str] = []
    # The Penn Treebank has each noun phrase on a line of its own.
    by_phrases = "\n[ " in file.head()
    for line in file.lines(MAX_MARKED_UP_BYTES):
        words = [word for token in _tokens(line) if (word := _word(token, notation))]
        is_open = is_punctuated and SENTENCE_ENDS.isdisjoint(held[-2:])
        goes_on = words and is_open and (by_phrases or words[0][0].islower() or words[0] in ".,;:")
        if held and (not goes_on or len(held) > _MAX_JOINED_WORDS):
            yield held
            held = []
        held += words
    yield held

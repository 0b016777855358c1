"""Normalises text, and cuts it into passages that are short enough for spaCy."""

import html
import re
import unicodedata
from collections.abc import Iterator

MAX_PASSAGE_CHARACTERS = 10_000

# A byte order mark, a soft hyphen or a zero-width space would hide a word from every rule.
_INVISIBLE = re.compile("[\ufeff\u00ad\u200b\u2060]")
_WHITESPACE = re.compile(r"\s{2,}|[^\S ]")
# html.unescape alone would also take the `&copy` in `a=1&copy=2`.
_ENTITY = re.compile(r"&#?\w{1,32};")
_UP_TO_SENTENCE_END = re.compile(
    r".*[.!?…][\"'”’»)\]]?(?:\[[\w ]{1,30}\]|[⁰¹²³⁴-⁹*†‡])* (?![a-záéíóúñ])"
)


def normalize(text: str) -> str:
    """The text in NFC, with single plain spaces, the only ones at which gensim splits."""
    # Most lines need neither search, and this check is far faster.
    if text.isprintable() and "  " not in text:
        return unicodedata.normalize("NFC", text).strip()
    visible = _INVISIBLE.sub("", text)
    return _WHITESPACE.sub(" ", unicodedata.normalize("NFC", visible)).strip()


def unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def cut_passages(text: str) -> Iterator[str]:
    """Cut normalised text after a sentence if possible, else at a space, else anywhere."""
    start = 0
    while len(text) - start > MAX_PASSAGE_CHARACTERS:
        head = text[start : start + MAX_PASSAGE_CHARACTERS]
        sentences = _UP_TO_SENTENCE_END.match(head)
        length = sentences.end() if sentences else head.rfind(" ") + 1 or len(head)
        if passage := head[:length].strip():
            yield passage
        start += length
    if rest := text[start:].strip():
        yield rest


def vocabulary_word(term: str) -> str:
    """A term as an entry of a vocabulary, with `_` for its spaces."""
    return term.replace(" ", "_")


def is_plain_word(word: str) -> bool:
    return word.isalpha() and word.islower()


def marked_pieces(text: str, spans: list[list[int]]) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it lies in one of the sorted spans.

    Spans that overlap make one piece.
    """
    joined: list[list[int]] = []
    for start, end in spans:
        if joined and start < joined[-1][1]:
            joined[-1][1] = max(joined[-1][1], end)
        elif start < end:
            joined.append([start, end])
    done = 0
    for start, end in joined:
        yield text[done:start], False
        yield text[start:end], True
        done = end
    yield text[done:], False

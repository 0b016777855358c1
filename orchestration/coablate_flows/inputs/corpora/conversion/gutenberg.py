"""Drops what Project Gutenberg puts round a book: its header, its markers and its licence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

_NAME = r"(the |this )?(\w+ )?project gutenberg"
_START = re.compile(rf"\W*\*\s*start of {_NAME}|\W*\*end\W*the small print", re.IGNORECASE)
_END = re.compile(rf"\W*\*\s*end of {_NAME}", re.IGNORECASE)
# Without asterisks it might be anyone's sentence, so it counts only in a book.
_PLAIN_END = re.compile(rf"\W*end of {_NAME}(['’]s|\W+e-?(book|text))", re.IGNORECASE)
_HEADER = re.compile(
    rf"\W*({_NAME}('s .*, by |('s)?\W+e-?(book|text)\b)|this e-?book is for the use of anyone"
    "|copyright laws are changing)",
    re.IGNORECASE,
)
_FIELD = re.compile(
    r"\W?(title|author|editor|translator|illustrator|language|credits|(release|posting) date):",
    re.IGNORECASE,
)
_LAST_OF_LICENCE = re.compile(r"about new e-?books|end: full license", re.IGNORECASE)
_OF_A_LICENCE = re.compile(
    r"gutenberg|\be-?(book|text)|licen[cs]e|donation|terms of use|copyright|electronic work"
    r"|^\W*(section \d|1\.[A-F]\.)|should be named|updated editions|https?://",
    re.IGNORECASE,
)
# The licence has about 20,000 characters. What goes on for longer than this is other text.
_MOST_HELD_CHARACTERS = 100_000
_MOST_MARKER_LINES = 3
_MOST_OTHER_PIECES = 2


def without_boilerplate(lines: Iterable[str], counts: Counter[str]) -> Iterator[str]:
    """The lines between the markers, of one book or several. Other text passes unchanged."""
    lines = iter(lines)
    # Lines that may be a header's or a licence's are held until that is known.
    held: list[str] = []
    size, is_in_a_book, follows_a_book = 0, False, False

    def released(precedes_a_book: bool = False) -> list[str]:
        nonlocal size, follows_a_book
        kept = _after_last_of_licence(held) if follows_a_book else held[:]
        kept = _without_header(kept) if precedes_a_book else kept
        kept = _without_licence(kept) if follows_a_book else kept
        if len(kept) < len(held) or precedes_a_book:
            counts["dropped_gutenberg_lines"] += len(held) - len(kept) + precedes_a_book
        held.clear()
        size, follows_a_book = 0, False
        return kept

    for line in lines:
        if held or "utenberg" in line or "UTENBERG" in line or "*END" in line:
            if _START.match(line):
                yield from released(precedes_a_book=True)
                yield from _after_marker(line, lines)
                is_in_a_book = True
                continue
            is_end = _END.match(line) or (is_in_a_book and _PLAIN_END.match(line))
            if is_end and not follows_a_book:
                yield from released()
                is_in_a_book, follows_a_book = False, True
        if not (held or follows_a_book or _HEADER.match(line) or _FIELD.match(line)):
            yield line
            continue
        held.append(line)
        size += len(line) + 1
        if size > _MOST_HELD_CHARACTERS:
            yield from released()
    yield from released()


def _without_header(lines: list[str]) -> list[str]:
    """Of the lines before a book, those that are another text's."""
    end = next((n for n, line in enumerate(lines) if _HEADER.match(line)), len(lines))
    pieces = list(_pieces(lines[:end]))
    while pieces and (_FIELD.match(pieces[-1][0]) or not pieces[-1][0].strip()):
        pieces.pop()
    return [line for piece in pieces for line in piece]


def _after_last_of_licence(lines: list[str]) -> list[str]:
    ends = (n for n, line in enumerate(lines, 1) if _LAST_OF_LICENCE.search(line))
    return lines[max(ends, default=0) :]


def _without_licence(lines: list[str]) -> list[str]:
    """The lines without what is left of a licence, which is known by its words."""
    kept: list[str] = []
    others = 0
    for piece in _pieces(lines):
        if others <= _MOST_OTHER_PIECES and _OF_A_LICENCE.search(" ".join(piece)):
            others = 0
        else:
            others += bool(piece[0].strip())
            kept += piece
    return kept


def _pieces(lines: Iterable[str]) -> Iterator[list[str]]:
    """Each blank line, and each run of lines up to a blank one or to a final mark."""
    piece: list[str] = []
    for line in lines:
        if piece and not line.strip():
            yield piece
            piece = []
        piece.append(line)
        if line.rstrip()[-1:] in ".!?*":
            yield piece
            piece = []
    if piece:
        yield piece


def _after_marker(first: str, lines: Iterator[str]) -> list[str]:
    """The lines that were read and are no part of a marker, which a long title wraps."""
    taken = [first]
    while not taken[-1].rstrip().endswith("*"):
        taken.append(next(lines, ""))
        if not taken[-1].strip() or len(taken) > _MOST_MARKER_LINES:
            return ["", *taken[1:]]
    return [""]

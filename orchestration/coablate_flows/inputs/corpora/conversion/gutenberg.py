"""Drops what Project Gutenberg puts round a book: its header, its markers and its licence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

_START = re.compile(
    r"\W*start of (the |this )?project gutenberg|\*end\W*the small print", re.IGNORECASE
)
_END = re.compile(r"\W*end of (the |this )?project gutenberg", re.IGNORECASE)
# The licence has about 20,000 characters. What goes on for longer than this is other text.
_MOST_HELD_CHARACTERS = 100_000
_MOST_MARKER_LINES = 3


def without_boilerplate(lines: Iterable[str], counts: Counter[str]) -> Iterator[str]:
    """The lines between the markers, of one book or several. Other text passes unchanged."""
    lines = iter(lines)
    # From a mention of Gutenberg on, lines are held until it is known whether they are a book's.
    held: list[str] = []
    size, follows_a_book = 0, False
    for line in lines:
        if not held and "utenberg" not in line and "UTENBERG" not in line:
            yield line
            continue
        if _START.match(line):
            counts["dropped_gutenberg_lines"] += len(held) + 1
            held, size, follows_a_book = [], 0, False
            yield from _after_marker(line, lines)
            continue
        if _END.match(line) and not follows_a_book:
            yield from held
            held, size, follows_a_book = [], 0, True
        held.append(line)
        size += len(line) + 1
        if size > _MOST_HELD_CHARACTERS:
            yield from held
            held, size, follows_a_book = [], 0, False
    if follows_a_book:
        counts["dropped_gutenberg_lines"] += len(held)
    else:
        yield from held


def _after_marker(first: str, lines: Iterator[str]) -> list[str]:
    """The lines that were read and are no part of a marker, which a long title wraps."""
    taken = [first]
    while not taken[-1].rstrip().endswith("*"):
        taken.append(next(lines, ""))
        if not taken[-1].strip() or len(taken) > _MOST_MARKER_LINES:
            return ["", *taken[1:]]
    return [""]

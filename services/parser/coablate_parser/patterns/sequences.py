"""Matches a sequence of words with repeats, in a time that no pattern can make explode.

spaCy's Matcher follows every way in which the repeats can share the words. Here only the set of
places that can be reached is kept. Such a set is an integer, whose bit `n` stands for word `n`.
"""

from collections.abc import Sequence
from typing import NamedTuple


class Repeat(NamedTuple):
    """How many words an entry of a pattern takes."""

    least: int = 1
    # None is any number.
    most: int | None = 1
    # Whether its word must fail the entry's tests.
    is_negated: bool = False


def longest_matches(
    repeats: Sequence[Repeat], fitting: Sequence[int], length: int
) -> list[tuple[int, int]]:
    """Each match's first word and the word after it. Of those that overlap, the longest counts.

    `fitting` has, for each entry, the set of the words that pass its tests.
    """
    steps = _steps(repeats, fitting, length)
    if not _ends(steps, (1 << length) - 1):
        return []
    matches = []
    for start in range(length):
        if ends := _ends(steps, 1 << start):
            matches += [(start, end) for end in range(start + 1, length + 1) if ends >> end & 1]
    chosen, taken = [], 0
    for start, end in sorted(matches, key=lambda match: (match[0] - match[1], match[0])):
        words = (1 << end) - (1 << start)
        if not taken & words:
            chosen.append((start, end))
            taken |= words
    return chosen


def shares(
    repeats: Sequence[Repeat], fitting: Sequence[int], length: int, start: int, end: int
) -> list[int]:
    """The word at which each entry begins in a match, and then the match's end.

    An earlier entry takes as many words as it can.
    """
    steps, edges = _steps(repeats, fitting, length), [start]
    for number, step in enumerate(steps, 1):
        reached = _ends([step], 1 << edges[-1])
        places = (place for place in range(end, -1, -1) if reached >> place & 1)
        edges.append(next(p for p in places if _ends(steps[number:], 1 << p) >> end & 1))
    return edges


def _steps(
    repeats: Sequence[Repeat], fitting: Sequence[int], length: int
) -> list[tuple[Repeat, int]]:
    everywhere = (1 << length) - 1
    return [
        (repeat, everywhere & ~words if repeat.is_negated else words)
        for repeat, words in zip(repeats, fitting, strict=True)
    ]


def _ends(steps: Sequence[tuple[Repeat, int]], places: int) -> int:
    """Where the pattern can end, if it may start at these places."""
    for repeat, words in steps:
        for _ in range(repeat.least):
            places = (places & words) << 1
            if not places:
                return 0
        if repeat.most is None:
            # The sum's carry runs to the end of each run of fitting words.
            places |= ((places & words) + words) ^ words
            continue
        for _ in range(repeat.most - repeat.least):
            further = places | (places & words) << 1
            if further == places:
                break
            places = further
    return places

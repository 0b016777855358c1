"""Strips from a table's cell what is no part of its term: punctuation and sense suffixes."""

import re
from collections.abc import Iterable, Mapping

_QUOTES = "\"'`´‘’‚“”„«»‹›"
_STRAY_START = re.compile(
    rf"(?:[{_QUOTES}\s_,;:!?¿¡…*•·\[{{<]|[-–—](?!\d)|\.(?!\w)|\((?![^()]*\)))*"
)
# These two are matched on the reversed cell, so that they are tried in one place only.
# The last character of `a*`, `o-` or `km²` belongs to the term.
_STRAY_END = re.compile(
    rf"(?:\]\d+\[|[{_QUOTES}\s_.,;:!?…。，/\\\]}}>]|[-–—*†]+(?!\w(?!\w))|\)(?![^()]*\()"
    r"|[⁰¹²³⁴-⁹]++(?=\w{3}))*"
)
_SENSES = re.compile(r"(?:\)[^()]*\(|[_ ])*")
_ABBREVIATION = re.compile(
    r"(?:\b\w{1,3}\. ?[^\W\d]{1,2}|(?<![^\W_])(?:jr|sr|mrs?|ms|dr|st|inc|ltd|co|corp|bros|etc))$",
    re.IGNORECASE,
)
_INNER_MARKS = re.compile(r'["“”«»\[\]{}<>]')


def without_punctuation(cell: str) -> str:
    """`yellow` for `yellow.` or `“yellow”`. `washington d.c.`, `c++` and `.net` stay whole."""
    start, end = _length(_STRAY_START, cell), len(cell) - _length(_STRAY_END, cell[::-1])
    term = cell[start:end]
    # In `"big" apple`, the first mark closes further on.
    if _INNER_MARKS.search(term):
        return cell.strip("_ ")
    if cell[end : end + 1] == "." and _ABBREVIATION.search(term):
        return f"{term}."
    return term


def bare_term(cell: str) -> str:
    """`bat` for `bat_(animal)`, with or without punctuation round it."""
    while True:
        term = without_punctuation(cell[: len(cell) - _length(_SENSES, cell[::-1])])
        if term == cell:
            return term
        cell = term


def _length(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.match(text)
    return match.end() if match else 0


def with_capitals(typed: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Of terms with their typed spellings, those that the file never has in lower case."""
    capitals: dict[str, str] = {}
    for term, spelling in typed:
        if term not in capitals or spelling == term:
            capitals[term] = spelling
    return {term: spelling for term, spelling in capitals.items() if spelling != term}


class TableCapitals(dict[str, str]):
    """The capitals of a table's terms, which a spreadsheet may have added to a whole column."""

    def __init__(self, capitals: Mapping[str, str], meant: Iterable[str] = ()) -> None:
        super().__init__(capitals)
        # The terms that the file marks as case-sensitive.
        self.meant = frozenset(meant)

"""Averages the cells of a table of ratings, and points out those that may be no ratings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from coablate.data.pairs import Pair
from coablate.errors import require
from coablate_flows.inputs.datasets.pair_files import concept_word
from coablate_flows.inputs.datasets.ratings.records import number_in
from coablate_flows.inputs.listings import Listing
from coablate_flows.inputs.sheets import MAX_CELL_CHARACTERS, Sheet

_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[,.]\d{3}")
# Survey programs write these for a missing answer.
_CODES = {sign * nines for sign in (1, -1) for nines in (99, 999, 9999)} | {-9}


class Cell(NamedTuple):
    line: int
    concept: str
    trait: str
    text: str


class Ratings(NamedTuple):
    means: dict[Pair, float]
    # The number of ratings behind each mean, and the line of the first.
    counts: dict[Pair, int]
    lines: dict[Pair, int]
    notices: list[str]


def averaged(sheet: Sheet, cells: Sequence[Cell], notices: Sequence[str]) -> Ratings:
    values: dict[Pair, list[float]] = defaultdict(list)
    lines: dict[Pair, int] = {}
    words = {term: concept_word(term) for term in {t for cell in cells for t in cell[1:3]}}
    for line, concept, trait, text in cells:
        pair, value = Pair(words[concept], words[trait]), number_in(text)
        for role, term in zip(Pair._fields, pair, strict=True):
            if not any(map(str.isalnum, term)) or len(term) > MAX_CELL_CHARACTERS:
                raise sheet.error(line, f"the {role} is missing, or no word. Fill it in")
        if value is None:
            raise sheet.error(
                line,
                f"the rating of {pair.trait} is {text[:60]!r}. Give a number, or leave it empty",
            )
        values[pair].append(value)
        lines[pair] = min(line, lines.get(pair, line))
    require(values, f"{sheet.source} has no ratings. Fill some in.")
    _refuse_thousands(sheet, cells)
    _refuse_codes(sheet, cells)
    means = {pair: fmean(values[pair]) for pair in sorted(values)}
    counts = {pair: len(own) for pair, own in values.items()}
    return Ratings(means, counts, lines, [*notices, *_notices(values, words)])


def _refuse_thousands(sheet: Sheet, cells: Sequence[Cell]) -> None:
    """`1,200` may be over a thousand beside `1.5` or `700`, and so may `1.200` beside `1,5`."""
    commas, points = ([cell for cell in cells if mark in cell.text] for mark in ",.")
    has_hundreds = bool(commas) and any(
        abs(number_in(cell.text) or 0) >= 100 for cell in cells if "," not in cell.text
    )
    for mark, own, is_doubtful in (
        ("comma", commas, points or has_hundreds),
        ("point", points, commas),
    ):
        if own and is_doubtful and all(_THOUSANDS.fullmatch(cell.text) for cell in own):
            raise sheet.error(
                own[0].line,
                f"the {mark} in {own[0].text} may part thousands or decimals. Write thousands "
                "without a mark, and all decimals with the same one",
            )


def _refuse_codes(sheet: Sheet, cells: Sequence[Cell]) -> None:
    """One -99 among ratings from 1 to 7 would outweigh all the others of its mean."""
    lines = {value: c.line for c in reversed(cells) if (value := number_in(c.text)) is not None}
    if len(scale := lines.keys() - _CODES) < 2:
        return
    low, high = min(scale), max(scale)
    for code in sorted(lines.keys() & _CODES):
        if max(code - high, low - code) > high - low:
            raise sheet.error(
                lines[code],
                f"{code:g} looks like a code for a missing answer, since the other ratings run "
                f"from {low:g} to {high:g}. Empty those cells or, if it is a true rating, "
                "multiply all the ratings by 10, which changes no result",
            )


def _notices(values: Mapping[Pair, Sequence[float]], words: Mapping[str, str]) -> Iterator[str]:
    """`words` has the term of each cell that names one."""
    if (most := max(map(len, values.values()))) > 1:
        yield f"the ratings of one concept and trait are averaged, up to {most:,} of them"
    senses = defaultdict(list)
    for cell, word in sorted(words.items()):
        senses[word].append(cell)
    if merged := [" = ".join(own) for own in senses.values() if len(own) > 1]:
        yield Listing("these are read as one term", merged).brief(10)

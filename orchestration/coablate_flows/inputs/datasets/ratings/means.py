"""Averages the cells of a table of ratings, and points out those that may be no ratings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from statistics import fmean
from typing import NamedTuple

from coablate.data.pairs import MAX_RATED_CELLS, MAX_RATED_TRAITS, Pair
from coablate.errors import InputError, require
from coablate_flows.inputs.datasets.names.columns import typed_in
from coablate_flows.inputs.datasets.pair_files import concept_word
from coablate_flows.inputs.datasets.ratings.margins import SUMMARIES, refuse_margins
from coablate_flows.inputs.datasets.ratings.missing import NO_CODE, NO_RATING, refuse_codes
from coablate_flows.inputs.datasets.ratings.records import number_in
from coablate_flows.inputs.datasets.terms import with_capitals
from coablate_flows.inputs.listings import Listing
from coablate_flows.inputs.sheets import MAX_CELL_CHARACTERS, Sheet

_MAX_CONCEPTS = 100_000
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[,.]\d{3}")

# A line, and the concept, trait and rating that are typed on it.
Cell = tuple[int, str, str, str]


class Ratings(NamedTuple):
    means: dict[Pair, float]
    # The number of ratings behind each mean, and the line of the first.
    counts: dict[Pair, int]
    lines: dict[Pair, int]
    capitals: dict[str, str]
    notices: list[str]
    # The concepts whose capitals are meant.
    case_sensitive: Set[str] = frozenset()


def averaged(
    sheet: Sheet, cells: Iterable[Cell], missing: Sequence[str], notices: list[str]
) -> Ratings:
    values: dict[tuple[str, str], list[float]] = defaultdict(list)
    lines: dict[tuple[str, str], int] = {}
    # By a cell's text: its term, and the first line that has it as a rating.
    concepts: dict[str, str] = {}
    traits: dict[str, str] = {}
    texts: dict[str, int] = {}
    codes, coded = {*missing, *map(number_in, missing)} - {None}, 0
    for line, concept, trait, text in cells:
        if (value := number_in(text)) is None and text.lower() in NO_RATING:
            continue
        if value in codes or text.lower() in codes:
            coded += 1
            continue
        if concept not in concepts or trait not in traits:
            concepts[concept] = concepts.get(concept) or _term(sheet, line, "concept", concept)
            traits[trait] = traits.get(trait) or _term(sheet, line, "trait", trait)
            _check_size(sheet, len(concepts), len(traits))
        pair = concepts[concept], traits[trait]
        if value is None:
            raise sheet.error(
                line,
                f"the rating of {pair[1]} is {text[:60]!r}. Give a number, leave it empty, or name "
                "it with the key `missing`",
            )
        values[pair].append(value)
        lines.setdefault(pair, line)
        texts.setdefault(text, line)
    require(values, f"{sheet.source} has no ratings. Fill some in.")
    _refuse_thousands(sheet, texts)
    if NO_CODE not in missing:
        refuse_codes(sheet, {number_in(text) or 0.0: line for text, line in texts.items()})
    if coded:
        notices.append(f"{coded:,} of the answers are missing, since `missing` names their codes")
    pairs = list(map(Pair._make, sorted(values)))
    words = concepts | traits
    ratings = Ratings(
        {pair: fmean(values[pair]) for pair in pairs},
        {pair: len(values[pair]) for pair in pairs},
        {pair: lines[pair] for pair in pairs},
        with_capitals((word, typed_in(cell, word)) for cell, word in words.items()),
        notices,
    )
    refuse_margins(sheet, ratings.means, ratings.lines)
    notices += _notices(ratings.counts, {cell.lower(): word for cell, word in words.items()})
    return ratings


def _term(sheet: Sheet, line: int, role: str, cell: str) -> str:
    term = concept_word(cell.lower())
    if not term and cell.lower().strip("()") in SUMMARIES:
        raise sheet.error(line, f"the {role} {cell!r} seems to sum up the others. Delete it")
    if not any(map(str.isalnum, term)) or len(term) > MAX_CELL_CHARACTERS:
        raise sheet.error(line, f"the {role} is missing, or no word. Fill it in")
    return term


def _check_size(sheet: Sheet, concepts: int, traits: int) -> None:
    if concepts > _MAX_CONCEPTS or traits > MAX_RATED_TRAITS or concepts * traits > MAX_RATED_CELLS:
        raise InputError(
            f"{sheet.source} is over the limit of {_MAX_CONCEPTS:,} concepts, {MAX_RATED_TRAITS} "
            f"traits, or {MAX_RATED_CELLS:,} pairs of the two. Divide the file."
        )


def _refuse_thousands(sheet: Sheet, lines: Mapping[str, int]) -> None:
    """Refuse a mark that may part thousands.

    `1,200` may be over a thousand beside `1.5` or `700`, and so may `1.200` beside `1,5`.
    """
    commas, points = ([text for text in lines if mark in text] for mark in ",.")
    has_hundreds = any(abs(number_in(text) or 0) >= 100 for text in lines if "," not in text)
    for mark, texts, is_doubtful in (
        ("comma", commas, points or has_hundreds),
        ("point", points, commas),
    ):
        if texts and is_doubtful and all(map(_THOUSANDS.fullmatch, texts)):
            raise sheet.error(
                lines[texts[0]],
                f"the {mark} in {texts[0]} may part thousands or decimals. Write thousands "
                "without a mark, and all decimals with the same one",
            )


def _notices(counts: Mapping[Pair, int], words: Mapping[str, str]) -> Iterator[str]:
    """Notices about the terms. `words` has the term of each cell that names one."""
    if (most := max(counts.values())) > 1:
        yield f"the ratings of one concept and trait are averaged, up to {most:,} of them"
    senses = defaultdict(list)
    for cell, word in sorted(words.items()):
        senses[word].append(cell)
    if merged := [" = ".join(cells) for cells in senses.values() if len(cells) > 1]:
        yield Listing("these are read as one term", merged).brief(10)

"""Refuses a row or column of ratings that sums up the others."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from coablate.data.pairs import Pair
from coablate_flows.inputs.sheets import Sheet

# What spreadsheets, pandas and R call a row or column that sums up the others.
SUMMARIES = (
    *("mean", "average", "avg", "median", "sum", "total", "totals", "grand total", "all"),
    *("overall", "promedio", "total general"),
)
_NO_TRAITS = ("all", "overall", "total", "totals", "grand total", "sum")
_CLOSING_ROWS = 6

# A value, and the values that it may sum up.
_Margin = tuple[float, Sequence[float]]


def refuse_margins(sheet: Sheet, means: Mapping[Pair, float], lines: Mapping[Pair, int]) -> None:
    rows: dict[str, dict[str, float]] = defaultdict(dict)
    first_lines: dict[str, int] = {}
    of_traits: dict[str, int] = {}
    for pair in sorted(means, key=lines.__getitem__):
        rows[pair.concept][pair.trait] = means[pair]
        first_lines.setdefault(pair.concept, lines[pair])
        of_traits.setdefault(pair.trait, lines[pair])
    for concept in _summary_rows(rows):
        raise sheet.error(first_lines[concept], "this row seems to sum up the others. Delete it")
    for trait, line in of_traits.items():
        margins = (
            (row[trait], [value for other, value in row.items() if other != trait])
            for row in rows.values()
            if trait in row
        )
        if trait in _NO_TRAITS or _are_computed(margins, least=3, of_least=2):
            problem = f"the trait {trait!r} seems to sum up the others. Delete its rows or column"
            raise sheet.error(line, problem)


def _summary_rows(rows: Mapping[str, Mapping[str, float]]) -> Iterable[str]:
    """Under a name such as `All`, a row may be anywhere, since sorting moves it.

    Under any other name it is the first or among the last, and its figures must fit closely.
    """

    def margins(concept: str, others: Sequence[str]) -> Iterable[_Margin]:
        for trait, value in rows[concept].items():
            column = [rows[c][trait] for c in others if c != concept and trait in rows[c]]
            if column:
                yield value, column

    concepts = list(rows)
    for name in sorted(rows.keys() & SUMMARIES):
        found = list(margins(name, concepts))
        if len(found) > 1 and all(_roughly_sums_up(*margin) for margin in found):
            yield name
    for place in (0, *range(len(concepts))[-_CLOSING_ROWS:]):
        if _are_computed(margins(concepts[place], concepts[:place] or concepts), 2, of_least=3):
            yield concepts[place]


def _roughly_sums_up(value: float, others: Sequence[float]) -> bool:
    # A margin is rounded, and is taken over the raters and not over the concepts' means.
    slack = (max(others) - min(others)) / 20
    return abs(value - fmean(others)) <= slack or math.isclose(value, sum(others), rel_tol=0.01)


def _are_computed(margins: Iterable[_Margin], least: int, of_least: int) -> bool:
    """Whether all the values are the others' means, or all their sums, or all their deviations.

    `least` of them must each stand for `of_least` values that differ.
    """
    kinds, telling = {0, 1, 2}, 0
    for value, others in margins:
        mean = fmean(others)
        deviation = math.sqrt(sum((x - mean) ** 2 for x in others) / max(len(others) - 1, 1))
        rounding = 0.05 if round(value, 1) == value else 0.005
        slack = min(rounding, deviation / 20) + 1e-9
        figures = mean, sum(others), deviation
        kinds = {kind for kind in kinds if abs(value - figures[kind]) <= slack}
        if not kinds:
            return False
        telling += len(others) >= of_least and deviation > 0 and value != 0
    return telling >= least

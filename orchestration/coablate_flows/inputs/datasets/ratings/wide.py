"""Tells the traits of a wide table of ratings from its other columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from coablate.errors import InputError, require
from coablate_flows.inputs.datasets.ratings.missing import NO_RATING
from coablate_flows.inputs.datasets.ratings.records import Records, number_in
from coablate_flows.inputs.listings import Listing

RATERS = "participant|rater|subject|worker|annotator|respondent"

_MEAN = "mean|m|avg|average|media"
_SPREAD = "sd|se|sem|std|stdev|stddev|var|variance|ci"
# These columns of numbers are about the rater or the row, or sum up other columns.
_BOOKKEEPING = re.compile(
    rf"|all|\(all\)|overall|totals|(.*[_.(])?({RATERS}|{_SPREAD}|id|index|trial|session|block|condition"
    "|group|age|gender|sex|year|n|count|time|rt|seconds|duration|mean|avg|average|median|total|sum"
    "|frequency|rating|score|unnamed:)([_.)].*)?"
)


def _marked(marks: str) -> re.Pattern[str]:
    """A column's trait and the statistic that its name marks.

    As in `red.mean`, `mean_red`, `red_(m)`, `red_mean_rating` and Warriner's `v.mean.sum`.
    """
    mark = rf"\(?(?:{marks})\)?(?:[_.](?:rating|score|sum))?"
    return re.compile(rf"(?P<before>.+?)[_.(]+{mark}|{mark}[_.(]+(?P<after>.+?)\)?")


_OF_A_MEAN, _OF_A_SPREAD = _marked(_MEAN), _marked(_SPREAD)


def holds_numbers(cells: Sequence[str]) -> bool:
    counts = Counter(cells)
    filled = {cell: count for cell, count in counts.items() if cell.lower() not in NO_RATING}
    numbers = sum(count for cell, count in filled.items() if number_in(cell) is not None)
    return 2 * numbers > sum(filled.values())


def trait_of(table: Records, column: str) -> str:
    """The trait that a column rates: `red` for both `red` and `red.mean`."""
    return _stem(_OF_A_MEAN, _parted(tuple(table.columns))[column]) or table.headings[column]


def column_of(table: Records, trait: str) -> str:
    """The column of a trait that a study names, which may be that of its mean."""
    parted = _parted(tuple(table.columns))
    return next((name for name in parted if _stem(_OF_A_MEAN, parted[name]) == trait), trait)


def trait_columns(table: Records, concepts: str, notices: list[str]) -> list[str]:
    """The columns that hold mostly numbers, and are not about the rater or the row."""
    numeric = [n for n, cells in table.columns.items() if n != concepts and holds_numbers(cells)]
    # A second table mostly describes the concepts, with such numbers as their lengths.
    traits = _rated([name for name in numeric if name not in table.joined]) or _rated(numeric)
    unmarked = [n for n in numeric if n not in traits and not _BOOKKEEPING.fullmatch(n)]
    if len(traits) == 1 and len(unmarked) > 1:
        raise InputError(
            f"{table.sheet.source} marks only {traits[0]} as a mean, so it is not clear whether "
            f"{', '.join(unmarked)} are traits too. Name the traits with a study's key `traits`, "
            "or delete the other columns."
        )
    require(
        len(traits) > 1,
        f"{table.sheet.source} has neither the columns trait and rating, nor a column of numbers "
        f"for each of two traits or more. Rename its columns, which are "
        f"{', '.join(filter(None, table.columns))}.",
    )
    heading = (
        f"the concepts are in {concepts or 'the first column'}, and the traits are these columns"
    )
    notice = Listing(heading, sorted(traits)).brief(30)
    if others := [name for name in table.columns if name and name not in (concepts, *traits)]:
        notice += f". Not read: {', '.join(others)}. A study's key `traits` chooses others"
    notices.append(notice)
    return sorted(traits)


def _rated(numeric: Collection[str]) -> list[str]:
    parted = _parted(tuple(numeric))
    means = _means_of_norms(parted.values())
    rated = set(means or (n for n in parted.values() if not _BOOKKEEPING.fullmatch(n)))
    return [name for name in numeric if parted[name] in rated]


@lru_cache(maxsize=4)
def _parted(columns: tuple[str, ...]) -> dict[str, str]:
    """Each name, with `_` before a statistic that is run into it, as in `VisualSD`.

    `dense` and `warm` end as such names do, so another column must bear the reading out.
    """

    def readings(marks: str) -> dict[str, tuple[str, str]]:
        return {
            stem: (name, mark)
            for mark in marks.split("|")
            for name in columns
            for stem in (name.removesuffix(mark), name.removeprefix(mark))
            if stem != name and len(stem) > 2 and stem[0].isalnum() and stem[-1].isalnum()
        }

    means, spreads, plain_means = readings(_MEAN), readings(_SPREAD), readings("mean|avg")
    taken = [(stem, of[stem]) for stem in means.keys() & spreads for of in (means, spreads)]
    taken += [item for item in readings("sd|std|stdev").items() if item[0] in columns]
    if len(plain_means) > 1:
        taken += plain_means.items()
    return {name: name for name in columns} | {n: f"{stem}_{mark}" for stem, (n, mark) in taken}


def _stem(marked: re.Pattern[str], column: str) -> str:
    found = marked.fullmatch(column)
    return (found["before"] or found["after"]) if found else ""


def _means_of_norms(columns: Collection[str]) -> list[str]:
    """The columns that published norms mark as a trait's mean.

    Their other numbers describe the word.
    """
    stems = {name: _stem(_OF_A_MEAN, name) for name in columns}
    means = {name: stem for name, stem in stems.items() if not _BOOKKEEPING.fullmatch(stem)}
    with_spread = {_stem(_OF_A_SPREAD, name) for name in columns}
    if len(means) < 2 and with_spread.isdisjoint(means.values()):
        return []
    unmarked = with_spread.intersection(columns) - {"", *means.values()}
    return [*means, *(name for name in unmarked if not _BOOKKEEPING.fullmatch(name))]

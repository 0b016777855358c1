"""Reads ratings, long or wide, and averages those of one concept and trait."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate_flows.inputs.datasets.pair_files import concept_word
from coablate_flows.inputs.datasets.ratings import wide
from coablate_flows.inputs.datasets.ratings.joining import joined
from coablate_flows.inputs.datasets.ratings.margins import SUMMARIES
from coablate_flows.inputs.datasets.ratings.means import Cell, Ratings, averaged
from coablate_flows.inputs.datasets.ratings.records import Records, number_in, read_records
from coablate_flows.inputs.fields import DISTINCT, ONE_OR_MORE, SOME, InputPath, Section
from coablate_flows.inputs.listings import Listing
from coablate_flows.inputs.sheets import column_name
from coablate_flows.inputs.truth_values import truth_value

# Of each list, the first that a table has is taken.
_CONCEPTS = ("concept", "word", "object", "display_name", "dimension", "axis", "scale", "item")
_TRAITS = ("trait", "feature", "attribute", "property", "colour", "color")
RATING_COLUMNS = ("rating", "mean_rating", "rating_mean", "score", "mean", "m", "response", "value")
_RATER_COLUMN = re.compile(f"(.*[_.])?({wide.RATERS})([_.].*)?")
_BELOW_SUMMARY = ("sd", "std", "stdev", "se", "variance", "min", "max", "n", "count")


def _as_text(value: Any) -> Any:
    return normalize(str(value).lower()) if isinstance(value, str | int | float) else value


Texts = Annotated[list[Annotated[str, BeforeValidator(_as_text)]], ONE_OR_MORE, DISTINCT]


class RatingsKeys(Section):
    """What a study may say of a file of ratings. Most files need none of it."""

    # Of several, a row's concept is in the first that it fills.
    concept_column: Texts = []
    # The traits to keep. In a wide table, these are its columns.
    traits: Texts = []
    # By column, the values that a row must have one of.
    where: dict[str, Annotated[Texts, SOME]] = {}
    # A second table, whose columns are added to the rows that have its key.
    join: InputPath | None = None
    # Whether a concept such as `cold-hot` is an axis. By default it is, if most concepts are so.
    axes: bool | None = None
    # The codes that stand for a missing answer, such as -99.
    missing: Texts = []


def read_ratings(path: Path, keys: RatingsKeys, encoding: str = "utf-8") -> Ratings:
    named = list(map(column_name, keys.concept_column or _CONCEPTS))
    table = read_records(path, encoding, [lambda cells: _has(cells, named, 3), _may_be_header])
    if not table or not table.lines:
        raise InputError(
            f"{path} has no ratings below a header. Give it the columns concept, trait and rating, "
            "or the column concept and one for each trait."
        )
    notices: list[str] = []
    if keys.join:
        table = joined(table, keys.join, encoding, notices)
    table = _chosen_rows(table, keys.where)
    if keys.concept_column:
        concepts, *_ = names = [_column(table, c, "concept_column") for c in keys.concept_column]
        rows = zip(*(table.columns[name] for name in names), strict=True)
        table.columns[concepts] = [next(filter(None, cells), "") for cells in rows]
    else:
        concepts = _first_of(table, _CONCEPTS) or next(iter(table.columns), "")
    require(
        any(cell and number_in(cell) is None for cell in table.columns.get(concepts, ()))
        and (keys.concept_column or not _RATER_COLUMN.fullmatch(concepts)),
        f"{path}: the column {concepts!r} holds no concepts. Rename the right one to `concept` "
        "or, in a study, name it with `concept_column`.",
    )
    _refuse_summary(table, concepts)
    marks = zip(table.columns[concepts], table.columns.pop("case_sensitive", ()), strict=False)
    names_meant = {concept_word(cell.lower()) for cell, mark in marks if truth_value(mark)}
    cells = _cells(table, concepts, keys.traits, notices)
    return averaged(table.sheet, cells, keys.missing, notices)._replace(case_sensitive=names_meant)


def _has(cells: list[str], names: Sequence[str], least: int) -> bool:
    filled = set(map(column_name, cells)) - {""}
    return len(filled) >= least and not filled.isdisjoint(names)


def _may_be_header(cells: list[str]) -> bool:
    """Whether a row may be the header.

    The first column, which then has the concepts, may have any name or none.
    """
    names = list(filter(None, map(column_name, cells[1:])))
    return len(names) > 1 and all(number_in(normalize(cell)) is None for cell in cells)


def _first_of(table: Records, names: Sequence[str]) -> str | None:
    return next((name for name in names if name in table.columns), None)


def _column(table: Records, name: str, key: str) -> str:
    require(
        column_name(name) in table.columns,
        f"`{key}` names {name!r}, but {table.sheet.source} has no such column. It has "
        f"{', '.join(filter(None, table.columns))}.",
    )
    return column_name(name)


def _chosen_rows(table: Records, where: Mapping[str, Sequence[str]]) -> Records:
    for name, wanted in where.items():
        cells = table.lowered(column := _column(table, name, "where"))
        there = sorted(set(cells))
        for value in (value for value in wanted if value not in there):
            raise InputError(
                f"`where` asks for the {column} {value!r}, which no row of {table.sheet.source} "
                f"has. {Listing('Its values are', there).brief(10)}."
            )
        table = table.take([row for row, cell in enumerate(cells) if cell in wanted])
    return table


def _refuse_summary(table: Records, concepts: str) -> None:
    """Refuse a last row that sums up the others.

    Further up, `mean` or `total` may be a concept like any other.
    """
    for line, cell in zip(reversed(table.lines), reversed(table.columns[concepts]), strict=True):
        if (word := concept_word(cell.lower())) in SUMMARIES:
            raise table.sheet.error(line, "this row seems to sum up the others. Delete it")
        if word and word not in _BELOW_SUMMARY:
            return


def _cells(
    table: Records, concepts: str, wanted: Sequence[str], notices: list[str]
) -> Iterator[Cell]:
    traits = _first_of(table, [name for name in _TRAITS if name != concepts])
    if traits and (ratings := _first_of(table, RATING_COLUMNS)):
        if (concepts, traits, ratings) != ("concept", "trait", "rating"):
            notices.append(f"the concept, trait and rating are {concepts}, {traits} and {ratings}")
        words = {cell: concept_word(cell.lower()) for cell in set(table.columns[traits])}
        kept = set(map(concept_word, wanted)) or set(words.values())
        for absent in sorted(kept.difference(words.values())):
            raise InputError(
                f"`traits` names {absent!r}, which {table.sheet.source} does not rate."
            )
        columns = (table.columns[name] for name in (concepts, traits, ratings))
        for line, concept, trait, text in zip(table.lines, *columns, strict=True):
            if words[trait] in kept:
                yield line, concept, trait, text
        return
    if traits and not wanted and not wide.holds_numbers(table.columns[traits]):
        raise InputError(
            f"{table.sheet.source} has the column {traits}, but none named rating. Rename the one "
            f"that holds the ratings or, if each trait has a column of its own, delete {traits}."
        )
    named = [
        _column(table, wide.column_of(table, column_name(asked)), "traits") for asked in wanted
    ]
    for name in named or wide.trait_columns(table, concepts, notices):
        trait = repeat(wide.trait_of(table, name))
        yield from zip(table.lines, table.columns[concepts], trait, table.columns[name])  # noqa: B905

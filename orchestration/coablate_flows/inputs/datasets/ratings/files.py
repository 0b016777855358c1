"""Reads ratings, long or wide, and averages those of one concept and trait."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate_flows.inputs.datasets.pair_files import concept_word
from coablate_flows.inputs.datasets.ratings.means import Cell, Ratings, averaged
from coablate_flows.inputs.datasets.ratings.records import Records, number_in, read_records
from coablate_flows.inputs.fields import DISTINCT, ONE_OR_MORE, SOME, InputPath, Section
from coablate_flows.inputs.listings import Listing
from coablate_flows.inputs.sheets import Row, column_name

# Of each list, the first that a table has is taken.
_CONCEPTS = ("concept", "word", "object", "display_name", "dimension", "axis", "scale", "item")
_TRAITS = ("trait", "feature", "attribute", "property", "colour", "color")
_RATINGS = ("rating", "mean_rating", "score", "mean", "response", "value")
_RATERS = "participant|rater|subject|worker|annotator|respondent"
_RATER_COLUMN = re.compile(f"(.*[_.])?({_RATERS})([_.].*)?")
# In a wide table, these columns of numbers are about the rater or the row, and are no traits.
_BOOKKEEPING = re.compile(
    f"|(.*[_.])?({_RATERS}|id|index|trial|session|block|condition|group|age|gender|sex|year|n|count"
    "|sd|se|std|time|rt|seconds|duration|mean|average|total|sum|frequency|rating|score|unnamed:)"
    "([_.].*)?"
)
_NO_RATING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", ".")
_SUMMARY_ROWS = ("mean", "average", "avg", "median", "total", "grand total", "sum")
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


def read_ratings(path: Path, keys: RatingsKeys, encoding: str = "utf-8") -> Ratings:
    named = list(map(column_name, keys.concept_column or _CONCEPTS))
    table = read_records(path, encoding, [lambda cells: _has(cells, named, 3), _may_be_header])
    if not table or not table.rows:
        raise InputError(
            f"{path} has no ratings below a header. Give it the columns concept, trait and rating, "
            "or the column concept and one for each trait."
        )
    notices: list[str] = []
    if keys.join:
        table = _joined(table, keys.join, encoding, notices)
    table = _chosen_rows(table, keys.where)
    if keys.concept_column:
        concepts, *_ = columns = [_column(table, c, "concept_column") for c in keys.concept_column]
        for row in table.rows:
            row.cells[concepts] = next(filter(None, map(row.cells.get, columns)), "")
    else:
        concepts = _first_of(table, _CONCEPTS) or next(iter(table.columns), "")
    filled = [cell for row in table.rows if (cell := row.cells.get(concepts))]
    require(
        any(number_in(cell) is None for cell in filled)
        and (keys.concept_column or not _RATER_COLUMN.fullmatch(concepts)),
        f"{path}: the column {concepts!r} holds no concepts. Rename the right one to `concept` "
        "or, in a study, name it with `concept_column`.",
    )
    _refuse_summary(table, concepts)
    cells = [
        cell
        for cell in _cells(table, concepts, keys.traits, notices)
        if cell.text not in _NO_RATING
    ]
    return averaged(table.sheet, cells, notices)


def _has(cells: list[str], names: Sequence[str], least: int) -> bool:
    filled = set(map(column_name, cells)) - {""}
    return len(filled) >= least and not filled.isdisjoint(names)


def _may_be_header(cells: list[str]) -> bool:
    """The first column, which then has the concepts, may have any name or none."""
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


def _joined(table: Records, path: Path, encoding: str, notices: list[str]) -> Records:
    """On the second table's first column that the two share."""
    other = read_records(path, encoding, [lambda cells: _has(cells, list(table.columns), 2)])
    key = other and next((name for name in other.columns if name and name in table.columns), None)
    if not (other and key):
        raise InputError(f"{path} shares no column with {table.sheet.source}. Check `join`.")
    by_key: dict[str, dict[str, str]] = {}
    for line, cells in other.rows:
        if by_key.setdefault(cells.get(key, ""), cells) != cells:
            raise other.sheet.error(line, f"an earlier row has this {key} too. Delete one")
    rows = [Row(n, by_key[k] | cells) for n, cells in table.rows if (k := cells.get(key)) in by_key]
    require(rows, f"No {key} of {table.sheet.source} is in {path}. Check `join`.")
    if lost := sorted({row.cells.get(key, "") for row in table.rows} - by_key.keys()):
        heading = f"the rows with such a {key} are left out, since {path.name} has none"
        notices.append(Listing(heading, lost).brief(10))
    return Records(table.sheet, other.columns | table.columns, rows)


def _chosen_rows(table: Records, where: Mapping[str, Sequence[str]]) -> Records:
    rows = table.rows
    for name, wanted in where.items():
        column = _column(table, name, "where")
        there = sorted({row.cells.get(column, "") for row in rows})
        for value in (value for value in wanted if value not in there):
            raise InputError(
                f"`where` asks for the {column} {value!r}, which no row of {table.sheet.source} "
                f"has. {Listing('Its values are', there).brief(10)}."
            )
        rows = [row for row in rows if row.cells.get(column, "") in wanted]
    return table._replace(rows=rows)


def _refuse_summary(table: Records, concepts: str) -> None:
    """Further up, `mean` or `total` may be a concept like any other."""
    for line, cells in reversed(table.rows):
        if (word := concept_word(cells.get(concepts, ""))) in _SUMMARY_ROWS:
            raise table.sheet.error(line, "this row seems to sum up the others. Delete it")
        if word and word not in _BELOW_SUMMARY:
            return


def _cells(
    table: Records, concepts: str, wanted: Sequence[str], notices: list[str]
) -> Iterator[Cell]:
    traits = _first_of(table, [name for name in _TRAITS if name != concepts])
    if traits and (ratings := _first_of(table, _RATINGS)):
        if (concepts, traits, ratings) != ("concept", "trait", "rating"):
            notices.append(f"the concept, trait and rating are {concepts}, {traits} and {ratings}")
        there = {concept_word(row.cells.get(traits, "")) for row in table.rows}
        kept = set(map(concept_word, wanted)) or there
        for absent in sorted(kept - there):
            raise InputError(
                f"`traits` names {absent!r}, which {table.sheet.source} does not rate."
            )
        for line, row in table.rows:
            concept, trait, text = (row.get(name, "") for name in (concepts, traits, ratings))
            if concept_word(trait) in kept:
                yield Cell(line, concept, trait, text)
        return
    if traits and not wanted and not _holds_numbers(table, traits):
        raise InputError(
            f"{table.sheet.source} has the column {traits}, but none named rating. Rename the one "
            f"that holds the ratings or, if each trait has a column of its own, delete {traits}."
        )
    columns = [_column(table, name, "traits") for name in wanted]
    for name in columns or _trait_columns(table, concepts, notices):
        for line, row in table.rows:
            yield Cell(line, row.get(concepts, ""), table.columns[name], row.get(name, ""))


def _holds_numbers(table: Records, name: str) -> bool:
    filled = [cell for row in table.rows if (cell := row.cells.get(name, "")) not in _NO_RATING]
    return 2 * sum(number_in(cell) is not None for cell in filled) > len(filled)


def _trait_columns(table: Records, concepts: str, notices: list[str]) -> list[str]:
    """Those of a wide table that hold mostly numbers, and are not about the rater or the row."""
    numeric = [name for name in table.columns if name != concepts and _holds_numbers(table, name)]
    traits = sorted(name for name in numeric if not _BOOKKEEPING.fullmatch(name))
    require(
        len(traits) > 1,
        f"{table.sheet.source} has neither the columns trait and rating, nor a column of numbers "
        f"for each of two traits or more. Rename its columns, which are "
        f"{', '.join(filter(None, table.columns))}.",
    )
    notice = Listing(
        f"the concepts are in {concepts or 'the first column'}, and the traits are these columns",
        traits,
    )
    others = [name for name in table.columns if name and name not in (concepts, *traits)]
    unread = f". Not read: {', '.join(others)}. A study's key `traits` chooses others" * bool(
        others
    )
    notices.append(notice.brief(30) + unread)
    return traits

"""The rows of the result tables, and the keys that say what a row is about."""

from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from coablate.data.arms import INSERTED
from coablate.data.outputs import read_table

Row = dict[str, Any]
# A corpus and a dataset.
Relation = tuple[str, str]

# The name of the removal behind the blind arms, whose rows leave `rule` blank.
ANY_TRAIT = "any trait"
# In the column `second_order`: the user's own words, in place of a number of associates.
LISTED = "listed"
# By the end of its column's name, what a table calls a baseline.
BASELINES = {
    "shuffled": "shuffled traits",
    "wrong_traits": "wrong traits",
    "concept_only": "concept only",
    "unigram": "word frequencies",
}
_REPLACEMENTS = {"concept": "same concept", "length": "same length", "none": "not replaced"}


class CellKey(NamedTuple):
    """The columns that name one use of an intervention. `rule` has the intervention's name."""

    corpus: str
    dataset: str
    rule: str
    # Under an insertion, the number of times.
    dose: float
    replacement: str
    second_order: int | str

    @property
    def qualifiers(self) -> list[str]:
        """How it departs from taking every match and replacing it at random."""
        if self.replacement == INSERTED:
            return ["once" if self.dose == 1 else f"{self.dose:.0f} times"]
        qualifiers = []
        if self.dose != 1:
            qualifiers.append(f"dose {self.dose}")
        if self.replacement in _REPLACEMENTS:
            qualifiers.append(_REPLACEMENTS[self.replacement])
        if self.second_order:
            qualifiers.append(f"second order {self.second_order}")
        return qualifiers


class CurveKey(NamedTuple):
    """The columns that name one insertion's scores, over all its numbers of exposures."""

    corpus: str
    dataset: str
    rule: str


def step_name(route: str) -> str:
    """In the column `rule`, a step of the ladder other than the plain blind removal."""
    return f"up to {route}"


def relation_of(row: Row) -> Relation:
    return row["corpus"], row["dataset"]


def cell_of(row: Row) -> CellKey:
    """An intervention that has no dose, replacement or second order may leave those blank."""
    order = row["second_order"] or 0
    return CellKey(
        row["corpus"],
        row["dataset"],
        row["rule"] or ANY_TRAIT,
        1.0 if row["dose"] is None else row["dose"],
        row["replacement"],
        order if order == LISTED else int(order),
    )


def read_columns(path: Path, schema: pa.Schema) -> pa.Table:
    table = read_table(path, schema)
    for field in schema:
        # The folder was written before the table gained this column.
        if field.name not in table.column_names:
            table = table.append_column(field, pa.nulls(len(table), field.type))
    return table


def read_rows(path: Path, schema: pa.Schema) -> list[Row]:
    return as_rows(read_columns(path, schema))


def as_rows(table: pa.Table) -> list[Row]:
    """A blank is "" in a column of text, and None in any other."""
    names, columns = table.column_names, map(_values, table.columns)
    return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]


def _values(column: pa.ChunkedArray) -> list[Any]:
    if column.type == pa.string():
        column = column.fill_null("")
    # items.csv can have millions of rows, and numpy converts them several times as fast.
    values: list[Any] = column.to_pylist() if column.null_count else column.to_numpy().tolist()
    return values

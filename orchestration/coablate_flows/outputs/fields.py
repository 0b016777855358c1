"""The ways in which a corpus's fields divide its documents into groups."""

import math
from collections.abc import Iterator, Set

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.tables import to_rows
from coablate_flows.inputs.corpora.metadata import DOCUMENT
from coablate_flows.report.lookup import shortened

# A field of numbers with more values than this is also divided into ranges, such as decades.
_MOST_VALUES = 30
_DECIMALS = 9
_SHOWN_FIELDS, _SHOWN_CHARACTERS = 12, 120

# Its name, and each document's value.
Field = tuple[str, pa.ChunkedArray]


def dividing_fields(fields: pa.Table) -> Iterator[Field]:
    """Each field that has several values, and then its ranges if it has many."""
    for name, values in zip(fields.column_names, fields.columns, strict=True):
        distinct = pc.count_distinct(values, "all").as_py()
        is_text = pa.types.is_string(values.type)
        # Text that no two documents share, such as an address, would only repeat documents.csv.
        if distinct > 1 and not (is_text and distinct == len(values) > _MOST_VALUES):
            yield name, values
        if distinct > _MOST_VALUES and not is_text:
            low, high = (end.as_py() for end in pc.min_max(values).values())
            power = math.floor(math.log10((high - low) / _MOST_VALUES)) + 1
            step = 10.0**power
            # Unrounded, 0.3 / 0.1 is below 3, and 3 * 0.1 is not 0.3.
            steps = pc.round(pc.divide(values.cast(pa.float64(), False), step), _DECIMALS)
            yield (
                f"{name}, in steps of {step:g}",
                pc.round(pc.multiply(pc.floor(steps), step), -power),
            )


def readable_fields(fields: pa.Table) -> list[Field]:
    """The fields with few enough values for the largest to matter, the fewest first."""
    sized = [(pc.count_distinct(field[1]).as_py(), field) for field in dividing_fields(fields)]
    return [field for size, field in sorted(sized, key=lambda e: e[0]) if size <= 2 * _MOST_VALUES]


def shown_fields(fields: pa.Table, documents: Set[str]) -> Iterator[tuple[str, str, str]]:
    """For a page, each document with a field and its value.

    It has the first few of the fields that tell documents apart, and are no mere labels of them.
    """
    others = fields.drop_columns([n for n in (DOCUMENT, "title") if n in fields.column_names])
    names = [name for name, _ in dividing_fields(others) if name in others.column_names]
    shown = fields.filter(pc.is_in(fields[DOCUMENT], pa.array(documents, pa.string())))
    for name in names[:_SHOWN_FIELDS]:
        for document, value in to_rows(shown.select([DOCUMENT, name])):
            if value is not None:
                yield document, name, shortened(str(value), _SHOWN_CHARACTERS)

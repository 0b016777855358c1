"""Takes large tables apart, and keeps the result for all the views that ask for it."""

from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from coablate_flows.report.lookup import Lookup
from coablate_flows.results.rows import Row

Result = TypeVar("Result")


def once_for_a_study(make: Callable[[Lookup], Result]) -> Callable[[Lookup], Result]:
    made: WeakKeyDictionary[Lookup, Result] = WeakKeyDictionary()

    @wraps(make)
    def remembered(lookup: Lookup) -> Result:
        if lookup not in made:
            made[lookup] = make(lookup)
        return made[lookup]

    return remembered


def numbered(table: pa.Table) -> pa.Table:
    """The table with the column `row`, since Arrow gives its groups in no certain order."""
    return table.append_column("row", pa.array(np.arange(len(table))))


def grouped(table: pa.Table, keys: Sequence[str]) -> Iterator[tuple[Row, pa.Table]]:
    """Each distinct value of the keys with its rows, which lack those columns, in their order."""
    groups = numbered(table.select(keys)).group_by(keys, use_threads=False)
    found = groups.aggregate([("row", "list"), ("row", "min")]).sort_by("row_min")
    rest = table.drop_columns(keys).combine_chunks()
    for key, rows in zip(found.select(keys).to_pylist(), found["row_list"], strict=True):
        yield key, rest.take(rows.values)

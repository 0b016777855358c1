"""Conditions on documents' fields, such as `{year: {below: 1950}}`, and who meets them."""

import difflib
import json
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.listing import first_few
from coablate.errors import InputError, require
from coablate_flows.inputs.corpora.field_values import DATE, DOCUMENT, as_text

_BOUNDS: dict[str, Callable[[Any, Any], bool]] = {
    "above": operator.gt,
    "at_least": operator.ge,
    "below": operator.lt,
    "at_most": operator.le,
}
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,3})?", re.IGNORECASE)
_BETWEEN_MEMBERS = re.compile(r" ?[|;,] ?")
_LISTED = 20

# The values of which a field must have one, or the bounds that it must keep.
Condition = list[str] | dict[str, str]


def _ordered(text: str) -> Decimal | date | None:
    if _NUMBER.fullmatch(text):
        return Decimal(text)
    try:
        return date.fromisoformat(day[1]) if (day := DATE.fullmatch(text)) else None
    except ValueError:
        return None


def _condition(field: str, given: Any) -> Condition:
    if not isinstance(given, dict):
        values = given if isinstance(given, list) else [given]
        if not values or any(
            isinstance(value, list | dict) or not as_text(value) for value in values
        ):
            raise ValueError(f"`{field}` needs a value, a list of values, or {{below: NUMBER}}")
        return list(map(as_text, values))
    bounds = {str(k).strip().lower().replace(" ", "_"): as_text(v) for k, v in given.items()}
    if not bounds or bounds.keys() - _BOUNDS.keys():
        raise ValueError(f"the bounds of `{field}` should be among {', '.join(_BOUNDS)}")
    kinds = {type(_ordered(value)) for value in bounds.values()}
    if kinds not in ({Decimal}, {date}) or any(map(re.compile("[T :]").search, bounds.values())):
        raise ValueError(f"the bounds of `{field}` should be numbers, or dates such as 1980-12-31")
    return bounds


def conditions(given: Any) -> dict[str, Condition]:
    if not (isinstance(given, dict) and given):
        raise ValueError("should name a field and its value, as in {year: {below: 1950}}")
    return {as_text(field): _condition(field, condition) for field, condition in given.items()}


def optional_conditions(given: Any) -> dict[str, Condition]:
    return {} if given == {} else conditions(given)


def documents_phrase(where: Mapping[str, Condition]) -> str:
    clauses = (f"whose {field} is {_worded(condition)}" for field, condition in where.items())
    return f"the documents {' and '.join(clauses)}"


def meeting(
    where: Mapping[str, Condition], fields: pa.Table, notify: Callable[[str], None]
) -> pa.Array:
    """The ids of the documents that meet every condition. There is at least one."""
    meets = np.ones(len(fields), bool)
    for name, condition in where.items():
        column = fields[field := field_named(name, fields)]
        values = {value: as_text(value) for value in column.drop_null().unique().to_pylist()}
        texts = set(values.values())
        if isinstance(condition, dict):
            fitting = _within(field, condition, texts)
        else:
            fitting = _equal(field, condition, texts)
            if passed := _naming_among_others(condition, texts - fitting):
                notify(
                    f"a document is not selected if its `{field}` names {_worded(condition)} "
                    f"only among others, as in {_some(passed)}. Add those values to the "
                    "condition if you mean them too"
                )
        wanted = [value for value, text in values.items() if text in fitting]
        meets &= pc.is_in(column, pa.array(wanted, column.type)).to_numpy()
        if column.null_count:
            notify(
                f"{column.null_count:,} of the {len(fields):,} documents have no `{field}`. "
                "They are not selected"
            )
    require(meets.any(), f"There are none of {documents_phrase(where)}. Drop or widen a condition.")
    return fields[DOCUMENT].filter(meets).combine_chunks()


def _worded(condition: Condition) -> str:
    if isinstance(condition, list):
        return " or ".join(condition)
    return " and ".join(f"{n.replace('_', ' ')} {condition[n]}" for n in _BOUNDS if n in condition)


def field_named(name: str, fields: pa.Table) -> str:
    """The field of this name in any letter case, as a study file's keys are read in lower case."""
    alike: list[str] = [
        field for field in fields.column_names if field.casefold() == name.casefold()
    ]
    require(len(alike) < 2, f"The fields {_some(alike)} differ only in their case. Rename one.")
    require(
        alike,
        f"No document has the field {name!r}. The fields are {_some(fields.column_names)}. To add "
        "others, give the corpus a table of them, with the key `metadata`.",
    )
    return alike[0]


def _loosely(text: str) -> object:
    """A value as it is compared: letter case is ignored, and 7 is also 07 and 7.0."""
    return Decimal(text) if _NUMBER.fullmatch(text) else text.casefold()


def _forms(value: str) -> Iterator[str]:
    """What a condition may call a value: itself, a time's day, or a member of a list."""
    yield value
    if day := DATE.fullmatch(value):
        yield day[1]
    if value.startswith("["):
        with suppress(ValueError, RecursionError):
            yield from map(as_text, json.loads(value))


def _naming_among_others(wanted: list[str], values: set[str]) -> list[str]:
    """The values that name a wanted one among others, such as `Whig; Federalist`.

    Only its author knows whether that is a list.
    """
    names = set(map(_loosely, wanted))
    parted = ((value, _BETWEEN_MEMBERS.split(value)) for value in values)
    return [
        value for value, parts in parted if parts[1:] and not names.isdisjoint(map(_loosely, parts))
    ]


def _equal(field: str, wanted: list[str], values: set[str]) -> set[str]:
    alike: dict[object, set[str]] = {}
    for value in values:
        for form in _forms(value):
            alike.setdefault(_loosely(form), set()).add(value)
    for absent in (value for value in wanted if _loosely(value) not in alike):
        close = difflib.get_close_matches(absent, values, 1) if len(values) > _LISTED else []
        raise InputError(
            f"No document has {absent!r} as its `{field}`. The values are {_some(values)}."
            + "".join(f" The nearest is {value!r}." for value in close)
        )
    # The ids `3.1` and `3.10`, or `aB` and `Ab`, are those of two documents.
    exact = values.intersection(wanted) if field == DOCUMENT else set()
    return exact.union(*(alike[_loosely(value)] for value in wanted if value not in exact))


def _within(field: str, bounds: dict[str, str], values: set[str]) -> set[str]:
    limits = {name: _ordered(text) for name, text in bounds.items()}
    [kind] = {type(limit) for limit in limits.values()}
    read: dict[str, Any] = {text: _ordered(text) for text in values}
    # Passing over such a value would silently keep a document that may be meant.
    if others := [text for text, value in read.items() if not isinstance(value, kind)]:
        raise InputError(
            f"The field `{field}` cannot be set against {next(iter(bounds.values()))}, since it "
            f"has values that are no {'dates' if kind is date else 'numbers'}: {_some(others)}. "
            "Write those and the bound alike, as plain numbers or as dates such as 1980-12-31, "
            "or list the values that you want."
        )
    fitting = {
        text
        for text, value in read.items()
        if all(_BOUNDS[name](value, limit) for name, limit in limits.items())
    }
    require(read, f"No document has a value for `{field}`.")
    require(
        fitting,
        f"No document's `{field}` is {_worded(bounds)}. The values run from {min(read.values())} "
        f"to {max(read.values())}.",
    )
    return fitting


def _some(texts: Iterable[str]) -> str:
    return first_few([repr(text[:60]) for text in sorted(texts)], _LISTED)

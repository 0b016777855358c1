"""A field's values. Each is first kept as text, and a whole column then gets one type."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from datetime import date, time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.text import normalize

DOCUMENT = "document"
# The manual gives the same figures.
MAX_CHARACTERS = 1000
MAX_FIELDS = 200
# A time of day may follow.
DATE = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})([T ].*)?")

_BROKEN = re.compile("[\0\ud800-\udfff]")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]{1,2})?", re.IGNORECASE)
_WHOLE = re.compile(r"[+-]?[0-9]{1,18}")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
# Above this, a float cannot tell neighbouring whole numbers apart.
_EXACT = 2**53
# Nobody types a number with so many characters.
_COMPUTED = 15
# Only among numbers, dates or truth values: `none` may be a party, and `NA` a country.
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "unknown", "n.d.", "-", "–", "—", "?", "."}


def field_name(name: object) -> str:
    text = normalize(_BROKEN.sub(" ", str(name)))
    return f"{text}_" if text == DOCUMENT else text


def flattened(fields: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """The name and text of each field that has a value. A nested one is named as in `meta.year`."""
    for name, value in fields.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{name}.")
        elif text := as_text(value):
            yield field_name(f"{prefix}{name}"), text


def as_text(value: object) -> str:
    """A value as text. It is empty for a missing value and for bytes, and a list becomes JSON."""
    if isinstance(value, str):
        return normalize(_BROKEN.sub(" ", value))
    if value is None or isinstance(value, bytes):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and not math.isfinite(value):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) <= _EXACT:
        return str(int(value))
    if isinstance(value, date | time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, list | tuple):
        return as_text(json.dumps(value, ensure_ascii=False, default=str)) if value else ""
    return as_text(str(value))


def typed(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers, truth values or dates, if every value is one, and else the texts as they are."""
    distinct = pc.unique(texts).drop_null()
    filled = [text for text in distinct.to_pylist() if text.lower() not in _MISSING]
    if filled and {text.lower() for text in filled} <= {"true", "false"}:
        values: list[Any] = [text.lower() == "true" for text in filled]
    elif filled and all(map(_WHOLE.fullmatch, filled)):
        values = list(map(int, filled))
    elif filled and all(map(_fits_float, filled)):
        values = _as_meant(list(map(float, filled)))
    elif filled and all(map(DATE.fullmatch, filled)):
        values = filled
    else:
        return texts
    return pc.take(pa.array(values), pc.index_in(texts, pa.array(filled, pa.string())))


def _as_meant(numbers: list[float]) -> list[float]:
    """The numbers without the error of having been held in 32 bits.

    Held as a float32, 0.7 arrives as 0.699999988079071, which is not `at_least: 0.7`.
    """
    with np.errstate(over="ignore"):
        narrow = np.array(numbers).astype(np.float32)
    if narrow.tolist() == numbers and any(len(repr(number)) >= _COMPUTED for number in numbers):
        return [float(str(number)) if number % 1 else float(number) for number in narrow]
    return numbers


def _fits_float(text: str) -> bool:
    if not _NUMBER.fullmatch(text):
        return False
    # As floats, two long serial numbers could become one.
    return not text.lstrip("+-").isdigit() or abs(int(text)) <= _EXACT


def doubt(texts: pa.ChunkedArray) -> str | None:
    """What may be amiss in reading a field's points as decimal points."""
    distinct = pc.unique(texts).drop_null().to_pylist()
    pointed = [text for text in distinct if "." in text and _NUMBER.fullmatch(text)]
    if pointed and all(map(_THOUSANDS.fullmatch, pointed)):
        return (
            f"has values such as {pointed[0]!r}, whose point is read as a decimal point. If it "
            "parts thousands, write the numbers without it"
        )
    if twins := {f"{text}0" for text in pointed}.intersection(pointed):
        return (
            f"has both {min(twins)[:-1]!r} and {min(twins)!r}, which count as one number. If they "
            "are labels, such as of sections, write them with another sign than a point"
        )
    return None


def stray_text(texts: pa.ChunkedArray) -> str | None:
    """A value that is no number, if most of the values are."""
    values = [text for text in texts.drop_null().to_pylist() if text.lower() not in _MISSING]
    strays = [text for text in values if not _NUMBER.fullmatch(text)]
    return strays[0] if 0 < 2 * len(strays) < len(values) else None

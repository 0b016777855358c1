"""Tells ratings from the codes that surveys write for a missing answer."""

import re
from collections.abc import Mapping

from coablate_flows.inputs.sheets import Sheet

NO_RATING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", ".")
# As the value of `missing`: every number is a rating.
NO_CODE = "none"

_LONG_CODE = re.compile(r"-?(9+[5-9]|8{2,}|7{2,}|6{2,}|9+\.9+)|-10{2,}|10{3,}")


def refuse_codes(sheet: Sheet, lines: Mapping[float, int]) -> None:
    """Refuse values that seem to be codes for a missing rating.

    One -99 would outweigh all the other ratings of its mean. `lines` has each value's first.
    """
    scale = set(lines)
    # Each test sees the scale without the codes found so far, so that no code hides another.
    for find_codes in (_long_codes, _far_values, _negative_codes, _high_digits):
        if len(rest := scale - find_codes(scale)) > 1:
            scale = rest
    if codes := sorted(lines.keys() - scale):
        first, *others = named = [f"{code:.10g}" for code in codes]
        also = f", and so does {' and '.join(others)}" if others else ""
        raise sheet.error(
            lines[codes[0]],
            f"{first} looks like a code for a missing answer{also}, since the other ratings run "
            f"from {min(scale):g} to {max(scale):g}. Say so with the key "
            f"`missing: [{', '.join(named)}]` or the flag `--missing={first}`. If it is a true "
            f"rating, give `{NO_CODE}` there",
        )


def _is_long_code(value: float) -> bool:
    return bool(_LONG_CODE.fullmatch(f"{value:.10g}"))


def _long_codes(values: set[float]) -> set[float]:
    """The codes such as -99 and 999 that lie well beyond the other values."""
    codes = set(filter(_is_long_code, values))
    if len(scale := values - codes) < 2:
        return set()
    low, high = min(scale), max(scale)
    if low < 0:
        # A scale with two poles reaches equally far on both sides of 0.
        return {code for code in codes if abs(code) > 1.5 * max(-low, high)}
    return {code for code in codes if code < 0 or code - high > high - low}


def _far_values(values: set[float]) -> set[float]:
    """A first or last value that lies ten times the scale's length from it."""
    ordered = sorted(values)
    for far, *scale in (ordered, ordered[::-1]):
        is_far = len(scale) > 2 and abs(far - scale[0]) > 10 * abs(scale[0] - scale[-1])
        if is_far and far.is_integer() and abs(far) > 9:
            return {far}
    return set()


def _negative_codes(values: set[float]) -> set[float]:
    """The negative values, if all have the form of a code and they do not mirror the others."""
    negative = {value for value in values if value < 0}
    if not all(value in range(-9, 0) or _is_long_code(value) for value in negative):
        return set()
    low, high = min(values), max(values)
    is_as_long = abs(low + high) <= (1 if len(negative) > 2 else 0)
    is_as_full = 2 * len(negative) >= sum(value > 0 for value in values)
    # -1 beside 0 and 1 may be either.
    return set() if low < -1 and is_as_long and is_as_full else negative


def _high_digits(values: set[float]) -> set[float]:
    """The codes 7, 8 and 9, where a gap parts them from a whole scale such as 1 to 5."""
    high = min(values)
    while 0 <= high < 9 and high + 1 in values:
        high += 1
    above = {value for value in values if value > high}
    is_whole_scale = min(values) in (0, 1) and 4 <= high <= 7
    are_codes = above <= {7, 8, 9} and above != {7}
    return above if is_whole_scale and are_codes and all(v % 1 == 0 for v in values) else set()

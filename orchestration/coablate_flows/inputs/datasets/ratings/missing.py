"""Tells ratings from the codes that surveys write for a missing answer."""

import re
from collections.abc import Mapping

from coablate_flows.inputs.sheets import Sheet

NO_RATING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", ".")
# As the value of `missing`: every number is a rating.
NO_CODE = "none"

_CODE = re.compile(r"-[1789]|9|-?(9+[5-9]|8{2,}|7{2,}|6{2,})")


def refuse_codes(sheet: Sheet, lines: Mapping[float, int]) -> None:
    """Refuse a value that seems to be a code for a missing rating.

    One -99 would outweigh all the other ratings of its mean. `lines` has each value's first.
    """
    codes = {value for value in lines if value.is_integer() and _CODE.fullmatch(f"{value:.0f}")}
    if len(scale := lines.keys() - codes) < 2:
        return
    for code in sorted(codes):
        if _is_off_the_scale(code, scale):
            raise sheet.error(
                lines[code],
                f"{code:g} looks like a code for a missing answer, since the other ratings run "
                f"from {min(scale):g} to {max(scale):g}. Say so with the key `missing: [{code:g}]` "
                f"or the flag `--missing={code:g}`. If it is a true rating, give `{NO_CODE}` there",
            )


def _is_off_the_scale(code: float, scale: set[float]) -> bool:
    low, high = min(scale), max(scale)
    if code == -1:
        # The scale may run from -1 to 1, or be a few answers on one from -3 to 3.
        return low >= 0 and high > 3
    if code == 9:
        return high in (5, 6, 7) and scale == set(range(int(low), int(high) + 1)) and low in (0, 1)
    if code < 0 <= low:
        return True
    return max(code - high, low - code) > high - low

"""Small pieces of English that the report's sentences share."""

import re
from collections.abc import Iterable


def listed(items: Iterable[object], conjunction: str = "and") -> str:
    """A list such as "a, b and c". One that is repeated is given once."""
    *others, last = dict.fromkeys(map(str, items))
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def checked_count(count: int | None) -> str:
    """For a table's cell. None is the count of a check that was not made."""
    return "not checked" if count is None else f"{count:,}"


def continued(opening: str, sentence: str) -> str:
    """A whole sentence, such as a plug-in's description, after some opening words and a comma."""
    # Any other first word may be a name, and keeps its capital.
    if re.match(r"(The|An?|It|Its|Each|We|They|This)\b", sentence):
        sentence = sentence[0].lower() + sentence[1:]
    return f"{opening}, {sentence}"


def percent_range(shares: Iterable[float]) -> str:
    ordered = sorted(shares)
    return " to ".join(dict.fromkeys(f"{share:.1%}" for share in (ordered[0], ordered[-1])))

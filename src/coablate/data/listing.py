"""Names a few things of many, in a message."""

from collections.abc import Sequence


def first_few(items: Sequence[str], most: int) -> str:
    """The first ones and the number of the others, as in "a, b and 3 more"."""
    first, more = ", ".join(items[:most]), len(items) - most
    return f"{first} and {more:,} more" if more > 0 else first

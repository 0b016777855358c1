"""A table whose cells are ready to be shown, on a page, in LaTeX or in a terminal."""

from typing import NamedTuple


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[str]]
    # The columns of words. The others hold numbers.
    text_columns: tuple[int, ...] = (0,)

"""Sums Wikimedia's hourly pageview files, by title."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from coablate.data.text import normalize
from coablate.errors import InputError
from coablate_flows.inputs.corpora.files.streams import Stream
from coablate_flows.inputs.corpora.limits import MAX_MARKED_UP_BYTES

# The domain, the title, the views, and a size that is always 0.
_ROW = re.compile(r"\S+[ \t](.*)[ \t]([0-9]{1,15})[ \t]+[0-9]+")
# Only a title that needs escapes is quoted, so `"Heroes"` is a title with its quotation marks.
_QUOTED = re.compile(r'"((?:[^"\\]*\\.)+[^"\\]*)"')
_ESCAPE = re.compile(r"\\(.)")


def title_key(title: str) -> str:
    return normalize(title.replace("_", " "))


def sum_views(streams: Iterable[Stream], language: str) -> Counter[str]:
    """The views of each `title_key` in the language's Wikipedia, on desktops and phones."""
    views: Counter[str] = Counter()
    for stream in streams:
        for title, count in _rows(stream, language):
            if quoted := _QUOTED.fullmatch(title):
                title = _ESCAPE.sub(r"\1", quoted[1])
            views[title_key(unquote(title))] += count
    return views


def check_beginnings(streams: Iterable[Stream]) -> None:
    """Check each file's first row, which tells a web page that was saved in its place."""
    for stream in streams:
        lines = enumerate(map(str.strip, stream.lines(MAX_MARKED_UP_BYTES)), 1)
        _parse(stream, *next(((number, line) for number, line in lines if line), (1, "")))


def _parse(stream: Stream, number: int, line: str) -> tuple[str, int]:
    if not (row := _ROW.fullmatch(line)):
        raise InputError(
            f"{stream.where}, line {number} is not a row of pageviews, such as `en Cat 3 0`. "
            "Give Wikimedia's hourly `pageviews` files, whole."
        )
    return row[1], int(row[2])


def _rows(stream: Stream, language: str) -> Iterator[tuple[str, int]]:
    """The language's titles and views. Other rows are checked only at the file's two ends."""
    domains = tuple(f"{language}{site}{gap}" for site in ("", ".m") for gap in " \t")
    last = None
    for number, line in enumerate(map(str.strip, stream.lines(MAX_MARKED_UP_BYTES)), 1):
        if line.lstrip("\ufeff").lower().startswith(domains):
            yield _parse(stream, number, line)
        elif line and last is None:
            _parse(stream, number, line)
        last = (number, line) if line else last
    if last is None:
        raise InputError(f"The pageviews file {stream.where} is empty. Get it again.")
    _parse(stream, *last)

"""Removes the markup that WikiExtractor leaves in an article, in `<doc>` and in JSON."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from coablate.data.text import normalize, unescape
from coablate.plugins import Document

_PLACEHOLDER = re.compile(r"\b(?:formula|codice)_\d+\b")
_TAG = re.compile(
    r"</?(?:br|d[ldt]|[ou]l|li|poem|span|div|ref|nowiki|onlyinclude|includeonly|noinclude|section"
    r"|templatestyles|dfn|blockquote|small|big|center|font|su[bp])(?:\s[^<>]*)?/?>",
    re.IGNORECASE,
)
# What marks a heading or an item, a switch, a reference, and the tags of `--links` and `--html`.
_MARK = re.compile(
    r"^(?:Section::::|BULLET::::-?)|__[A-Z]+__|<ref(?:\s[^<>/]*)?>[^<>]*</ref>"
    r"|<a\shref=[^<>]*>|</a>|</?(?:[biu]|em|strong|cite|abbr|h[1-6])>"
)
# A row of a table or a piece of a template. A sentence may begin with `!Kung`, or have a brace.
_CODE = re.compile(r'\||\{\||#if|class="|(?=!|.*(?:\{\{|\}\})).*[^.]$')
# A picture or category, what `{{As of}}` leaves, and the target and brackets of a link.
_LINK = re.compile(
    r"\[\[(?:File|Image|Category):.*|\[ \[update\]\]|\[\[(?:[^][|]*\|)?|\]\]|\{\{|\}\}"
)


class Article(Document):
    """A document from WikiExtractor, whose every line is a paragraph or an item of a list."""


def article(
    id_: str, title: str, lines: Iterable[str], fields: dict[str, Any], counts: Counter[str]
) -> Document:
    """An article without leftover markup, from normalised lines that are not empty."""
    title = normalize(unescape(title))

    def paragraphs() -> Iterator[str]:
        for number, line in enumerate(map(unescape, lines)):
            if number == 0 and normalize(line) == title:
                counts["dropped_repeated_titles"] += 1
                continue
            if _CODE.match(line):
                counts["dropped_lines_of_markup"] += 1
                continue
            line, marks = _MARK.subn("", line)
            line, links = _LINK.subn("", line)
            line, placeholders = _PLACEHOLDER.subn("", line)
            line, tags = _TAG.subn(" ", line)
            counts["dropped_placeholders"] += placeholders
            counts["dropped_tags"] += tags + links + marks
            yield line

    return Article(id_, title, paragraphs(), fields)

"""WikiExtractor's `<doc>` output, without the markup that it leaves behind."""

import html
import re
from collections import Counter
from collections.abc import Iterator

from coablate.errors import InputError
from coablate.text import normalize
from coablate_flows.corpora.document import Document
from coablate_flows.corpora.files import CorpusFile, read_lines

OPENING = re.compile(r"<doc(\s.*)?>$")
_ID = re.compile(r'\sid="([^"]*)"')
# Old versions do not escape the quotation marks in a title, which they write last.
_TITLE = re.compile(r'\stitle="(.*?)"(?:\s+\w+="|\s*>$)')
# html.unescape alone would also take the `&copy` in `a=1&copy=2`.
_ENTITY = re.compile(r"&#?\w+;")
_PLACEHOLDER = re.compile(r"\b(?:formula|codice)_\d+\b")
_TAG = re.compile(
    r"</?(?:br|d[ldt]|[ou]l|li|poem|span|div|ref|nowiki|onlyinclude|includeonly|noinclude|section"
    r"|templatestyles|blockquote|small|big|center|font|su[bp])(?:\s[^<>]*)?/?>",
    re.IGNORECASE,
)


def read_wikiextractor(file: CorpusFile, counts: Counter[str]) -> Iterator[Document]:
    opening, opened_at = "", 0
    lines: list[str] = []
    for number, line in enumerate(map(normalize, read_lines(file.path)), 1):
        if OPENING.match(line):
            if opening:
                break
            opening, opened_at, lines = line, number, []
        elif line and not opening:
            raise InputError(
                f"{file.path}, line {number}: text outside <doc> and </doc>. Extract the file "
                "again, or give the format `text`."
            )
        elif line == "</doc>":
            yield _document(opening, lines, f"{file.name}:{opened_at}", counts)
            opening = ""
        elif line:
            lines.append(line)
    if opening:
        raise InputError(
            f"{file.path}, line {opened_at}: this <doc> has no </doc>. The file is cut short: "
            "extract it again."
        )


def _document(opening: str, lines: list[str], place: str, counts: Counter[str]) -> Document:
    id_, titled = _ID.search(opening), _TITLE.search(opening)
    title = normalize(_unescape(titled[1])) if titled else ""
    lines = [_unescape(line) for line in lines]
    if lines and normalize(lines[0]) == title:
        counts["dropped_repeated_titles"] += 1
        del lines[0]
    paragraphs = []
    for line in lines:
        line, placeholders = _PLACEHOLDER.subn("", line)
        line, tags = _TAG.subn(" ", line)
        counts.update(dropped_placeholders=placeholders, dropped_tags=tags)
        if line := normalize(line):
            paragraphs.append(line)
    return Document(id_[1] if id_ else place, title, paragraphs)


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)

"""WikiExtractor's `<doc>` and JSON output."""

import re
from collections.abc import Iterator
from io import BytesIO

from coablate.data.text import normalize, unescape
from coablate.errors import InputError
from coablate.plugins import Document, corpus_format
from coablate_flows.inputs.corpora.conversion.articles import article
from coablate_flows.inputs.corpora.files.streams import Stream
from coablate_flows.inputs.corpora.formats.json_lines import read_json_lines
from coablate_flows.inputs.corpora.limits import MAX_DOCUMENT_BYTES, too_long

_OPENING = re.compile(r"<doc(\s.*)?>$", re.IGNORECASE)
_ID = re.compile(r'\sid="([^"]*)"', re.IGNORECASE)
_ATTRIBUTE = re.compile(r'\s([\w:.-]+)="([^"]*)"')
# Old versions do not escape the quotation marks in a title, which they write last.
_TITLE = re.compile(r'\stitle="(.*?)"(?:\s+\w+="|\s*>$)', re.IGNORECASE)


@corpus_format("wikiextractor", first_lines=lambda lines: _OPENING.match(lines[0]))
def read_wikiextractor(file: Stream) -> Iterator[Document]:
    """Each article that WikiExtractor wrote is a document, without its leftover markup."""
    if file.head().lstrip().startswith("{"):
        return read_json_lines(file, are_articles=True)
    return _read_docs(file)


def _read_docs(file: Stream) -> Iterator[Document]:
    opening, opened_at, held = "", 0, BytesIO()
    lines = map(normalize, file.lines(MAX_DOCUMENT_BYTES))
    for number, line in enumerate(lines, 1):
        if _OPENING.match(line):
            if opening:
                break
            opening, opened_at, held = line, number, BytesIO()
        elif line and not opening:
            raise InputError(
                f"{file.where}, line {number}: text outside <doc> and </doc>. Extract the file "
                "again, or give the format `text`."
            )
        elif line in ("</doc>", "</DOC>"):
            given_id, title = _ID.search(opening), _TITLE.search(opening)
            id_ = given_id[1] if given_id else f"{file.name}:{opened_at}"
            held.seek(0)
            body = (held_line[:-1].decode() for held_line in held)
            untitled = opening[: title.start(1)] + opening[title.end(1) :] if title else opening
            others = _ATTRIBUTE.findall(untitled)
            fields = {name.lower(): unescape(text) for name, text in others if name.lower() != "id"}
            yield article(id_, title[1] if title else "", body, fields, file.counts)
            opening = ""
        elif line:
            held.write(f"{line}\n".encode())
            if held.tell() > MAX_DOCUMENT_BYTES:
                where = f"{file.where}, line {opened_at}"
                raise too_long(where, "this <doc>", MAX_DOCUMENT_BYTES)
    if opening:
        raise InputError(
            f"{file.where}, line {opened_at}: this <doc> has no </doc>. The file is cut short: "
            "extract it again."
        )

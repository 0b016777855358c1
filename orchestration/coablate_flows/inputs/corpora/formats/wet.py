"""Common Crawl's WET files: the plain text of web pages, as records of a WARC archive."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed

from coablate.errors import InputError
from coablate.plugins import Document, OpenFile, corpus_format
from coablate_flows.inputs.corpora.limits import MAX_DOCUMENT_BYTES, too_long

# Text from the web has a few broken bytes, for which a whole crawl should not be refused.
_BROKEN = re.compile("[\0\ufffd]")


@corpus_format("wet", first_bytes=(b"WARC/0.", b"WARC/1."), endings=(".wet", ".warc", ".wat"))
def read_wet(file: OpenFile) -> Iterator[Document]:
    """Each web page of a WET file is a document, whose id is its address."""
    languages: Counter[str] = Counter()
    for number, header, content in _pages(file):
        text, broken = _BROKEN.subn(" ", content.decode(errors="replace"))
        file.counts["dropped_broken_characters"] += broken
        if identified := header("WARC-Identified-Content-Language"):
            languages[identified.partition(",")[0]] += 1
        id_ = header("WARC-Target-URI") or f"{file.name}:{number}"
        fields = {"date": header("WARC-Date"), "language": identified}
        yield Document(id_, "", text.split("\n"), fields)
    others = languages.total() - max(languages.values(), default=0)
    file.counts["documents_in_other_languages"] += others


def _pages(file: OpenFile) -> Iterator[tuple[int, Any, bytes]]:
    """Each page's number, a function that gives its headers, and its text."""
    records, number = WARCIterator(file.content, no_record_parse=True), 0
    try:
        for number, record in enumerate(records, 1):
            # warcio only warns of a wrong length, and takes a record that is cut short.
            if records.err_count or not record.rec_headers.get_header("Content-Length"):
                raise _damaged(file, number)
            if record.rec_type not in ("warcinfo", "conversion"):
                raise _without_text(file, record)
            if record.length > MAX_DOCUMENT_BYTES:
                raise too_long(f"{file.where}, record {number}", "the page", MAX_DOCUMENT_BYTES)
            if len(content := record.raw_stream.read()) < record.length:
                raise _damaged(file, number)
            if record.rec_type == "conversion":
                yield number, record.rec_headers.get_header, content
    except ArchiveLoadFailed:
        raise _damaged(file, number + 1) from None
    if records.err_count:
        raise _damaged(file, number)


def _damaged(file: OpenFile, number: int) -> InputError:
    return InputError(
        f"{file.where} is not a whole WET file: it is damaged or cut short, at record {number} or "
        "just before. Get it again, and do not save it from an editor."
    )


def _without_text(file: OpenFile, record: Any) -> InputError:
    is_wat = record.rec_type == "metadata" and "json" in (record.content_type or "")
    kind = "a WAT file, of facts about pages" if is_wat else "a raw WARC file, of pages as served"
    return InputError(
        f"{file.where} is {kind}, which is not read. Give the crawl's WET files, which hold the "
        "text, or extract the text of a WARC file with a tool such as trafilatura."
    )

"""The corpus formats, and how a file's is recognised."""

import re
from itertools import islice

from coablate.errors import InputError
from coablate_flows.corpora.document import Reader
from coablate_flows.corpora.files import CorpusFile, read_lines
from coablate_flows.corpora.plain import looks_wrapped, read_text, read_wrapped
from coablate_flows.corpora.wikiextractor import OPENING, read_wikiextractor

READERS: dict[str, Reader] = {
    "text": read_text,
    "wrapped": read_wrapped,
    "wikiextractor": read_wikiextractor,
}
AUTO = "auto"
FORMATS = (AUTO, *READERS)

# These would pass for plain text, and their markup would be trained on.
_UNREAD = {
    "JSON": re.compile(r'(\[\s*)?\{\s*(["}]|$)|\[$'),
    "XML or HTML": re.compile(r"<(\?xml|!doctype|html|mediawiki|tei)\b", re.IGNORECASE),
    "CoNLL-U": re.compile(r"# (sent_id|newdoc|text|global\.columns)\b|1(-\d+)?(\t[^\t]+){9}$"),
}
_SAMPLE_LINES = 200
_SAMPLE_LINE_CHARACTERS = 1000


def recognize(file: CorpusFile) -> tuple[str, bool]:
    """The file's format, and whether it may be wrapped text instead."""
    lines = islice(read_lines(file.path), _SAMPLE_LINES)
    sample = [line[:_SAMPLE_LINE_CHARACTERS].strip() for line in lines]
    first = next(filter(None, sample), "")
    if OPENING.match(first):
        return "wikiextractor", False
    for name, beginning in _UNREAD.items():
        if beginning.match(first):
            raise InputError(
                f"{file.path} looks like {name}, which is not read. Convert it to plain text or, "
                "if it is that already, give the format `text`."
            )
    return "text", looks_wrapped(sample)

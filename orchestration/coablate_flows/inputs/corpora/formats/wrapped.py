"""Text whose lines break inside sentences."""

from collections.abc import Iterable
from dataclasses import replace

from coablate.plugins import Document, corpus_format
from coablate_flows.inputs.corpora.conversion.paragraphs import paragraphs_of
from coablate_flows.inputs.corpora.files.streams import Stream
from coablate_flows.inputs.corpora.limits import MAX_DOCUMENT_BYTES
from coablate_flows.inputs.corpora.recognition import recognize


@corpus_format("wrapped")
def read_wrapped(file: Stream) -> Iterable[Document]:
    """A blank line ends a paragraph, in plain text or in the text of each record."""
    file = replace(file, joins_lines=True)
    if (format := recognize(file)).has_records:
        records: Iterable[Document] = format.function(file)
        return records
    return [Document(file.name, "", paragraphs_of(file.lines(MAX_DOCUMENT_BYTES), file))]

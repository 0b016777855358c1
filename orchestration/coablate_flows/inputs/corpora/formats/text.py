"""Plain text."""

from collections.abc import Iterator

from coablate.plugins import Document, corpus_format
from coablate_flows.inputs.corpora.conversion.paragraphs import paragraphs_of
from coablate_flows.inputs.corpora.files.streams import Stream


@corpus_format("text")
def read_text(file: Stream) -> Iterator[Document]:
    """A file is a document, and each of its lines a paragraph."""
    yield Document(file.name, "", paragraphs_of(file.lines(), file))

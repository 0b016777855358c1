"""Plain text that is split into sentences already."""

from collections.abc import Iterator

from coablate.plugins import Document, Paragraph, corpus_format
from coablate_flows.inputs.corpora.conversion.gutenberg import without_boilerplate
from coablate_flows.inputs.corpora.files.streams import Stream


@corpus_format("sentences")
def read_sentences(file: Stream) -> Iterator[Document]:
    """A file is a document, and each of its lines a sentence."""
    lines = without_boilerplate(file.lines(), file.counts)
    yield Document(file.name, "", (Paragraph(line, is_sentence=True) for line in lines))

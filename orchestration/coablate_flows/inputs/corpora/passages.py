"""Cuts a corpus's documents into passages, as tables that have no numbers yet."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from coablate.data import tables
from coablate.data.text import cut_passages
from coablate.plugins import Annotation, Document, Paragraph

PASSAGES = pa.schema(
    [
        *((name, pa.string()) for name in ("document", "title", "text")),
        ("is_sentence", pa.bool_()),
        # These are null unless the corpus brings them.
        *(tables.SENTENCES.field(name) for name in ("tokens", "starts")),
        tables.LEMMAS.field("lemmas"),
        *(tables.EDGES.field(name) for name in ("heads", "dependents", "labels")),
    ]
)
_PUNCTUATION = re.compile("[.,;:!?…]")
_SAMPLE_PASSAGES = 200
_TABLE_CHARACTERS = 500_000
_NOT_ANNOTATED = (None,) * 6


def passage_tables(files: Iterable[Iterable[Document]], counts: Counter[str]) -> Iterator[pa.Table]:
    rows, size = [], 0
    for file in files:
        for document, (text, is_sentence, annotation) in _passages(file, counts):
            columns = _annotation_columns(annotation) if annotation else _NOT_ANNOTATED
            rows.append((document.id, document.title or "", text, bool(is_sentence), *columns))
            if (size := size + len(text)) >= _TABLE_CHARACTERS:
                yield tables.from_rows(PASSAGES, rows)
                rows, size = [], 0
    yield tables.from_rows(PASSAGES, rows)


def _annotation_columns(annotation: Annotation) -> tuple[Any, ...]:
    edges = (
        [None] * 3
        if annotation.edges is None
        else list(zip(*annotation.edges, strict=True)) or [()] * 3
    )
    return annotation.tokens, annotation.starts, annotation.lemmas, *edges


def _passages(
    file: Iterable[Document], counts: Counter[str]
) -> Iterator[tuple[Document, Paragraph]]:
    """A file's passages, each with its document. Without punctuation, each is a sentence."""
    passages = (
        (document, passage)
        for document in file
        for paragraph in document.paragraphs
        for passage in _cut(paragraph, counts)
    )
    sample = list(islice(passages, _SAMPLE_PASSAGES))
    # As in Spanish Billion Words.
    is_stripped = not any(_PUNCTUATION.search(passage.text) for _, passage in sample)
    for document, passage in chain(sample, passages):
        if is_stripped and not passage.is_sentence and not _PUNCTUATION.search(passage.text):
            counts["unpunctuated_sentences"] += 1
            passage = passage._replace(is_sentence=True)
        yield document, passage


def _cut(paragraph: Paragraph, counts: Counter[str]) -> Iterator[Paragraph]:
    if paragraph.annotation:
        yield paragraph
        return
    for number, text in enumerate(cut_passages(paragraph.text)):
        counts["long_paragraph_cuts"] += number > 0
        yield Paragraph(text, paragraph.is_sentence)

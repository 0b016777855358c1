"""The interface of a corpus format: a function from an open file to its documents."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from io import BufferedReader
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

from coablate.data.analyses import AnalyzedWord
from coablate.plugins.registry import Function, Plugin, Registry


class Annotation(NamedTuple):
    """A sentence's tokens, lemmas and dependency tree. Indices count its tokens from 0."""

    tokens: list[str]
    starts: list[int]
    lemmas: list[str]
    # Head, dependent and label, or None if the sentence has no tree.
    edges: list[tuple[int, int, str]] | None
    # Their tags of Universal Dependencies, such as NOUN, for a term that is held to one.
    parts: list[str] | None = None
    # For patterns: the treebank's own words and tree, before they were fitted to the tokens.
    words: list[AnalyzedWord] | None = None


class Paragraph(NamedTuple):
    """A stretch of text that no sentence crosses. With `is_sentence`, it is not split again."""

    text: str
    is_sentence: bool = False
    annotation: Annotation | None = None


class Document(NamedTuple):
    id: str
    title: str
    # Strings or Paragraphs, which are read once, before the next document. The pipeline normalises
    # them, drops the empty ones, and passes on Paragraphs.
    paragraphs: Iterable[Any]
    # Its metadata, such as {"year": 1790}, by which a study can select documents.
    fields: Mapping[str, Any] = MappingProxyType({})


class OpenFile(Protocol):
    """One file of a corpus, decompressed. Read it once, by `lines`, `blocks` or `content`."""

    # Its path below the corpus's folder, for ids, and its whole path, for messages.
    name: str
    where: str
    content: BufferedReader
    # A format counts what it drops here, as `dropped_REASON`.
    counts: Counter[str]

    def lines(self, limit: int = ...) -> Iterator[str]:
        """The decoded lines, without their ends. One of over `limit` bytes is refused."""

    def blocks(self) -> Iterator[str]:
        """The decoded text in pieces, with `\\n` at the ends of its lines."""

    def head(self) -> str:
        """The beginning of the text, which is left to be read again."""


@dataclass(kw_only=True)
class Format(Plugin):
    kind = "format"

    # `auto` tries built-in formats only: by first bytes, by a test of the open file that leaves it
    # unread, by a test of the first lines, and then by the name's ending. Where two would pass the
    # same test, the higher priority wins.
    first_bytes: tuple[bytes, ...] = ()
    claims: Callable[[OpenFile], object] = lambda file: False
    first_lines: Callable[[list[str]], object] = lambda lines: False
    endings: tuple[str, ...] = ()
    priority: int = 0
    # Whether a file with those first bytes is compressed within, and is read by seeking.
    seeks: bool = False
    # If it cannot share a corpus with other formats: what the error calls such a file.
    stands_alone: str = ""
    # Whether each paragraph is a sentence with an Annotation, so that nothing is tagged or parsed.
    is_annotated: bool = False
    # Whether its documents are records, with the text in the corpus's `text_field`.
    has_records: bool = False


FORMATS = Registry(Format)


def corpus_format(name: str, **details: Any) -> Callable[[Function], Function]:
    """Register a function that takes an OpenFile and yields Documents. See `Format`."""
    return FORMATS.decorator(name, **details)

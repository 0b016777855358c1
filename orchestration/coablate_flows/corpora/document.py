"""What every reader gives."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from coablate_flows.corpora.files import CorpusFile


class Document(NamedTuple):
    id: str
    title: str
    # Normalised and not empty. No sentence spans two. They may be read only once.
    paragraphs: Iterable[str]


# A reader counts what it drops, by reason.
Reader = Callable[[CorpusFile, Counter[str]], Iterator[Document]]

"""A sentence's words with all that a pattern may ask of them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa

from coablate.data import tables


class AnalyzedWord(NamedTuple):
    # The characters of the sentence. `de` and `el` both have those of `del`.
    start: int
    end: int
    # The index of its head among the sentence's words. The root has its own.
    head: int
    form: str
    lemma: str
    # The universal part of speech, and the language's own tag.
    part: str
    tag: str
    # Such as `Number=Sing|Person=3`.
    features: str
    label: str


def analyses_table(sentences: Iterable[tuple[int, Sequence[AnalyzedWord]]]) -> pa.Table:
    rows = ((id_, *zip(*words, strict=True)) for id_, words in sentences if words)
    return tables.from_rows(tables.ANALYSES, rows)


def analyses_of(table: pa.Table) -> Iterator[tuple[int, list[AnalyzedWord]]]:
    for id_, *columns in tables.to_rows(table):
        yield id_, list(map(AnalyzedWord._make, zip(*columns, strict=True)))

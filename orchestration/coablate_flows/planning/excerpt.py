"""An excerpt of a corpus that is quick to read: all of a small one, and parts of a large one."""

import math
import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from coablate.data import tables
from coablate.plugins import Paragraph
from coablate.store.artifacts import Artifacts
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.inputs.corpora.duplicates import rough_sentences
from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.shards import text_shards
from coablate_flows.inputs.corpora.source import Source

BUDGET_WORDS = 20_000_000
# The excerpt comes from at least so many files, if the corpus has them.
_FILES = 10


class Excerpt(ABC):
    # Both are known once the sentences have been read.
    words = 0
    share = 1.0

    @abstractmethod
    def _paragraphs(self) -> Iterator[Paragraph]: ...

    def sentences(self) -> Iterator[str]:
        for paragraph in self._paragraphs():
            self.words += paragraph.text.count(" ") + 1
            yield from rough_sentences(paragraph)


class StoredExcerpt(Excerpt):
    """Shards that are spread evenly through a corpus that a run has read."""

    def __init__(self, artifacts: Artifacts, read: Artifact, budget: int = BUDGET_WORDS) -> None:
        self._artifacts, self._read, self._budget = artifacts, read, budget

    def _paragraphs(self) -> Iterator[Paragraph]:
        shards, whole = text_shards(self._read), self._read.counts["words"]
        count = min(math.ceil(len(shards) * self._budget / whole), len(shards))
        for number in range(count):
            shard = shards[number * len(shards) // count]
            texts = self._artifacts.read_table(shard, tables.TEXT, "text")["text"]
            yield from map(Paragraph, texts.to_pylist())
        self.share = self.words / whole if count < len(shards) else 1


class FileExcerpt(Excerpt):
    """The beginnings of files that are drawn at random. Its share is that of their bytes.

    It ignores the pageviews, which take long to sum.
    """

    def __init__(self, source: Source, about_words: int, budget: int = BUDGET_WORDS) -> None:
        files = random.Random(0).sample(source.files, len(source.files))
        self._reader = CorpusReader(replace(source, files=files, pageviews=[]), Counter())
        self._budget = budget
        parts = min(sum(not file.skipped_as for file in files), _FILES)
        self._most_of_a_file = budget / parts if about_words > budget else budget

    def _paragraphs(self) -> Iterator[Paragraph]:
        share_read, skipped = self._reader.streams.share_read, 0.0
        left_at: float | None = None
        for documents in self._reader.files():
            if left_at is not None:
                skipped, left_at = skipped + share_read() - left_at, None
            limit = min(self.words + self._most_of_a_file, self._budget)
            for paragraph in (part for document in documents for part in document.paragraphs):
                yield paragraph
                # A file that is buffered whole has no share to give but its end.
                if self.words >= limit and 0 < share_read() < 1:
                    left_at = share_read()
                    break
            if left_at is not None and self.words >= self._budget:
                break
        self.share = (left_at or 1) - skipped

"""Stores a corpus as text shards, with its own sentences, lemmas and trees if it has them."""

from collections.abc import Iterable
from contextlib import closing

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import Ids
from coablate.data.passages import TEXT_WITH_SENTENCES
from coablate.errors import InputError
from coablate.store.artifacts import Artifacts
from coablate.store.steps import Work
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.inputs.corpora import helpers
from coablate_flows.inputs.corpora.passages import passage_tables
from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.source import Source

__all__ = ["Source", "own_layer", "text_shards", "titles_of", "write_shards"]

TITLES = pa.schema([("document", pa.string()), ("title", pa.string())])

_BATCH_WORDS = 2000
# Text without spaces must fill a shard too.
_CHARACTERS_FOR_A_WORD = 50


def own_layer(read: Artifact, layer: str) -> list[str]:
    """A digest per shard of `sentences`, `lemmas` or `edges`, if the corpus came with them."""
    shards = sum(name.startswith(f"{layer}/") for name in read.files)
    return [read.files[f"{layer}/{number}"] for number in range(shards)]


def text_shards(read: Artifact) -> list[str]:
    return own_layer(read, "text")


def titles_of(artifacts: Artifacts, read: Artifact, document_ids: Iterable[str]) -> dict[str, str]:
    """The titles of those of the documents that have one. It stops when it has found them all."""
    wanted = set(document_ids)
    titles: dict[str, str] = {}
    for number in range(len(text_shards(read))):
        if wanted and (digest := read.files.get(f"titles/{number}")):
            table = artifacts.read_table(digest, TITLES)
            found = table.filter(pc.is_in(table["document"], pa.array(wanted, pa.string())))
            titles.update(tables.to_rows(found))
            wanted -= titles.keys()
    return titles


def write_shards(source: Source, shard_words: int, work: Work, workers: int = 1) -> None:
    """Read a corpus and store its shards.

    Raises InputError if a file has changed since its digest went into the recipe.
    """
    try:
        _write_shards(source, shard_words, work, workers)
    except InputError:
        # A file that is being written seems damaged, and its user should hear the true cause.
        for file in (*source.files, *source.pageviews):
            file.check_unchanged()
        raise
    source.check_unchanged()


def _write_shards(source: Source, shard_words: int, work: Work, workers: int) -> None:
    reader, cutter = CorpusReader(source, work.counts), _Cutter(shard_words, work)
    if (processes := helpers.processes_for(source, workers)) > 1:
        pieces = helpers.read_side_by_side(source, reader, work, processes)
    else:
        read_here = passage_tables(reader.files(), work.counts)
        pieces = ((table, reader.streams.share_read()) for table in read_here)
    with closing(pieces):
        for table, share in pieces:
            cutter.add(table)
            work.report_progress(share)
    cutter.save()
    work.notices += reader.notices()


class _Cutter:
    """Numbers a corpus's passages and their batches, and stores a shard whenever one is full."""

    def __init__(self, shard_words: int, work: Work) -> None:
        self._shard_words, self._work = shard_words, work
        self._shards = self._passages = self._batch = 0
        # Of the shard in hand: its rows, each one's batch, and the size of its whole batches.
        self._rows: list[pa.Table] = []
        self._batches: list[int] = []
        self._size = 0
        # Of the batch in hand.
        self._words = self._characters = 0

    def add(self, table: pa.Table) -> None:
        words = [spaces + 1 for spaces in pc.count_substring(table["text"], " ").to_pylist()]
        lengths, start = pc.utf8_length(table["text"]).to_pylist(), 0
        self._work.counts["words"] += sum(words)
        for end, (count, length) in enumerate(zip(words, lengths, strict=True), 1):
            self._batches.append(self._batch)
            self._words += count
            self._characters += length
            if self._words >= _BATCH_WORDS:
                self._size += max(self._words, self._characters // _CHARACTERS_FOR_A_WORD)
                self._batch, self._words, self._characters = self._batch + 1, 0, 0
                if self._size >= self._shard_words:
                    self._rows.append(table[start:end])
                    self.save()
                    start = end
        self._rows.append(table[start:])

    def save(self) -> None:
        if count := len(self._batches):
            numbers = np.arange(self._passages, self._passages + count)
            self._save(pa.concat_tables(self._rows).combine_chunks(), numbers)
            self._shards, self._passages = self._shards + 1, self._passages + count
        self._rows, self._batches, self._size = [], [], 0

    def _save(self, rows: pa.Table, numbers: Ids) -> None:
        def save(layer: str, table: pa.Table) -> None:
            self._work.save(f"{layer}/{self._shards}", table)

        columns = [numbers, self._batches, *rows.select(["document", "text", "is_sentence"])]
        text = pa.table(columns, schema=TEXT_WITH_SENTENCES)
        save("text", text if pc.any(rows["is_sentence"]).as_py() else text.drop("is_sentence"))
        titled = rows.select(TITLES.names).filter(pc.not_equal(rows["title"], ""))
        if titles := dict(tables.to_rows(titled)):
            save("titles", tables.from_rows(TITLES, titles.items()))
        if rows["tokens"].null_count:
            return
        rows = rows.append_column("id", [tables.sentence_id(numbers, 0)])
        save("sentences", rows.select(tables.SENTENCES.names))
        save("lemmas", rows.select(tables.LEMMAS.names))
        save("edges", rows.select(tables.EDGES.names).filter(rows["heads"].is_valid()))
        tokens = len(pc.list_flatten(rows["tokens"]))
        self._work.counts.update(annotated_sentences=len(rows), annotated_tokens=tokens)

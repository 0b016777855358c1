"""Turns a corpus into word ids, with its main part in the shuffled training order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.data import tables
from coablate.data.arms import Mask, Purpose, in_draw, in_main_part, in_reserve, random_ranks
from coablate.data.views import ViewText
from coablate.errors import require
from coablate.v1.text_pb2 import Split
from coablate_trainer.mapped import MappedBatches

FROM_ONE_CALL = (
    "corpus.vocabulary, corpus.main and corpus.reserve must come from one call of Encode."
)
# The corpus is shuffled a range of ranks at a time, so memory holds a 256th of it.
_RANGE_STARTS = np.arange(256, dtype=np.uint64) << np.uint64(56)
_LEAST_SENTENCES = 20_000


class IndexedText(NamedTuple):
    """Some sentences as `tables.ENCODED`, with ids that are places in their own list of words."""

    words: pa.Array
    sentences: pa.RecordBatch


def index(shards: Sequence[ViewText]) -> IndexedText:
    listed = pa.array([word for shard in shards for word in shard.words], pa.string())
    distinct, batches, passed = listed.dictionary_encode(), [], 0
    for shard in shards:
        numbers = distinct.indices.to_numpy()[passed:][shard.codes]
        sentences = pa.ListArray.from_arrays(shard.offsets.astype(np.int32), numbers)
        batches.append(pa.record_batch([shard.ids, sentences], schema=tables.ENCODED))
        passed += len(shard.words)
    return IndexedText(distinct.dictionary, pa.concat_batches(batches))


def encode(pieces: Iterable[IndexedText], split: Split, folder: Path) -> pa.Table:
    """Write the files `main` and `reserve`, and return the vocabulary, whatever the shard size."""
    # A new word gets the next number.
    provisional: dict[str, int] = defaultdict(count().__next__)

    def numbered() -> Iterator[pa.RecordBatch]:
        for words, batch in pieces:
            numbers = np.fromiter(map(provisional.__getitem__, words.to_pylist()), np.int32)
            yield _renumbered(batch, numbers)

    written = _write_unordered(numbered(), split, folder)
    words = pa.array(provisional, pa.string())
    provisional.clear()
    return _write_parts(words, written, split, folder)


def resplit(
    words: pa.ChunkedArray, batches: Iterable[pa.RecordBatch], split: Split, folder: Path
) -> pa.Table:
    """Encode a corpus again, from the words and sentences that `encode` gave for another split."""
    written = _write_unordered(_joined(batches), split, folder)
    require(len(written.counts) <= len(words), FROM_ONE_CALL)
    return _write_parts(words, written, split, folder)


def _joined(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Small batches as larger ones, since each is later cut into all the ranges."""
    waiting, sentences = [], 0
    for batch in batches:
        waiting.append(batch)
        sentences += len(batch)
        if sentences >= _LEAST_SENTENCES:
            yield pa.concat_batches(waiting)
            waiting, sentences = [], 0
    if waiting:
        yield pa.concat_batches(waiting)


class _Unordered(NamedTuple):
    """What is known of the sentences once they are written."""

    # By word, its count in the main part, and whether any sentence has it.
    counts: NDArray[np.int64]
    occurs: Mask
    # Where each batch's ranges of ranks begin.
    bounds: list[list[int]]


def _write_unordered(batches: Iterable[pa.RecordBatch], split: Split, folder: Path) -> _Unordered:
    """Write the drawn sentences as they come."""
    counts, occurs, size, bounds = np.zeros(0, np.int64), np.zeros(0, bool), 0, []
    with pa.ipc.new_file(str(folder / "unordered"), tables.ENCODED) as writer:
        for whole in batches:
            batch = whole.filter(in_draw(whole["id"].to_numpy(), split)) if split.drawn else whole
            ids, words = batch["id"].to_numpy(), batch["words"].flatten().to_numpy()
            in_main = np.repeat(in_main_part(ids, split), batch["words"].value_lengths().to_numpy())
            size = max(size, words.max(initial=-1) + 1)
            if size > len(counts):
                counts, occurs = np.pad(counts, (0, size)), np.pad(occurs, (0, size))
            occurs[words] = True
            np.add.at(counts, words[in_main], 1)
            ranks = random_ranks(ids, split, Purpose.ORDER)
            order = np.argsort(ranks)
            writer.write(batch.take(order))
            bounds.append([*np.searchsorted(ranks[order], _RANGE_STARTS), len(order)])
    return _Unordered(counts[:size], occurs[:size], bounds)


def _write_parts(words: pa.Array, written: _Unordered, split: Split, folder: Path) -> pa.Table:
    further = (0, len(words) - len(written.counts))
    counts, bounds = np.pad(written.counts, further), written.bounds
    vocabulary = pa.table([words, counts], schema=tables.VOCABULARY)
    order = pc.sort_indices(vocabulary, [("count", "descending"), ("word", "ascending")]).to_numpy()
    if split.drawn:
        # No model should get a word from a document that was not drawn.
        order = order[np.pad(written.occurs, further)[order]]
    final = np.zeros(len(words), np.int32)
    final[order] = np.arange(len(order))
    with (
        (folder / "unordered").open("rb") as unordered,
        pa.ipc.new_file(str(folder / "main"), tables.ENCODED) as main,
        pa.ipc.new_file(str(folder / "reserve"), tables.ENCODED) as reserve,
    ):
        for batch in _ranges(MappedBatches(unordered), bounds, final, split):
            held_back = in_reserve(batch["id"].to_numpy(), split)
            main.write(batch.filter(~held_back))
            reserve.write(batch.filter(held_back))
    return vocabulary.take(order)


def _ranges(
    unordered: MappedBatches, bounds: list[list[int]], final: NDArray[np.int32], split: Split
) -> Iterator[pa.RecordBatch]:
    shards = list(unordered)
    for number in range(len(_RANGE_STARTS)):
        pieces = [
            shard[edges[number] : edges[number + 1]]
            for shard, edges in zip(shards, bounds, strict=True)
        ]
        batch = pa.concat_batches(pieces)
        unordered.release()
        batch = batch.take(np.argsort(random_ranks(batch["id"].to_numpy(), split, Purpose.ORDER)))
        yield _renumbered(batch, final)


def _renumbered(batch: pa.RecordBatch, numbers: NDArray[np.int32]) -> pa.RecordBatch:
    sentences = batch["words"]
    words = pa.ListArray.from_arrays(sentences.offsets, numbers[sentences.values.to_numpy()])
    return pa.record_batch([batch["id"], words], schema=tables.ENCODED)

"""An arm's text: the encoded main part, read under an overlay."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.data import tables
from coablate.data.arms import EMPTY
from coablate.errors import require
from coablate.plugins.engines import SentenceBatch
from coablate_trainer.encode import FROM_ONE_CALL
from coablate_trainer.exchanges import exchanged_ids
from coablate_trainer.inserted import extend

# A corpus is stored in 256 batches. In a small one, each would take longer to fetch than to learn.
_MOST_WORDS_HELD = 8_000_000
_SENTENCES_IN_A_BATCH = 2000


class EncodedArmText:
    """The `TrainingText` that engines read."""

    def __init__(
        self,
        vocabulary: pa.Table,
        main: Iterable[pa.RecordBatch],
        reserve: Iterable[pa.RecordBatch],
        overlay: pa.Table,
        inserted: pa.Table,
    ) -> None:
        """Lay the overlay over the corpus. `overlay` and `inserted` are from `read_overlay`."""
        extended = extend(vocabulary, inserted) if len(inserted) else None
        if extended:
            vocabulary, reserve = extended.vocabulary, chain(reserve, [extended.sentences])
        if vocabulary["count"].to_numpy().sum() <= _MOST_WORDS_HELD:
            main = list(_joined(main))
        self._main = main
        self._removed = overlay["removed"].combine_chunks()
        self._arriving_ids = overlay["replacement"]
        self._replacements = _sentences(reserve, overlay["replacement"])
        self._words: pa.ChunkedArray = vocabulary["word"]
        self.sentences = sum(map(len, main))
        # The counts without the overlay, and with it.
        self.shared_counts: NDArray[np.int64] = vocabulary["count"].to_numpy()
        self.shared_size = int(self.shared_counts.sum())
        arriving = self._replacements.flatten().to_numpy()
        total, highest = 0, arriving.max(initial=-1)
        for batch in main:
            ids = batch["words"].flatten().to_numpy()
            total, highest = total + len(ids), max(highest, ids.max(initial=-1))
        require(total == self.shared_counts.sum() and highest < len(vocabulary), FROM_ONE_CALL)
        self.counts = self.shared_counts.copy()
        np.add.at(self.counts, arriving, 1)
        leaving = _sentences(main, overlay["removed"])
        np.add.at(self.counts, leaving.flatten().to_numpy(), -1)
        # The number of words in the arm.
        self.size = int(self.counts.sum())
        # By a word's id in the encoded corpus, its id here, if the two differ.
        self._renumbered: NDArray[np.int32] | None = None
        # By id, the word that has it in the unedited text.
        self._shared_words = self._words
        if extended and extended.least.any():
            self._raise_counts(extended.least)
        elif extended:
            # Only a rewriting brings sentences without raising their words' counts.
            self._exchange(exchanged_ids(leaving, self._replacements, self.shared_counts))

    def _exchange(self, partners: NDArray[np.int32]) -> None:
        """Give each word its partner's id, and with it that word's shared count and draws."""
        self._words, self.counts = self._words.take(partners), self.counts[partners]
        self._renumbered = partners

    def _raise_counts(self, least: NDArray[np.int64]) -> None:
        """Raise the inserted words' counts, since engines take the vocabulary's first words."""
        shared = np.maximum(self.shared_counts, least)
        order = np.argsort(-shared, kind="stable")
        self._words, self.shared_counts = self._words.take(order), shared[order]
        self._shared_words = self._words
        self.counts = np.maximum(self.counts, least)[order]
        self._renumbered = np.argsort(order).astype(np.int32)

    def vocabulary(self, min_count: int = 0) -> list[str]:
        return self._most_frequent(self._words, min_count)

    def shared_vocabulary(self, min_count: int = 0) -> list[str]:
        return self._most_frequent(self._shared_words, min_count)

    def _most_frequent(self, words: pa.ChunkedArray, min_count: int) -> list[str]:
        # The words are sorted by falling count.
        first: list[str] = words[: int((self.shared_counts >= min_count).sum())].to_pylist()
        return first

    def counts_of(self, words: list[str]) -> list[int]:
        """The words' counts in this arm, with -1 for a word that the corpus lacks."""
        ids = pc.index_in(pa.array(words, pa.string()), self._words)
        counts: list[int] = pa.array(self.counts).take(ids).fill_null(-1).to_pylist()
        return counts

    def __iter__(self) -> Iterator[NDArray[np.int32]]:
        for _, words, offsets in self.batches():
            yield from (words[start:end] for start, end in pairwise(offsets.tolist()))

    def ids(self) -> NDArray[np.int64]:
        """Each place's sentence, in training order."""
        ids = pa.chunked_array([batch["id"].to_numpy().copy() for batch in self._main], pa.int64())
        swapped = self._arriving_ids.take(pc.index_in(ids, self._removed))
        found: NDArray[np.int64] = pc.coalesce(swapped, ids).to_numpy()
        return found

    def batches(self, start: int = 0, end: int | None = None) -> Iterator[SentenceBatch]:
        passed, end = 0, self.sentences if end is None else end
        for whole in self._main:
            slot, passed = max(start, passed), passed + len(whole)
            if slot >= end:
                break
            if slot >= passed:
                continue
            batch = whole.slice(slot + len(whole) - passed, end - slot)
            sentences = batch["words"]
            swaps = pc.index_in(batch["id"], self._removed)
            if swaps.null_count < len(batch):
                rows = np.arange(len(batch))
                replaced = swaps.is_valid().to_numpy(zero_copy_only=False)
                rows[replaced] = len(batch) + np.arange(replaced.sum())
                arriving = self._replacements.take(swaps.drop_null())
                sentences = pa.concat_arrays([sentences, arriving]).take(rows)
            words = sentences.values.to_numpy()
            if self._renumbered is not None:
                words = self._renumbered[words]
                # As Arrow's own arrays are. numba would compile its kernel anew for any other.
                words.flags.writeable = False
            yield SentenceBatch(slot, words, sentences.offsets.to_numpy())

    def write(self, target: Path) -> None:
        words = self._words.combine_chunks()
        with target.open("w", encoding="utf-8", newline="\n") as file:
            for batch in self.batches():
                lines = pc.binary_join(
                    pa.ListArray.from_arrays(batch.offsets, words.take(batch.words)), " "
                )
                file.writelines(f"{line}\n" for line in lines.to_pylist() if line)


def _joined(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Small batches, joined to larger ones."""
    chunks = tables.in_chunks((pa.Table.from_batches([b]) for b in batches), _SENTENCES_IN_A_BATCH)
    return (batch for chunk in chunks for batch in chunk.to_batches())


def _sentences(batches: Iterable[pa.RecordBatch], ids: pa.ChunkedArray) -> pa.ListArray:
    """The words of these sentences, in the order of the ids. EMPTY has none."""
    found = []
    if len(ids):
        found = [batch.filter(pc.is_in(batch["id"], ids)) for batch in _joined(batches)]
    # Only an inserted sentence may stand in several places.
    numbers = ids.to_numpy()
    wanted = (numbers > EMPTY).sum() + len(np.unique(numbers[numbers < EMPTY]))
    require(sum(map(len, found)) == wanted, "overlay belongs to another corpus or split.")
    table = pa.Table.from_batches([*found, pa.record_batch([[EMPTY], [[]]], schema=tables.ENCODED)])
    return table["words"].take(pc.index_in(ids, table["id"])).combine_chunks()

"""Gives inserted sentences word ids, and their words a place in the shared vocabulary."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.data import tables


class Extended(NamedTuple):
    # The corpus's own, followed by the words that it lacks, with the count 0.
    vocabulary: pa.Table
    # As `tables.ENCODED`.
    sentences: pa.RecordBatch
    # By word id, the count that it is taken to have at least.
    least: NDArray[np.int64]


def extend(vocabulary: pa.Table, inserted: pa.Table) -> Extended:
    """Add the inserted sentences' new words to the vocabulary, and encode those sentences.

    `inserted` has the rows of `tables.INSERTING_OVERLAY` that bring a sentence.
    """
    sentences = inserted["words"].combine_chunks()
    words, known = sentences.flatten(), vocabulary["word"]
    new = sorted(set(words.to_pylist()) - set(known.filter(pc.is_in(known, words)).to_pylist()))
    added = pa.table([new, [0] * len(new)], schema=tables.VOCABULARY)
    vocabulary = pa.concat_tables([vocabulary, added])
    ids = pc.index_in(words, vocabulary["word"])
    lengths = sentences.value_lengths().to_numpy()
    least = np.zeros(len(vocabulary), np.int64)
    np.maximum.at(least, ids.to_numpy(), np.repeat(inserted["min_count"].to_numpy(), lengths))
    encoded = pa.ListArray.from_arrays(np.append(0, lengths.cumsum()).astype(np.int32), ids)
    columns = [inserted["replacement"].combine_chunks(), encoded]
    return Extended(vocabulary, pa.record_batch(columns, schema=tables.ENCODED), least)

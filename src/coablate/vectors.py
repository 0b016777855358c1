"""Stored vectors, written and read a few thousand rows at a time."""

from collections.abc import Sequence, Set
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from coablate.artifacts import Artifacts
from coablate.errors import require
from coablate.tables import VECTORS

Vectors = dict[str, NDArray[np.float32]]
_ROWS_PER_GROUP = 8192


def write_vectors(
    path: Path,
    words: Sequence[str],
    counts: Sequence[int],
    matrix: NDArray[np.float32],
    rows: Sequence[int],
) -> None:
    with pq.ParquetWriter(path, VECTORS, compression="zstd", use_dictionary=False) as writer:
        for start in range(0, len(rows), _ROWS_PER_GROUP):
            group = list(rows[start : start + _ROWS_PER_GROUP])
            columns = [[words[i] for i in group], [counts[i] for i in group], list(matrix[group])]
            writer.write_table(pa.table(columns, schema=VECTORS))


def read_vocabulary(artifacts: Artifacts, digest: str) -> set[str]:
    return set(artifacts.read_table(digest, VECTORS, "word")["word"].to_pylist())


def read_vectors(artifacts: Artifacts, digest: str, words: Set[str]) -> Vectors:
    wanted = pa.array(words, pa.string())
    vectors = {}
    with artifacts.open(digest) as file:
        table = pq.ParquetFile(file)
        require("vector" in table.schema_arrow.names, f"Blob {digest} holds no vectors.")
        for group in range(table.num_row_groups):
            rows = table.read_row_group(group, use_threads=False)
            for row in rows.filter(pc.is_in(rows["word"], wanted)).to_pylist():
                vectors[row["word"]] = np.array(row["vector"], np.float32)
    return vectors

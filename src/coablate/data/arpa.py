"""Writes an n-gram model in the ARPA format, which KenLM, SRILM and others read."""

import math
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.data.ngrams import NgramModel

_ROWS_AT_ONCE = 200_000
# The format's way to write the logarithm of 0.
_IMPOSSIBLE = -99


def write_arpa(folder: Path, file: BinaryIO) -> None:
    """`folder` has the model as it is stored."""
    model = NgramModel.load(folder)
    tokens = pa.array(model.tokens, pa.string())
    sizes = (f"ngram {n}={len(level.keys)}\n" for n, level in enumerate(model.levels, 1))
    file.write(f"\\data\\\n{''.join(sizes)}".encode())
    for length, level in enumerate(model.levels, 1):
        file.write(f"\n\\{length}-grams:\n".encode())
        for start in range(0, len(level.keys), _ROWS_AT_ONCE):
            rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(level.keys)))
            spelt = [tokens.take(ids) for ids in _token_ids(model, length, rows)]
            cells = [_in_base_10(level.log_probabilities[rows]), _joined(spelt, " ")]
            if length < len(model.levels):
                cells.append(_in_base_10(level.backoffs[rows]))
            file.write(("\n".join(_joined(cells, "\t").to_pylist()) + "\n").encode())
    file.write(b"\n\\end\\\n")


def _token_ids(model: NgramModel, length: int, rows: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """For some n-grams of one length, their first tokens, their second ones, and so on."""
    backwards = []
    for level in reversed(model.levels[:length]):
        rows, last = np.divmod(level.keys[rows], len(model.tokens))
        backwards.append(last)
    return backwards[::-1]


def _in_base_10(logs: NDArray[np.float32]) -> pa.Array:
    return pa.array(np.maximum(logs / math.log(10), _IMPOSSIBLE)).cast(pa.string())


def _joined(columns: list[pa.Array], separator: str) -> pa.Array:
    return pc.binary_join_element_wise(*columns, separator)

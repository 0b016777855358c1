"""Makes a corpus of any size from `wikipedia-en`, with a sentence on each line.

It repeats the text. In each further copy, some rare words are respelt into new ones, so that the
vocabulary goes on growing by Heaps' law.

Usage: python -m benchmarks.generated NEW_FOLDER MILLIONS_OF_WORDS
"""

import sys
from collections import Counter
from itertools import count, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.common import WIKIPEDIA
from coablate_flows.inputs.corpora.duplicates import rough_sentences
from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source

_GROWTH = 0.67
_RARE = 50
# About a million words.
_LINES_IN_A_FILE = 42_000


def _original(millions: float) -> list[pa.ListArray]:
    """Each file's lines, as lists of what stands between spaces."""
    reader = CorpusReader(Source.find(Corpus(path=[WIKIPEDIA], language="en")), Counter())
    paragraphs = (each for document in reader.documents() for each in document.paragraphs)
    lines, files, words = (line for each in paragraphs for line in rough_sentences(each)), [], 0
    while words < millions * 1e6 and (some := list(islice(lines, _LINES_IN_A_FILE))):
        files.append(pc.split_pattern(pa.array(some), " "))
        words += len(files[-1].values)
    return files


def _respelt(words: pa.Array, counts: np.ndarray, copy: int) -> pa.Array:
    is_rare = (counts <= _RARE) & pc.utf8_is_alpha(words).to_numpy(zero_copy_only=False)
    share = (copy + 1) ** _GROWTH - copy**_GROWTH if copy else 0
    chosen = is_rare & (np.random.default_rng(copy).random(len(words)) < share)
    ending = "q" + "".join(chr(ord("a") + int(digit)) for digit in str(copy))
    return pc.if_else(chosen, pc.binary_join_element_wise(words, ending, ""), words)


def generate(folder: Path, millions: float) -> list[Path]:
    """The files, in order. Those of an earlier call are kept if they are enough."""
    sizes = {file: int(file.stem.split("-")[1]) for file in sorted(folder.glob("*.txt"))}
    if sum(sizes.values()) < millions * 1e6:
        sizes = _write(folder, millions)
    enough = np.searchsorted(np.cumsum(list(sizes.values())), millions * 1e6) + 1
    return list(sizes)[:enough]


def _write(folder: Path, millions: float) -> dict[Path, int]:
    folder.mkdir(parents=True, exist_ok=True)
    files, sizes = _original(millions), {}
    encoded = pa.chunked_array([each.values for each in files]).dictionary_encode().chunks
    words = encoded[-1].dictionary
    counts = np.bincount(np.concatenate([each.indices for each in encoded]))
    for copy in count():
        own = _respelt(words, counts, copy)
        for file, codes in zip(files, encoded, strict=True):
            if sum(sizes.values()) >= millions * 1e6:
                return sizes
            lines = pc.binary_join(
                pa.ListArray.from_arrays(file.offsets, own.take(codes.indices)), " "
            )
            path = folder / f"{len(sizes):05}-{len(codes)}.txt"
            path.write_text("\n".join(lines.to_pylist()), "utf-8")
            sizes[path] = len(codes)
    raise AssertionError


if __name__ == "__main__":
    generate(Path(sys.argv[1]), float(sys.argv[2]))

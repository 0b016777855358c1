"""The long call MeasureLearning: have word vectors learnt anything at all?

It asks no dataset. A model that has learnt puts the neighbours in a new sentence nearer to each
other than two random words, and has spread its words apart.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coablate.data import tables
from coablate.data.vectors import read_vectors, read_vocabulary, unit_rows
from coablate.errors import InputError, require
from coablate.libraries import library_versions
from coablate.store.artifacts import Artifacts, check_digest
from coablate.store.steps import Step, Work
from coablate.v1.evaluator_pb2 import MeasureLearningRequest

_SENTENCES = 50_000
_PAIRS = 20_000
# The commonest words, which make up this share of the text, stand beside anything.
_COMMON_SHARE = 0.5

Numbers = NDArray[np.int64]


def _check(request: MeasureLearningRequest) -> dict[str, str]:
    for field in ("vectors", "vocabulary", "reserve"):
        check_digest(getattr(request, field), field)
    return library_versions("numpy")


def _held_out_words(artifacts: Artifacts, digest: str) -> tuple[Numbers, Numbers]:
    """The words of the reserve's first sentences, and the number of each word's sentence."""
    batches, size = [], 0
    with artifacts.open(digest) as file:
        try:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
        except pa.ArrowInvalid:
            raise InputError("reserve must name the file that Encode gave.") from None
        require(reader.schema == tables.ENCODED, "reserve must name the file that Encode gave.")
        for number in range(reader.num_record_batches):
            batches.append(reader.get_batch(number))
            if (size := size + len(batches[-1])) >= _SENTENCES:
                break
        sentences = pa.Table.from_batches(batches, tables.ENCODED)["words"][:_SENTENCES]
        joined = sentences.combine_chunks()
        return np.array(joined.flatten()), np.array(joined.value_parent_indices())


def _measure(request: MeasureLearningRequest, work: Work) -> None:
    vocabulary = work.artifacts.read_table(request.vocabulary, tables.VOCABULARY)
    names, counts = np.array(vocabulary["word"].to_pylist(), object), vocabulary["count"].to_numpy()
    known = read_vocabulary(work.artifacts, request.vectors)
    words, sentences = _held_out_words(work.artifacts, request.reserve)
    require(words.max(initial=-1) < len(names), "vocabulary and reserve must be of one corpus.")
    # The vocabulary begins with the commonest words.
    is_telling = counts.cumsum() > _COMMON_SHARE * counts.sum()
    is_telling &= np.array([name in known for name in names], bool)
    words, sentences = words[is_telling[words]], sentences[is_telling[words]]
    places = np.flatnonzero((sentences[:-1] == sentences[1:]) & (words[:-1] != words[1:]))
    chance = np.random.default_rng(0)
    places = chance.permutation(places)[:_PAIRS]
    row: tuple[int, float | None, float | None] = (0, None, None)
    if len(places):
        vectors = read_vectors(work.artifacts, request.vectors, set(names[np.unique(words)]))
        first, second = (unit_rows(vectors, names[words[places + n]]) for n in (0, 1))
        true, random = (
            (first * partners).sum(axis=1) for partners in (second, chance.permutation(second))
        )
        row = len(places), float((np.sign(true - random).mean() + 1) / 2), float(random.mean())
    work.save("learning", tables.from_rows(tables.LEARNING, [row]))


MEASURE_LEARNING = Step("measure_learning", 1, MeasureLearningRequest, _check, _measure)

"""Reads fastText's `.bin` models.

gensim's loader holds the whole model, over 7 GB for a published one. Here the file is streamed,
and only the rows of the wanted words and their n-grams are kept.
"""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from coablate.errors import require

_MAGIC = struct.pack("<i", 793712314)
# Dimensions, five settings, loss, model, buckets, shortest and longest n-gram, two more settings.
_SETTINGS = struct.Struct("<i20x5i12x")
_SUPERVISED = 3
_BLOCK_BYTES = 1 << 22
_MAX_WORD_BYTES = 10_000


def is_fasttext(start: bytes) -> bool:
    """Whether a file is a fastText model.

    Models from before 2017 have no signature, and begin with their settings.
    """
    if start.startswith(_MAGIC) or len(start) < _SETTINGS.size:
        return start.startswith(_MAGIC)
    dimensions, loss, model, *_ = _SETTINGS.unpack_from(start)
    return bool(0 < dimensions < 2**16 and 1 <= loss <= 3 and 1 <= model <= 3)


def fasttext_rows(
    name: str, file: IO[bytes], is_wanted: Callable[[bytes], bool]
) -> Iterator[tuple[str, bytes, NDArray[np.float32]]]:
    """The rows of the model's `.vec` file. A word that is not wanted has an empty vector."""
    from gensim.models.fasttext import ft_ngram_hashes

    damaged = f"{name} is a fastText model that is damaged or cut short. Get the file again."

    def read(size: int) -> bytes:
        content = file.read(size)
        require(len(content) == size, damaged)
        return content

    def unpack(layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, read(struct.calcsize(layout)))

    start = read(8)
    version = struct.unpack("<4xi", start)[0] if start.startswith(_MAGIC) else 0
    settings = read(_SETTINGS.size) if version else start + read(_SETTINGS.size - 8)
    dimensions, _, model, buckets, shortest, longest = _SETTINGS.unpack(settings)
    # fastText itself ignores the n-grams of its older classifiers.
    has_ngrams = buckets > 0 and longest > 0 and not (version == 11 and model == _SUPERVISED)
    entries, words = unpack("<2i12x")
    pruned = unpack("<q")[0] if version else -1
    require(0 < dimensions < 2**16 and longest < 1000, damaged)

    wanted: list[tuple[str, bytes]] = []
    users = defaultdict(list)
    unwanted = np.empty(0, np.float32)
    for number in range(entries):
        word = b""
        while (byte := read(1)) != b"\0":
            word += byte
            require(len(word) < _MAX_WORD_BYTES, damaged)
        read(9)
        if number >= words:
            continue
        if not is_wanted(word):
            yield f"row {number + 1}", word, unwanted
            continue
        text = word.decode(errors="replace")
        ngrams = ft_ngram_hashes(text, shortest, longest, buckets) if has_ngrams else []
        for row in (number, *(words + bucket for bucket in ngrams)):
            users[row].append(len(wanted))
        wanted.append((f"row {number + 1}", word))
    require(
        pruned < 0 and not (version and unpack("<?")[0]),
        f"{name} is a quantised fastText model. Give the .bin or .vec that it was made from.",
    )
    rows, columns = unpack("<2q")
    least_rows = words + buckets if has_ngrams else words
    require(columns == dimensions and rows >= least_rows, damaged)

    sums, counts = np.zeros((len(wanted), dimensions)), np.zeros(len(wanted))
    step = _BLOCK_BYTES // (4 * dimensions)
    needed = sorted(users, reverse=True)
    for first in range(0, rows, step):
        size = min(step, rows - first)
        block = np.frombuffer(read(4 * dimensions * size), "<f4").reshape(size, dimensions)
        while needed and needed[-1] < first + size:
            row = needed.pop()
            for user in users[row]:
                sums[user] += block[row - first]
                counts[user] += 1
    for (place, word), total, count in zip(wanted, sums, counts, strict=True):
        yield place, word, (total / count).astype(np.float32)

"""Writes an arm as the plain file that gensim reads: a sentence a line, in the shuffled order."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coablate.arms import Arm
from coablate.errors import require
from coablate.views import raw_view

# The text is shuffled a range of places at a time, so memory holds a 256th of it.
_BUCKET_BITS = 8


class TextSize(NamedTuple):
    sentences: int
    words: int


def write_training_text(
    shards: Iterable[tuple[pa.Table, pa.Table]], arm: Arm, target: Path
) -> TextSize:
    """`shards` gives each shard's ids and texts, and its joins."""
    buckets = [target.with_suffix(f".{number}") for number in range(2**_BUCKET_BITS)]
    overlay_ids = np.concatenate([arm.removed, arm.replacements])
    overlay_ids_seen = 0
    for sentences, joins in shards:
        ids = sentences["id"].to_numpy()
        overlay_ids_seen += int(np.isin(ids, overlay_ids).sum())
        chosen, places = arm.select(ids)
        lines: dict[int, list[str]] = {}
        texts = raw_view(sentences.filter(chosen), joins)
        for place, text in zip(places.tolist(), texts, strict=True):
            lines.setdefault(place >> (64 - _BUCKET_BITS), []).append(f"{place:016x}{text}\n")
        for number, bucket_lines in lines.items():
            with buckets[number].open("ab") as bucket:
                bucket.write("".join(bucket_lines).encode())
    require(overlay_ids_seen == len(overlay_ids), "overlay belongs to other shards.")

    sentence_count = word_count = 0
    with target.open("wb") as file:
        for path in filter(Path.exists, buckets):
            for line in sorted(path.read_bytes().splitlines(keepends=True)):
                file.write(line[16:])
                sentence_count += 1
                word_count += line.count(b" ") + 1
            path.unlink()
    return TextSize(sentence_count, word_count)

"""Writes one arm's text, vectors or language model as ordinary files."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from xopen import xopen

from coablate.data import tables
from coablate.data.arms import EMPTY, Ids, Mask, in_main_part, read_overlay
from coablate.data.model_formats import format_of
from coablate.data.vectors import stream_vectors
from coablate.data.views import read_view
from coablate.store.artifacts import Artifacts
from coablate.v1.text_pb2 import Split, View
from coablate.v1.trainer_pb2 import TrainingShard
from coablate_flows.inputs.vectors.files import write_word2vec
from coablate_flows.outputs.guard import whole_file


class ArmText(NamedTuple):
    """Where an arm's sentences are."""

    artifacts: Artifacts
    shards: Sequence[TrainingShard]
    split: Split
    overlay: str
    # None gives the sentences as written, and a view gives the words that are trained on.
    view: View.ValueType | None


def write_vectors(artifacts: Artifacts, digest: str, count: int, out: Path, binary: bool) -> None:
    rows = stream_vectors(artifacts, digest)
    first = next(rows)
    with _whole_or_absent(out) as file:
        write_word2vec(file, chain([first], rows), (count, len(first[1])), binary)


def write_model(artifacts: Artifacts, files: Mapping[str, str], out: Path) -> int:
    """Write a language model's folder, and return the number of files."""
    for name, digest in files.items():
        with artifacts.open(digest) as stored, _whole_or_absent(out / name) as file:
            shutil.copyfileobj(stored, file)
    conversions = format_of(files).conversions
    for name, convert in conversions.items():
        with _whole_or_absent(out / name) as file:
            convert(out, file)
    return len(files) + len(conversions)


def arrivals(arm: ArmText) -> tuple[dict[int, int], dict[int, dict[str, Any]]]:
    """By a removed sentence's id, that of its replacement, and by that id, the replacement."""
    overlay, inserted = read_overlay(arm.artifacts, arm.overlay)
    swaps, replacements = dict(tables.to_rows(overlay)), overlay["replacement"].to_numpy()
    arriving = {row["replacement"]: _inserted(arm, row) for row in inserted.to_pylist()}
    if swaps:
        for shard in arm.shards:
            arriving |= _sentences(arm, shard, lambda ids: np.isin(ids, replacements))
    return swaps, arriving


def write_corpus(arm: ArmText, out: Path, as_json: bool) -> int:
    """In the corpus's order, with each replacement in the removed sentence's place."""
    swaps, arriving = arrivals(arm)
    written = 0
    with _whole_or_absent(out) as file:
        for shard in arm.shards:
            main = _sentences(arm, shard, lambda ids: in_main_part(ids, arm.split))
            for id_, sentence in main.items():
                if swaps.get(id_) == EMPTY:
                    continue
                row = arriving[swaps[id_]] | {"replaces": id_} if id_ in swaps else sentence
                line = json.dumps(row, ensure_ascii=False) if as_json else row["text"]
                file.write(f"{line}\n".encode())
                written += 1
    return written


def write_sentences(artifacts: Artifacts, shards: Sequence[str], out: Path, as_json: bool) -> int:
    """A whole corpus, in its own order."""
    written = 0
    with _whole_or_absent(out) as file:
        for shard in shards:
            table = artifacts.read_table(shard, tables.SENTENCES, "id", "document", "text")
            for row in table.to_pylist():
                line = row["text"]
                if as_json:
                    checksum = {"checksum": tables.sentence_checksum(line)}
                    line = json.dumps(row | checksum, ensure_ascii=False)
                file.write(f"{line}\n".encode())
            written += len(table)
    return written


def _inserted(arm: ArmText, row: dict[str, Any]) -> dict[str, Any]:
    """It is no sentence of the corpus, and so has no id or document."""
    text = " ".join(row["words"]) if arm.view else row["text"]
    checksum = tables.sentence_checksum(row["text"])
    return {"id": None, "document": None, "text": text, "replaces": None, "checksum": checksum}


def _sentences(
    arm: ArmText, shard: TrainingShard, choose: Callable[[Ids], Mask]
) -> dict[int, dict[str, Any]]:
    table = arm.artifacts.read_table(shard.sentences, tables.SENTENCES, "id", "document", "text")
    chosen = table.filter(choose(table["id"].to_numpy())).to_pylist()
    rows = {
        row["id"]: row | {"replaces": None, "checksum": tables.sentence_checksum(row["text"])}
        for row in chosen
    }
    if arm.view and rows:
        view = read_view(arm.artifacts, shard, arm.view)
        words = np.array(view.words, object)[view.codes]
        for number in np.flatnonzero(choose(view.ids)):
            trained = words[view.offsets[number] : view.offsets[number + 1]]
            rows[int(view.ids[number])]["text"] = " ".join(trained)
    return rows


@contextmanager
def _whole_or_absent(out: Path) -> Iterator[BinaryIO]:
    """The file's name chooses its compression."""
    with whole_file(out) as draft, xopen(draft, "wb", threads=0) as file:
        yield file

"""The folder of `export arms`: each arm's text, the sentences to score, and a manifest."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coablate.data import tables
from coablate.data.arms import EMPTY
from coablate.errors import InputError, require
from coablate.v1.trainer_pb2 import EncodedCorpus
from coablate_flows.inputs.textfiles import read_small_text
from coablate_flows.outputs.export import ArmText, arrivals

MANIFEST = "manifest.json"
SCORES = "scores"
FORMAT_VERSION = 2
_MAX_MANIFEST_BYTES = 1_000_000_000
_ROWS = pa.schema([("text", pa.string()), ("id", pa.int64())])


def training_rows(arm: ArmText, encoded: EncodedCorpus) -> Iterator[pa.Table]:
    """In training order. An empty place has an empty text, so that no later row moves."""
    swaps, arriving = arrivals(arm)
    gone = pa.array(list(swaps), pa.int64())
    new = [
        ("", None) if n == EMPTY else (arriving[n]["text"], arriving[n]["id"])
        for n in swaps.values()
    ]
    coming = tables.from_rows(_ROWS, new)
    words = arm.artifacts.read_table(encoded.vocabulary, tables.VOCABULARY)["word"].combine_chunks()
    with arm.artifacts.open(encoded.main) as file:
        main = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
        for batch in map(main.get_batch, range(main.num_record_batches)):
            ids = batch["words"]
            texts = pc.binary_join(
                pa.ListArray.from_arrays(ids.offsets, words.take(ids.values)), " "
            )
            places = pc.index_in(batch["id"], gone)
            swapped, stays = coming.take(places), places.is_null()
            unedited = {"text": texts, "id": batch["id"]}
            yield pa.table(
                [pc.if_else(stays, unedited[n], swapped[n]) for n in unedited], schema=_ROWS
            )


def write_rows(parts: Iterable[pa.Table], schema: pa.Schema | None, path: Path) -> int:
    """As Parquet if the name ends so, and else as JSON lines. Returns the number of rows."""
    path.parent.mkdir(exist_ok=True)
    count = 0
    if path.suffix == ".parquet":
        with pq.ParquetWriter(path, schema or _ROWS, compression="zstd") as writer:
            for part in filter(len, parts):
                writer.write_table(part)
                count += len(part)
        return count
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for part in parts:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in part.to_pylist())
            count += len(part)
    return count


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    require(
        path.is_file(), f"{folder} has no {MANIFEST}. Give the folder of `coablate export arms`."
    )
    try:
        manifest: dict[str, Any] = json.loads(read_small_text(path, limit=_MAX_MANIFEST_BYTES))
        is_whole = manifest["study"] and all(a["name"] and a["origin"] for a in manifest["arms"])
        is_newer = manifest["format"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        is_whole = is_newer = False
    require(not is_newer, f"{path} is from a later version of coablate. Install that one.")
    if not is_whole:
        raise InputError(
            f"{path} is not as `coablate export arms` wrote it. Put the original back."
        )
    return manifest

import math
from collections.abc import Iterator

import pyarrow as pa

from coablate import tables
from coablate.arms import Arm, check_split
from coablate.artifacts import check_digest
from coablate.errors import require
from coablate.models import library_versions
from coablate.steps import Step, Work
from coablate.text import is_plain_word
from coablate.v1 import trainer_pb2 as messages
from coablate.vectors import write_vectors
from coablate_trainer import gensim_engine
from coablate_trainer.training_text import write_training_text


def _check(request: messages.TrainRequest) -> dict[str, str]:
    require(request.shards, "shards is empty.")
    for number, shard in enumerate(request.shards):
        check_digest(shard.sentences, f"shards[{number}].sentences")
    check_split(request.split)
    require(request.keep.ListFields(), "keep selects no vector.")
    embedding = request.embedding
    require(embedding.engine == messages.ENGINE_GENSIM, "embedding.engine must be ENGINE_GENSIM.")
    require(
        embedding.architecture in (messages.ARCHITECTURE_CBOW, messages.ARCHITECTURE_SKIPGRAM),
        "embedding.architecture must be ARCHITECTURE_CBOW or ARCHITECTURE_SKIPGRAM.",
    )
    for field in ("dimensions", "window", "epochs", "negatives", "min_count", "alpha", "threads"):
        require(0 < getattr(embedding, field) < math.inf, f"embedding.{field} must be above 0.")
    for field in ("sample", "min_alpha"):
        require(0 <= getattr(embedding, field) < 1, f"embedding.{field} must be from 0 to below 1.")
    return library_versions("gensim")


def _shards(request: messages.TrainRequest, work: Work) -> Iterator[tuple[pa.Table, pa.Table]]:
    for shard in request.shards:
        sentences = work.artifacts.read_table(shard.sentences, tables.SENTENCES, "id", "text")
        yield sentences, work.artifacts.read_optional(shard.joins, tables.JOINS)


def _train(request: messages.TrainRequest, work: Work) -> None:
    keep = request.keep
    listed = {
        *keep.words,
        *work.artifacts.read_optional(keep.word_list, tables.WORDS)["word"].to_pylist(),
    }
    arm = Arm.from_overlay(
        request.split, work.artifacts.read_optional(request.overlay, tables.OVERLAY)
    )
    text = work.scratch / "training.txt"
    size = write_training_text(_shards(request, work), arm, text)
    model = gensim_engine.train(text, request.embedding, request.seed, work.report_progress)
    rows = [
        row
        for row, word in enumerate(model.words)
        if keep.everything or word in listed or (keep.plain_words and is_plain_word(word))
    ]
    vectors = work.scratch / "vectors.parquet"
    write_vectors(vectors, model.words, model.counts, model.vectors, rows)
    work.files["vectors"] = work.artifacts.put_file(vectors)
    work.counts.update(size._asdict(), vocabulary=len(model.words), vectors=len(rows))


TRAIN = Step("train", 1, messages.TrainRequest, _check, _train)

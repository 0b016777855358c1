"""The trainer's steps: index, encode, resplit and train."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pyarrow as pa

import coablate_trainer.engines  # noqa: F401 (registers the built-in engines)
from coablate.data import tables
from coablate.data.arms import check_split, read_overlay
from coablate.data.model_formats import MAX_CHECKPOINTS
from coablate.data.text import is_plain_word
from coablate.data.vectors import write_vectors
from coablate.data.views import check_view, read_view
from coablate.errors import require
from coablate.plugins.engines import ENGINES, EnginePlugin, Training
from coablate.plugins.registry import Chosen
from coablate.rpc.folders import check_files, write_files
from coablate.rpc.request_checks import (
    check_count,
    check_distinct_sentences,
    check_optional_digest,
    numbered,
)
from coablate.store.artifacts import Artifacts, check_digest
from coablate.store.steps import Step, Work
from coablate.v1 import trainer_pb2 as messages
from coablate.v1.text_pb2 import VIEW_LEMMAS
from coablate_trainer.arm_text import EncodedArmText
from coablate_trainer.encode import FROM_ONE_CALL, IndexedText, encode, index, resplit
from coablate_trainer.mapped import MappedBatches
from coablate_trainer.model import checked_model, model_files, words_seen


def _check_index(request: messages.IndexRequest | messages.EncodeRequest) -> dict[str, str]:
    check_lemmas = check_digest if request.view == VIEW_LEMMAS else check_optional_digest
    for name, shard in numbered(request.shards, "shards", least=1):
        check_digest(shard.sentences, f"{name}.sentences")
        check_optional_digest(shard.joins, f"{name}.joins")
        check_lemmas(shard.lemmas, f"{name}.lemmas")
    check_view(request.view)
    return {}


def _index(request: messages.IndexRequest, work: Work) -> None:
    check_distinct_sentences(work.artifacts, [shard.sentences for shard in request.shards])
    indexed = index([read_view(work.artifacts, shard, request.view) for shard in request.shards])
    work.save("words", pa.table([indexed.words], schema=tables.WORDS))
    work.save("sentences", pa.Table.from_batches([indexed.sentences]))


def _check_encode(request: messages.EncodeRequest) -> dict[str, str]:
    check_split(request.split)
    if not request.indexed:
        return _check_index(request)
    require(
        not (request.shards or request.view),
        "indexed stands in place of shards and view. Leave those out.",
    )
    for name, files in numbered(request.indexed, "indexed"):
        check_digest(files.words, f"{name}.words")
        check_digest(files.sentences, f"{name}.sentences")
    return {}


def _read_indexed(artifacts: Artifacts, files: messages.Indexed) -> IndexedText:
    words = artifacts.read_table(files.words, tables.WORDS)["word"].combine_chunks()
    table = artifacts.read_table(files.sentences, tables.ENCODED)
    sentences = pa.record_batch(
        [column.combine_chunks() for column in table], schema=tables.ENCODED
    )
    numbers = sentences["words"].flatten().to_numpy()
    require(
        numbers.min(initial=0) >= 0 and numbers.max(initial=-1) < len(words),
        f"Blob {files.words} holds the words of other sentences.",
        files.words,
    )
    return IndexedText(words, sentences)


def _encode(request: messages.EncodeRequest, work: Work) -> None:
    artifacts, count = work.artifacts, len(request.shards) + len(request.indexed)

    def pieces() -> Iterator[IndexedText]:
        for done, shard in enumerate(request.shards):
            work.report_progress(done / count)
            yield index([read_view(artifacts, shard, request.view)])
        for done, files in enumerate(request.indexed):
            work.report_progress(0.5 * done / count)
            yield _read_indexed(artifacts, files)

    check_distinct_sentences(artifacts, [shard.sentences for shard in request.shards])
    indexed = [files.sentences for files in request.indexed]
    check_distinct_sentences(artifacts, indexed, "indexed", tables.ENCODED)
    _save_encoded(encode(pieces(), request.split, work.scratch), work)


def check_corpus(corpus: messages.EncodedCorpus) -> None:
    for field in ("vocabulary", "main", "reserve"):
        check_digest(getattr(corpus, field), f"corpus.{field}")


def _check_resplit(request: messages.ResplitRequest) -> dict[str, str]:
    check_corpus(request.corpus)
    check_split(request.split)
    return {}


def _resplit(request: messages.ResplitRequest, work: Work) -> None:
    artifacts, corpus = work.artifacts, request.corpus
    with artifacts.open(corpus.main) as main, artifacts.open(corpus.reserve) as reserve:
        vocabulary = artifacts.read_table(corpus.vocabulary, tables.VOCABULARY)
        parts = MappedBatches(main, "corpus.main"), MappedBatches(reserve, "corpus.reserve")
        words = sum(len(batch["words"].flatten()) for batch in parts[0])
        require(words == vocabulary["count"].to_numpy().sum(), FROM_ONE_CALL)
        require(corpus.main != corpus.reserve, FROM_ONE_CALL)
        batches = (pa.concat_batches(both) for both in zip(*parts, strict=True))
        _save_encoded(resplit(vocabulary["word"], batches, request.split, work.scratch), work)


def _save_encoded(vocabulary: pa.Table, work: Work) -> None:
    work.save("vocabulary", vocabulary)
    for part in ("main", "reserve"):
        work.files[part] = work.artifacts.put_file(work.scratch / part)
    work.counts["words"] = int(vocabulary["count"].to_numpy().sum())


def _check_train(request: messages.TrainRequest) -> dict[str, str]:
    check_corpus(request.corpus)
    check_optional_digest(request.overlay, "overlay")
    require(request.keep.ListFields(), "keep selects no vector.")
    check_count(request.keep.words, "keep.words")
    check_optional_digest(request.keep.word_list, "keep.word_list")
    engine = choose_engine(request.embedding)
    require(
        request.checkpoints <= MAX_CHECKPOINTS, f"checkpoints must be at most {MAX_CHECKPOINTS}."
    )
    require(
        not request.checkpoints or "checkpoints" in offers_of(engine),
        f"checkpoints must be 0, since the engine {engine.plugin.name} offers none.",
    )
    check_files(request.start, "start")
    require(
        not request.start or "start" in offers_of(engine),
        f"start must be empty, since the engine {engine.plugin.name} cannot continue from a model.",
    )
    if request.HasField("reweighting"):
        check_digest(request.reweighting.sentences, "reweighting.sentences")
        require(0 <= request.reweighting.weight <= 2, "reweighting.weight must be from 0 to 2.")
        check_last_share(request.reweighting.last_share, "reweighting.last_share")
        require(
            "reweighting" in offers_of(engine),
            f"reweighting must be unset, since the engine {engine.plugin.name} does not offer it.",
        )
    return engine.plugin.versions()


def check_last_share(share: float, field: str) -> None:
    require(0 <= share <= 1, f"{field} must be from 0 to 1.")


def offers_of(engine: Chosen[EnginePlugin]) -> list[str]:
    offers: list[str] = engine.plugin.facts(engine.options)["offers"]
    return offers


def trains_on_gpu(request: messages.TrainRequest | messages.ExplainRequest) -> bool:
    return "gpu" in offers_of(choose_engine(request.embedding))


def choose_engine(embedding: messages.Embedding) -> Chosen[EnginePlugin]:
    engine = ENGINES.requested(embedding, "engine", "embedding")
    require(embedding.min_count > 0, "embedding.min_count must be above 0.")
    require(
        getattr(engine.options, "min_count", embedding.min_count) == embedding.min_count,
        "embedding.min_count must equal the min_count in embedding.plugin.options.",
    )
    return engine


@contextmanager
def open_arm(
    artifacts: Artifacts, corpus: messages.EncodedCorpus, overlay: str
) -> Iterator[EncodedArmText]:
    with artifacts.open(corpus.main) as main, artifacts.open(corpus.reserve) as reserve:
        yield EncodedArmText(
            artifacts.read_table(corpus.vocabulary, tables.VOCABULARY),
            MappedBatches(main, "corpus.main"),
            MappedBatches(reserve, "corpus.reserve"),
            *read_overlay(artifacts, overlay),
        )


def new_training(
    request: messages.TrainRequest | messages.ExplainRequest, text: EncodedArmText, work: Work
) -> Training:
    (work.scratch / "engine").mkdir()
    return Training(
        text=text,
        seed=request.seed,
        min_count=request.embedding.min_count,
        report_progress=work.report_progress,
        scratch=work.scratch / "engine",
        key=work.key,
        statistics=work.counts,
        notices=work.notices,
    )


def _reweighted(
    job: Training, text: EncodedArmText, asked: messages.Reweighting, artifacts: Artifacts
) -> Training:
    ids = artifacts.read_table(asked.sentences, tables.SELECTION)["id"].to_numpy()
    require(
        np.isin(ids, text.ids()).all(),
        "reweighting.sentences has a sentence that is not trained on.",
    )
    weights = np.where(np.isin(text.ids(), ids), asked.weight, 1.0)
    return replace(job, sentence_weights=weights, last_share=asked.last_share or 1)


def _train(request: messages.TrainRequest, work: Work) -> None:
    keep, min_count = request.keep, request.embedding.min_count
    engine = choose_engine(request.embedding)
    listed = set(work.artifacts.read_optional(keep.word_list, tables.WORDS)["word"].to_pylist())
    with open_arm(work.artifacts, request.corpus, request.overlay) as text:
        require(
            np.minimum(text.counts, text.shared_counts).max(initial=0) >= min_count,
            f"no word occurs {min_count} times in the training text. Use a larger corpus, or "
            "lower `embedding.min_count`.",
        )
        job = replace(new_training(request, text, work), checkpoints=request.checkpoints)
        if request.start:
            write_files(work.artifacts, request.start, work.scratch / "start")
            job = replace(job, start=work.scratch / "start")
        if request.HasField("reweighting"):
            job = _reweighted(job, text, request.reweighting, work.artifacts)
        trained = engine(job)
        work.counts.update(sentences=text.sentences, words=text.size)
        if "sentences" in offers_of(engine):
            for name, file in model_files(trained, engine).items():
                work.files[name] = work.artifacts.put_file(file)
            work.counts.update(words_seen(trained, request.checkpoints, engine))
            return
        model, counts = checked_model(trained, text, engine)
    named = set(keep.words)

    def is_named(word: str) -> bool:
        return keep.everything or word in named or (keep.plain_words and is_plain_word(word))

    # An engine may also train words that the overlay has made too rare.
    least = 0 if keep.made_rare else min_count
    frequent = [(row, word) for row, word in enumerate(model.words) if counts[row] >= least]
    for name, matrix, others in [
        ("vectors", model.vectors, listed),
        ("contexts", model.contexts, set()),
    ]:
        rows = [row for row, word in frequent if word in others or is_named(word)]
        if matrix is None:
            matrix, rows = model.vectors, []
        write_vectors(work.scratch / name, model.words, counts, np.asarray(matrix), rows)
        work.files[name] = work.artifacts.put_file(work.scratch / name)
        work.counts[name] = len(rows)
    work.counts.update(vocabulary=len(frequent))


INDEX = Step("index", 1, messages.IndexRequest, _check_index, _index)
ENCODE = Step("encode", 2, messages.EncodeRequest, _check_encode, _encode)
RESPLIT = Step("resplit", 1, messages.ResplitRequest, _check_resplit, _resplit)
TRAIN = Step("train", 2, messages.TrainRequest, _check_train, _train, wants_gpu=trains_on_gpu)

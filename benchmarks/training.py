"""Trains one model with one engine, times it and scores it."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unittest.mock import patch
from zlib import crc32

from gensim.models import KeyedVectors, Word2Vec
from gensim.test.utils import datapath
from threadpoolctl import threadpool_limits

from benchmarks.common import ROOT, example
from coablate.settings import load_settings
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate.v1.trainer_pb2 import ARCHITECTURE_SKIPGRAM, Embedding, EncodedCorpus
from coablate_evaluator.evaluation import Evaluation
from coablate_flows.inputs.datasets.pair_files import read_pairs
from coablate_flows.inputs.datasets.pairs import messages
from coablate_flows.study.dataset_plan import PROBE_SEED
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.paired import training as engine
from coablate_trainer.steps import choose_engine, open_arm

_RELEASE = "c538ae1"
_ANALOGY_WORDS = 30_000
_TRAIT_PROBES = ["margin", "rank", "swapped", "multiclass"]


class Job(NamedTuple):
    engine: str
    arm: str
    seed: int
    embedding: Embedding
    corpus: EncodedCorpus
    overlay: str
    # Holds each arm's text as a file, under the arm's name.
    folder: Path
    is_scored: bool = True


class Trained(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    quality: dict[str, float]
    # Of each concept of McRae's colours.
    margins: list[float]
    checksum: int = 0


class _Stopwatch:
    def __enter__(self) -> None:
        self.cpu, self.wall = time.process_time(), time.monotonic()

    def __exit__(self, *exception: object) -> None:
        self.cpu, self.wall = time.process_time() - self.cpu, time.monotonic() - self.wall


def _keyed(words: Sequence[str], matrix: Any) -> KeyedVectors:
    vectors = KeyedVectors(matrix.shape[1])
    vectors.add_vectors(words, matrix)
    return vectors


def _paired(job: Job, watch: _Stopwatch) -> Any:
    """Its set-up is timed too."""
    never = Checkpoint(job.folder / "checkpoint", seconds_between=1e9)
    with open_arm(Artifacts.from_settings(load_settings()), job.corpus, job.overlay) as text, watch:
        options = choose_engine(job.embedding).options
        model = engine.train(text, options, job.seed, lambda share: None, never)
    return _keyed(model.words, model.vectors)


def _released(job: Job, watch: _Stopwatch) -> Any:
    """Today's engine with the first release's kernel, which is taken from git."""
    (package := job.folder / "released").mkdir(exist_ok=True)
    for name in ("draws.py", "rows.py", "kernel.py"):
        if not (package / name).exists():
            show = ["git", "show", f"{_RELEASE}:services/trainer/coablate_trainer/paired/{name}"]
            source = subprocess.check_output(show, cwd=ROOT, text=True)
            (package / name).write_text(source.replace("coablate_trainer.paired", "released"))
    sys.path.append(str(job.folder))
    kernel = import_module("released.kernel")

    def train_sentences(plan: Any, *others: Any) -> None:
        kernel.train_sentences(kernel.Plan(*plan), *others[:-1])

    with patch.object(engine, "train_sentences", train_sentences):
        return _paired(job, watch)


def _large_pool(job: Job, watch: _Stopwatch) -> Any:
    """Nearly every negative is drawn afresh, as gensim does."""
    with patch.multiple(engine, _POOL_WORDS=32_768, _POOL_DRAWS=32_768):
        return _paired(job, watch)


def _gensim(job: Job, watch: _Stopwatch) -> Any:
    """At its best: building the vocabulary is not timed, and the arms share it."""
    model = Word2Vec(
        vector_size=job.embedding.dimensions,
        window=job.embedding.window,
        sg=int(job.embedding.architecture == ARCHITECTURE_SKIPGRAM),
        workers=job.embedding.threads,
        seed=job.seed,
    )
    model.build_vocab(corpus_file=str(job.folder / "with"))
    text, words = str(job.folder / job.arm), model.corpus_total_words
    with watch:
        model.train(corpus_file=text, total_words=words, epochs=job.embedding.epochs)
    return model.wv


def _fasttext(job: Job, watch: _Stopwatch) -> Any:
    """Without subwords. It cannot be timed apart from reading its vocabulary."""
    import fasttext

    settings = {"dim": job.embedding.dimensions, "ws": job.embedding.window, "t": 1e-3, "maxn": 0}
    with watch:
        model = fasttext.train_unsupervised(
            str(job.folder / job.arm), "cbow", epoch=1, thread=1, minn=0, verbose=0, **settings
        )
    return _keyed(model.words, model.get_input_matrix()[: len(model.words)])


_ENGINES: dict[str, Callable[[Job, _Stopwatch], Any]] = {
    "paired": _paired,
    "first release": _released,
    "large pool": _large_pool,
    "gensim": _gensim,
    "fastText": _fasttext,
}


def _probe(vectors: Any, dataset: Path, probes: list[str]) -> Any:
    task = ProbeTask(
        pairs=messages(read_pairs(dataset)),
        probes=[f"PROBE_{name.upper()}" for name in probes],
        seed=PROBE_SEED,
        repeats=5,
    )
    evaluation = Evaluation(task, set(vectors.index_to_key), set(), set())
    return evaluation.score({word: vectors[word] for word in evaluation.words()}, {})


def similarity_and_analogies(vectors: Any) -> dict[str, float]:
    similarities = {"WordSim-353": "wordsim353.tsv", "SimLex-999": "simlex999.txt"}
    quality = {
        name: float(vectors.evaluate_word_pairs(datapath(file))[1][0])
        for name, file in similarities.items()
    }
    questions = datapath("questions-words.txt")
    quality["analogies"] = vectors.evaluate_word_analogies(questions, _ANALOGY_WORDS)[0]
    return quality


def _quality(vectors: Any) -> dict[str, float]:
    quality = similarity_and_analogies(vectors)
    datasets = example("mcrae-en").datasets.values()
    scores = [_probe(vectors, dataset.path, _TRAIT_PROBES) for dataset in datasets]
    return quality | {p: fmean(each[p].score for each in scores) for p in scores[0]}


def train(job: Job) -> Trained:
    watch = _Stopwatch()
    with threadpool_limits(1):
        vectors = _ENGINES[job.engine](job, watch)
        if not job.is_scored or job.embedding.threads > 1:
            return Trained(watch.cpu, watch.wall, {}, [])
        colour = _probe(vectors, example("mcrae-en").datasets["colour"].path, ["margin"])
        quality = _quality(vectors) if job.arm == "with" else {}
    return Trained(
        watch.cpu, watch.wall, quality, colour["margin"].per_item, crc32(vectors.vectors)
    )

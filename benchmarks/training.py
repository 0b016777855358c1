"""Trains one model with one engine, times it and scores it."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from gensim.models import KeyedVectors, Word2Vec
from gensim.test.utils import datapath
from threadpoolctl import threadpool_limits

from benchmarks.common import example
from coablate.settings import load_settings
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate.v1.trainer_pb2 import ARCHITECTURE_SKIPGRAM, Embedding, EncodedCorpus
from coablate_evaluator.evaluation import Evaluation
from coablate_flows.inputs.datasets.pair_files import read_pairs
from coablate_flows.inputs.datasets.pairs import messages
from coablate_flows.study.plan import PROBE_SEED
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.paired import training as engine
from coablate_trainer.steps import choose_engine, open_arm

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


class Trained(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    quality: dict[str, float]
    # Of each concept of McRae's colours.
    margins: list[float]


class _Stopwatch:
    def __enter__(self) -> None:
        self.cpu, self.wall = time.process_time(), time.monotonic()

    def __exit__(self, *exception: object) -> None:
        self.cpu, self.wall = time.process_time() - self.cpu, time.monotonic() - self.wall


def _paired(job: Job, watch: _Stopwatch) -> Any:
    """Its set-up is timed too."""
    never = Checkpoint(job.folder / "checkpoint", seconds_between=1e9)
    with open_arm(Artifacts.from_settings(load_settings()), job.corpus, job.overlay) as text, watch:
        options = choose_engine(job.embedding).options
        model = engine.train(text, options, job.seed, lambda share: None, never)
    vectors = KeyedVectors(job.embedding.dimensions)
    vectors.add_vectors(model.words, model.vectors)
    return vectors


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


def _fasttext(job: Job, watch: _Stopwatch) -> None:
    """Without subwords. It cannot be timed apart from reading its vocabulary."""
    import fasttext

    settings = {"dim": job.embedding.dimensions, "ws": job.embedding.window, "t": 1e-3, "maxn": 0}
    with watch:
        fasttext.train_unsupervised(
            str(job.folder / job.arm), "cbow", epoch=1, thread=1, minn=0, verbose=0, **settings
        )


_ENGINES: dict[str, Callable[[Job, _Stopwatch], Any]] = {
    "paired": _paired,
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


def _quality(vectors: Any) -> dict[str, float]:
    similarities = {"WordSim-353": "wordsim353.tsv", "SimLex-999": "simlex999.txt"}
    quality = {
        name: float(vectors.evaluate_word_pairs(datapath(file))[1][0])
        for name, file in similarities.items()
    }
    questions = datapath("questions-words.txt")
    quality["analogies"] = vectors.evaluate_word_analogies(questions, _ANALOGY_WORDS)[0]
    datasets = example("mcrae-en").datasets.values()
    scores = [_probe(vectors, dataset.path, _TRAIT_PROBES) for dataset in datasets]
    return quality | {p: fmean(each[p].score for each in scores) for p in scores[0]}


def train(job: Job) -> Trained:
    watch = _Stopwatch()
    with threadpool_limits(1):
        vectors = _ENGINES[job.engine](job, watch)
        if vectors is None or job.embedding.threads > 1:
            return Trained(watch.cpu, watch.wall, {}, [])
        colour = _probe(vectors, example("mcrae-en").datasets["colour"].path, ["margin"])
        quality = _quality(vectors) if job.arm == "with" else {}
    return Trained(watch.cpu, watch.wall, quality, colour["margin"].per_item)

"""A lab's engines, through a real trainer."""

import random
from importlib import metadata

import numpy as np
import pytest

from coablate.data import tables
from coablate.data.arms import in_reserve
from coablate.data.vectors import read_vectors, read_vocabulary
from coablate.v1.trainer_pb2 import Embedding, EncodeRequest, ExplainRequest, Keep, TrainRequest
from coablate_flows.inputs.vectors.sources import store_vectors
from coablate_trainer.steps import TRAIN
from support.calls import SPLIT, encode, refusal, store_overlay, train_request
from support.plugins import EXAMPLES, describe, services_with

LAB = '''
import numpy as np
from coablate.plugins import Influence, Model, Options, engine

class Fault(Options):
    fault: str = ""

def by_length(training, gradient):
    """A score is its slope times the count of all words, so a sentence adds its length."""
    (training.scratch / "in use").mkdir()
    lengths = np.array([len(sentence) for sentence in training.text])
    by_word, marks = np.zeros(len(training.text.vocabulary(2))), np.zeros((len(lengths), 1), int)
    return Influence(lengths * gradient.vectors.sum(dtype=float), by_word, marks, marks)

@engine("lengths", offers=["vectors", "repeatable"], influence=by_length)
def lengths(training):
    """It can explain one score at a time."""

@engine("counting", options=Fault)
def counting(training, options):
    """A word's vector is its count and the seed."""
    words = training.text.vocabulary()
    counts = np.bincount(np.concatenate(list(training.text)), minlength=len(words))
    vectors = np.column_stack([counts, np.full(len(words), training.seed)])
    return {
        "": Model(words, vectors),
        "rows": Model(words, vectors[1:]),
        "flat": Model(words, counts),
        "contexts": Model(words, vectors, vectors[:, :1]),
        "nan": Model(words, vectors * np.nan),
        "huge": Model(words, vectors * 1e20),
        "unknown": Model(["yak", *words[1:]], vectors),
        "twice": Model([words[1], *words[1:]], vectors),
        "none": None,
    }[options.fault]
'''
chance = random.Random(0)
WORDS = [f"{topic}{number}" for topic in "abc" for number in range(4)]
TEXTS = [" ".join(chance.choices(WORDS[n % 3 * 4 :][:6], k=6)) for n in range(300)]
TEXTS[::10] = [f"a0 rare{n} c3" for n in range(30)]
RESERVE = in_reserve(np.arange(len(TEXTS)), SPLIT)
MAIN, SPARE = np.flatnonzero(~RESERVE), np.flatnonzero(RESERVE)
SWAPS = list(zip(MAIN[:20], SPARE, strict=False))
ARM = [TEXTS[id_].split() for id_ in (*MAIN[20:], *SPARE[:20])]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    (path := tmp_path_factory.mktemp("lab") / "lab.py").write_text(LAB)
    with services_with(EXAMPLES / "ppmi_engine.py", path) as client:
        yield client


@pytest.fixture(scope="module")
def train(lab, artifacts):
    corpus, overlay = encode(artifacts, TEXTS), store_overlay(artifacts, SWAPS)

    def train(name, seed=7, **options):
        embedding = Embedding(plugin={"name": name, "options": options}, min_count=2)
        keep = Keep(everything=True)
        request = TrainRequest(
            corpus=corpus, overlay=overlay, embedding=embedding, seed=seed, keep=keep
        )
        return lab.send(request).files

    return train


def test_an_engine_that_explains_one_score_at_a_time_serves_several(lab, artifacts):
    request = ExplainRequest(
        corpus=encode(artifacts, TEXTS), embedding={"plugin": {"name": "lengths"}, "min_count": 2}
    )
    for slope in (1, -2):
        request.scores.add(vectors=store_vectors(artifacts, {"a0": np.array([slope], "f4")}))
    files = lab.send(request).files
    for number, slope in enumerate((1, -2)):
        found = artifacts.read_table(files[f"sentences/{number}"], tables.INFLUENCES)
        assert tables.to_rows(found) == [(n, slope * len(TEXTS[n].split())) for n in MAIN]
    request.vectors = request.scores[0].vectors
    assert "scores stands in place of vectors" in refusal(lab.send, request)[1]


@pytest.mark.parametrize("dimensions", [3, 50])
def test_the_example_factorises_the_ppmi_table(artifacts, train, dimensions):
    counts = np.zeros((len(WORDS), len(WORDS)))
    for sentence in ARM:
        ids = [WORDS.index(word) for word in sentence if word in WORDS]
        for first, second in np.ndindex(len(ids), len(ids)):
            counts[ids[first], ids[second]] += 0 < abs(first - second) <= 2
    contexts = counts.sum(axis=0) ** 0.5
    ratios = counts / counts.sum(axis=1, keepdims=True) / (contexts / contexts.sum())
    left, values, right = np.linalg.svd(np.log(np.maximum(ratios, 1)))
    expected = left[:, :dimensions] * values[:dimensions] @ right[:dimensions]

    files = train("ppmi", dimensions=dimensions, window=2, smoothing=0.5)
    assert read_vocabulary(artifacts, files["vectors"]) == set(WORDS)
    stored = [read_vectors(artifacts, files[name], set(WORDS)) for name in ("vectors", "contexts")]
    vectors, contexts = (np.array([by_word[word] for word in WORDS]) for by_word in stored)
    assert vectors.shape == (len(WORDS), dimensions)
    assert vectors @ contexts.T == pytest.approx(expected, abs=1e-5)
    assert train("ppmi", seed=8, dimensions=dimensions, window=2, smoothing=0.5) == files


def test_an_engine_reads_its_arm_and_need_not_have_contexts(artifacts, train):
    files = train("counting")
    stored = artifacts.read_table(files["vectors"], tables.VECTORS)
    counts = {word: sum(sentence.count(word) for sentence in ARM) for word in WORDS}
    assert sorted(tables.to_rows(stored)) == [(w, n, [n, 7]) for w, n in counts.items()]
    assert read_vocabulary(artifacts, files["contexts"]) == set()


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ("rows", "returned vectors of the shape (41, 2) for 42 words"),
        ("flat", "returned vectors of the shape (42,)"),
        ("contexts", "returned contexts of the shape (42, 1)"),
        ("nan", "returned vectors that are not finite"),
        ("huge", "returned vectors that are far too long"),
        ("unknown", "returned the word 'yak', which is not in the text"),
        ("twice", "must return one or more words, as text, and each only once"),
        ("none", "must return a Model"),
    ],
)
def test_a_bad_model_is_refused(train, fault, problem):
    assert f"engine counting {problem}" in refusal(lambda: train("counting", fault=fault))[1]


def test_two_minimum_counts_are_refused(train):
    assert "embedding.min_count must equal" in refusal(lambda: train("ppmi", min_count=3))[1]


def test_gensim_divides_a_lemma_with_a_space(lab, artifacts):
    rows = [(id_, "doc", "Dalo ya", ["Dalo", "ya"], [0, 5]) for id_ in range(len(TEXTS))]
    lemmas = [(row[0], ["dar él", "ya"]) for row in rows]
    shard = {
        "sentences": artifacts.put_table(tables.from_rows(tables.SENTENCES, rows)),
        "lemmas": artifacts.put_table(tables.from_rows(tables.LEMMAS, lemmas)),
    }
    files = lab.send(EncodeRequest(shards=[shard], split=SPLIT, view="VIEW_LEMMAS")).files
    request = train_request(artifacts, TEXTS)
    request.corpus.CopyFrom(type(request.corpus)(**files))
    assert read_vocabulary(artifacts, lab.send(request).files["vectors"]) == {"dar", "él", "ya"}


def test_a_key_has_the_libraries_and_only_a_labs_digest(lab, artifacts):
    for engine, library in [("ENGINE_GENSIM", "gensim"), ("ENGINE_PAIRED", "numba")]:
        recipe = TRAIN.recipe(train_request(artifacts, TEXTS, engine=engine))
        assert recipe.tools == {library: metadata.version(library)}
    request = train_request(artifacts, TEXTS, engine=None, plugin={"name": "ppmi"})
    versions = lab.send(request).versions
    assert versions["engine ppmi"] == describe(lab, "trainer", "ppmi").version
    assert versions["scipy"] == metadata.version("scipy")


def test_an_engine_describes_itself(lab):
    paired, gensim = (
        describe(lab, "trainer", "paired"),
        describe(lab, "trainer", "gensim", threads=2),
    )
    assert paired.description.startswith(
        "Each model was word2vec with negative sampling (Mikolov et al. 2013), trained as CBOW "
        "with 300 dimensions for 5 epochs on 1 thread. It had a window of 10, 5 negatives, a "
        "minimum count of 5 and subsampling at 0.001, and its learning rate fell from 0.025 to "
        "0.0001. "
    )
    assert f"gensim {metadata.version('gensim')} (Řehůřek" in gensim.description
    assert paired.offers == ["vectors", "contexts", "repeatable", "influence"]
    assert paired.caution == ""
    assert (gensim.offers, len(gensim.citations)) == (["vectors", "contexts"], 3)
    assert "several threads" in gensim.caution
    assert describe(lab, "trainer", "counting").offers == ["vectors"]

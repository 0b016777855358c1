"""The paired engine. It is compiled for each width of row, so few widths are tried."""

import random

import numpy as np
import pytest
from scipy.special import expit

from coablate.data.arms import in_reserve
from coablate.data.vectors import read_vocabulary
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.paired import draws
from coablate_trainer.engines.paired import training as engine
from coablate_trainer.engines.paired.kernel import KernelPlan, train_sentences
from coablate_trainer.steps import choose_engine, open_arm
from support.calls import SPLIT, store_overlay, train_request

ARCHITECTURES = ["ARCHITECTURE_CBOW", "ARCHITECTURE_SKIPGRAM"]
chance = random.Random(0)
TEXTS = [
    " ".join(f"w{topic}-{chance.randrange(20)}" for _ in range(chance.randint(3, 12)))
    for topic in [*range(10)] * 400
]
RESERVE = in_reserve(np.arange(len(TEXTS)), SPLIT)
MAIN, SPARE = np.flatnonzero(~RESERVE), np.flatnonzero(RESERVE)


@pytest.fixture
def train(artifacts, tmp_path):
    def train(texts=TEXTS, swaps=(), on_progress=lambda share: None, checkpoint=None, **settings):
        request = train_request(artifacts, texts, **{"sample": 0.003} | settings)
        checkpoint = checkpoint or Checkpoint(tmp_path / "never", 1e9)
        with open_arm(artifacts, request.corpus, store_overlay(artifacts, swaps)) as text:
            options = choose_engine(request.embedding).options
            return engine.train(text, options, request.seed, on_progress, checkpoint)

    return train


def identical(first, second):
    return all(map(np.array_equal, first[1:], second[1:]))


@pytest.mark.parametrize("skipgram", [False, True])
def test_the_kernel_does_the_arithmetic_of_word2vec(skipgram):
    """With a window of 1 and a single noise word, nothing is left to chance."""
    sentence, noise, rate = [0, 1, 2, 1, 3, 0], 3, 0.5
    # With AVX2, seven cache lines are a tile of four and a last one of three.
    weights = engine.aligned_zeros((2, 4, 112))
    weights[:, :, :100] = np.random.default_rng(0).normal(0, 0.2, (2, 4, 100))
    inputs, outputs = expected = weights.astype(float)
    for place, word in enumerate(sentence):
        near = [sentence[n] for n in (place - 1, place + 1) if 0 <= n < len(sentence)]
        for context in [[each] for each in near] if skipgram else [near]:
            hidden, gradient = inputs[context].mean(axis=0), 0
            for target, label in [(word, 1), (noise, 0)][: 1 + (word != noise)]:
                error = rate * (label - expit(hidden @ outputs[target]))
                gradient += error * outputs[target]
                outputs[target] += error * hidden
            np.add.at(inputs, context, gradient)
    keep, aliases = np.full(4, 2**32), np.array([(0, noise)] * 4, np.uint32)
    addresses = (matrix.ctypes.data for matrix in weights)
    plan = KernelPlan(*addresses, (0,) * 7, keep, aliases, skipgram, 1, 1, 1, 8)
    # Word 9 is under min_count, and leaves before the windows are formed.
    words = np.array([*sentence[:2], 9, *sentence[2:]], np.int32)
    train_sentences(plan, words, np.array([0, 7], np.int32), np.array([rate], "f4"), 0, 1, None)
    assert np.abs(weights - expected).max() < 1e-3


def test_subsampling_and_noise_are_gensims():
    from gensim.models import Word2Vec

    counts = np.array([90_000, 20_000, 3000, 400, 50, 6])
    model = Word2Vec(vector_size=1, sample=0.01)
    model.build_vocab_from_freq({f"w{n}": int(count) for n, count in enumerate(counts)})
    kept = model.wv.expandos["sample_int"]
    assert draws.keep_thresholds(counts, 0.01) == pytest.approx(kept, rel=1e-6)
    thresholds, aliases = draws.noise_aliases(counts).T
    shares = thresholds / 2**32 + np.bincount(aliases, 1 - thresholds / 2**32, 6)
    assert np.cumsum(shares) / 6 == pytest.approx(model.cum_table / model.cum_table[-1], abs=1e-6)


def test_a_starting_vector_depends_on_the_seed_and_the_word_alone():
    def start(words, seed):
        vectors = np.zeros((len(words), 50), np.float32)
        draws.fill_starting_vectors(vectors, words, seed)
        return vectors[words.index("b")].tolist()

    assert start(["a", "b"], 1) == start(["b", "c", "d"], 1) != start(["a", "b"], 2)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_arms_with_the_same_text_are_identical(train, architecture):
    texts = list(TEXTS)
    texts[SPARE[0]] = texts[MAIN[0]]
    whole = train(texts, architecture=architecture)
    assert identical(whole, train(texts, [(MAIN[0], SPARE[0])], architecture=architecture))
    assert not identical(whole, train(texts, seed=2, architecture=architecture))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_one_other_sentence_moves_the_model_far_less_than_other_draws(train, architecture):
    whole = train(architecture=architecture).vectors
    swapped = train(swaps=[(MAIN[0], SPARE[0])], architecture=architecture).vectors
    reseeded = train(seed=2, architecture=architecture).vectors
    assert 0 < np.median(np.abs(swapped - whole)) < np.median(np.abs(reseeded - whole)) / 50


def test_an_interrupted_training_resumes_with_the_same_result(train, tmp_path):
    def interrupt(share):
        if share > 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(on_progress=interrupt, checkpoint=Checkpoint(tmp_path / "state", 0))
    damaged = bytearray((tmp_path / "state/weights").read_bytes())
    damaged[100] ^= 1
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged/weights").write_bytes(damaged)
    assert identical(train(checkpoint=Checkpoint(tmp_path / "damaged", 0)), train())
    shares = []
    resumed = train(on_progress=shares.append, checkpoint=Checkpoint(tmp_path / "state", 0))
    assert shares[0] == pytest.approx(3 / 5)
    assert identical(resumed, train())
    assert not (tmp_path / "state").exists()


def test_a_word_that_an_arm_makes_rare_gets_no_vector(client, artifacts):
    texts = list(TEXTS)
    texts[MAIN[0]] = "yak yak yak yak yak"
    overlays = {"": True, store_overlay(artifacts, [(MAIN[0], SPARE[0])]): False}
    for overlay, has_vector in overlays.items():
        request = train_request(artifacts, texts, overlay=overlay, engine="ENGINE_PAIRED")
        vectors = client.run(request).artifact.files["vectors"]
        assert ("yak" in read_vocabulary(artifacts, vectors)) is has_vector


def test_threads_learn_the_topics_and_say_what_they_give_up(client, artifacts, train):
    model = train(threads=2, epochs=20)
    unit = model.vectors / np.linalg.norm(model.vectors, axis=1, keepdims=True)
    nearest = np.argsort(unit @ unit.T)[:, -2]
    assert [model.words[n][:2] for n in nearest] == [word[:2] for word in model.words]
    request = train_request(artifacts, TEXTS, engine="ENGINE_PAIRED", threads=2)
    assert "not repeatable" in client.run(request).artifact.notices[0]

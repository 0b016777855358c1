"""The derivative of a training, against trainings with other weights on the sentences."""

import random
from math import comb

import numpy as np
import pytest

from coablate.data import attribution, tables
from coablate.data.arms import EMPTY, in_reserve
from coablate.data.vectors import read_vectors
from coablate.plugins import Model
from coablate.v1.trainer_pb2 import ExplainRequest
from coablate_flows.inputs.vectors.sources import store_vectors
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.paired.influence import _segments, differentiate
from coablate_trainer.engines.paired.training import PairedRun
from coablate_trainer.steps import choose_engine, open_arm
from support.calls import SPLIT, refusal, store_overlay, train_request

chance = random.Random(0)
# With so few words, a row often occurs twice in one prediction.
TEXTS = [" ".join(chance.choices("abcdefg", k=chance.randint(2, 9))) for _ in range(40)]
RESERVE = in_reserve(np.arange(len(TEXTS)), SPLIT)
MAIN, SPARE = np.flatnonzero(~RESERVE), np.flatnonzero(RESERVE)
SETTINGS = {"engine": "ENGINE_PAIRED", "alpha": 0.1, "epochs": 3, "window": 3, "sample": 0.05}
# The score is the sum of these times the vectors.
SLOPES = Model(list("acf"), *np.random.default_rng(0).normal(size=(2, 3, 16)).astype("f4"))


def scores_in_double_precision(run, weights):
    """Trains on the kernel's draws, once for each row of `weights`, which has one a sentence.

    In single precision, a difference between two trainings is itself only good to about 1%.
    """
    inputs, outputs = np.repeat(run.weights.astype(float)[:, :, None], len(weights), axis=2)
    _, tape = _segments(run)
    for epoch in range(run.options.epochs):
        tape.filled[:] = 0
        for batch in run.text.batches():
            run.learn(batch, epoch, tape)
        drawn = tape.drawn
        for n, (start, end, centre) in enumerate(drawn.spans[: tape.filled[1]]):
            near = [
                (drawn.inputs[p] - run.plan.inputs) // 64 for p in range(start, end) if p != centre
            ]
            word, *noise = (drawn.outputs[n] - run.plan.outputs) // 64
            targets = [word, *(each for each in noise if each != word)]
            hidden = inputs[near].mean(axis=0)
            step = -(outputs[targets] * hidden).sum(axis=2) / 64
            errors = -1 / (1 + (1 + step + step**2 / 2) ** 64)
            errors[0] += 1
            errors *= drawn.rates[n] * weights[:, tape.slots[n]]
            moved = 0
            for target, error in zip(targets, errors[:, :, None], strict=True):
                moved += error * outputs[target]
                outputs[target] += error * hidden
            np.add.at(inputs, near, moved)
    assert np.abs(run.weights - [inputs[:, 0], outputs[:, 0]]).max() < 1e-3
    rows = [run.words.index(word) for word in SLOPES.words]
    return np.einsum("swmd,swd->m", [inputs[rows], outputs[rows]], SLOPES[1:3])


@pytest.fixture
def start(artifacts, request):
    """Gives a function that begins a training."""
    asked = train_request(artifacts, TEXTS, **SETTINGS, **getattr(request, "param", {}))
    with open_arm(artifacts, asked.corpus, "") as text:
        options = choose_engine(asked.embedding).options
        yield lambda: PairedRun(text, options, 1)


def influence(run, folder, on_progress=lambda share: None, seconds=1e9):
    checkpoint = Checkpoint(folder / "state", seconds)
    return differentiate(run, [SLOPES], folder, on_progress, checkpoint)[0]


@pytest.mark.parametrize(
    "start",
    [{"architecture": f"ARCHITECTURE_{name}"} for name in ("CBOW", "SKIPGRAM")],
    indirect=True,
)
def test_influences_are_the_finite_differences(start, tmp_path):
    found = influence(start(), tmp_path)
    steps = 1e-6 * np.eye(len(MAIN))
    ahead, behind = (scores_in_double_precision(start(), 1 + each) for each in (steps, -steps))
    expected = (ahead - behind) / 2e-6
    assert found.by_sentence == pytest.approx(expected, rel=1e-3)
    assert found.by_word.sum() == pytest.approx(sum(expected), rel=1e-3)


def test_segments_snapshots_and_a_break_change_nothing(start, tmp_path, monkeypatch):
    whole = influence(start(), tmp_path)
    monkeypatch.setattr(attribution, "segment_words", lambda *sizes: 20)
    cut = influence(start(), tmp_path)
    assert cut.by_sentence == pytest.approx(whole.by_sentence, rel=1e-3, abs=1e-6)
    monkeypatch.setattr(attribution, "snapshots", lambda weights: 2)
    on_disk = []

    def interrupt(share):
        on_disk.append(sum(path.is_file() for path in tmp_path.iterdir()))
        if share > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        influence(start(), tmp_path, interrupt, seconds=0)
    assert max(on_disk) == 3
    checkpoint = Checkpoint(tmp_path / "state", 0)
    [resumed] = differentiate(start(), [SLOPES], tmp_path, lambda share: None, checkpoint)
    assert checkpoint.resumed_parts > 3
    assert all(map(np.array_equal, resumed, cut))


def test_scores_that_share_a_replay_get_what_each_would_alone(start, tmp_path, monkeypatch):
    monkeypatch.setattr(attribution, "segment_words", lambda *sizes: 50)
    other = Model(list("bd"), *np.random.default_rng(1).normal(size=(2, 2, 16)).astype("f4"))
    never = Checkpoint(tmp_path / "state", 1e9)
    together = differentiate(start(), [other, SLOPES], tmp_path, lambda share: None, never)
    assert all(map(np.array_equal, together[1], influence(start(), tmp_path)))
    assert not np.allclose(together[0].by_sentence, together[1].by_sentence)


@pytest.mark.parametrize(("snapshots", "sweeps"), [(0, 7), (1, 5), (3, 3), (12, 2), (50, 1)])
def test_no_segment_is_trained_more_often_than_it_must_be(snapshots, sweeps):
    segments = comb(snapshots + 1 + sweeps, sweeps)
    saved, trained = {0}, np.zeros(segments)
    for leg, segment in zip(
        attribution.legs(segments, snapshots), range(segments)[::-1], strict=True
    ):
        assert leg.segment == segment and leg.start in saved
        trained[leg.start : segment] += 1
        saved = {*saved, *leg.stops}
        assert len(saved) <= snapshots + 1
        saved.discard(segment)
    assert (trained.max(), saved) == (sweeps, set())


def explain_request(artifacts, trained):
    sides = (store_vectors(artifacts, dict(zip(SLOPES.words, m, strict=True))) for m in SLOPES[1:3])
    model = {name: getattr(trained, name) for name in ("corpus", "overlay", "embedding", "seed")}
    return ExplainRequest(**model, **dict(zip(("vectors", "contexts"), sides, strict=True)))


def test_the_call_predicts_what_leaving_a_place_empty_does(client, artifacts):
    def request(*emptied):
        swaps = [(MAIN[0], SPARE[0]), *((id_, EMPTY) for id_ in (MAIN[1], *emptied))]
        gentle = SETTINGS | {"alpha": 0.01}
        return train_request(artifacts, TEXTS, overlay=store_overlay(artifacts, swaps), **gentle)

    def score(*emptied):
        files = client.send(request(*emptied)).files
        return sum(
            read_vectors(artifacts, files[name], {word})[word] @ slope
            for name in ("vectors", "contexts")
            for word, slope in zip(SLOPES.words, getattr(SLOPES, name), strict=True)
        )

    files = client.send(explain_request(artifacts, request())).files
    found = dict(tables.to_rows(artifacts.read_table(files["sentences"], tables.INFLUENCES)))
    assert list(found) == sorted([SPARE[0], *MAIN[2:]])
    for id_ in sorted(MAIN[2:], key=lambda id_: abs(found[id_]))[-2:]:
        assert score() - score(id_) == pytest.approx(found[id_], rel=0.05)
    parts = {}
    for id_, word, part in tables.to_rows(artifacts.read_table(files["marks"], tables.MARKS)):
        assert word in TEXTS[id_].split()
        parts[id_] = parts.get(id_, 0) + part
    short = {id_: found[id_] for id_ in parts if len(set(TEXTS[id_].split())) <= 3}
    assert len(short) > 5 and {id_: parts[id_] for id_ in short} == pytest.approx(short, rel=1e-3)


@pytest.mark.parametrize(
    ("settings", "name"), [({"engine": "ENGINE_GENSIM"}, "gensim"), ({"threads": 2}, "paired")]
)
def test_an_engine_that_cannot_is_refused_by_name(client, artifacts, settings, name):
    request = explain_request(artifacts, train_request(artifacts, TEXTS, **SETTINGS | settings))
    status, message = refusal(client.send, request)
    assert status == "INVALID_ARGUMENT" and f"the engine {name}, which cannot" in message

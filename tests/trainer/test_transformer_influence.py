"""A transformer's influences, against trainings in which a sentence's weight is really changed."""

from collections import Counter

import numpy as np
import pytest
import torch

from coablate.data import attribution, tables
from coablate.data.arms import EMPTY
from coablate.errors import InputError
from coablate.plugins import SentenceModel, Training
from coablate.v1.trainer_pb2 import Embedding, ExplainRequest, Reweighting
from coablate_evaluator.sentences.causal_model import CausalModel
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.transformer import hardware, influence, training
from coablate_trainer.engines.transformer.sizes import TransformerOptions
from coablate_trainer.explain import EXPLAIN
from coablate_trainer.score_gradients import read_sentence_gradient
from coablate_trainer.steps import TRAIN, open_arm
from support.calls import encode, train_request

NOUNS, VERBS = ["cat", "dog", "wombat", "bird"], ["run", "sing", "hibernate"]
TEXTS = [
    f"the {noun}{plural} {verb}{singular}{end}"
    for noun in NOUNS
    for verb in VERBS
    for plural, singular in [("s", ""), ("", "s")]
    for end in (".", " here.", " all day, too .")
]
OPTIONS = TransformerOptions(epochs=2, batch=8, vocabulary=300)
GAP = SentenceModel({"the cats run.": 1, "the cats runs.": -1})
# Marks that stand alone, and one that starts the text, have their own rules for the space.
REGION = SentenceModel(
    {}, surprisals={"the dog sings , too": np.array([0, 0.5, 1, 2, 0]), ", the": np.array([1, 1])}
)


@pytest.fixture
def run(artifacts, tmp_path_factory):
    """Calls a function on a training whose text has one empty place."""
    corpus = encode(artifacts, TEXTS)
    with open_arm(artifacts, corpus, "") as text:
        overlay = artifacts.put_table(tables.from_rows(tables.OVERLAY, [(text.ids()[3], EMPTY)]))

    def run(function, *arguments, checkpoint=None, report=lambda share: None, **job):
        folder = tmp_path_factory.mktemp("training")
        with open_arm(artifacts, corpus, overlay) as text:
            if callable(weigh := job.get("sentence_weights")):
                job["sentence_weights"] = weigh(np.arange(text.sentences))
            job = Training(text, 1, 1, report, folder, "", Counter(), [], **job)
            return function(job, *arguments, OPTIONS, checkpoint or Checkpoint(folder / "c", 1e9))

    return run


def values(model):
    """Of GAP and REGION, as the evaluator scores a stored model."""
    texts = [*GAP.log_probabilities, *REGION.surprisals]
    rows = {row[0]: row for row in CausalModel(model.folder, "mine").score(texts)}
    gap = sum(weight * rows[text][1] for text, weight in GAP.log_probabilities.items())
    return np.array([gap, sum(w @ rows[text][3] for text, w in REGION.surprisals.items())])


@pytest.mark.parametrize(("last_share", "places"), [(1, [0, 21, 40]), (0.7, [12])])
def test_an_influence_is_the_slope_of_the_score_in_the_sentences_weight(run, last_share, places):
    found = run(influence.differentiate, [GAP, REGION], last_share=last_share)

    def value(place, weight):
        def weights(slots):
            return np.where(slots == place, weight, 1)

        return values(run(training.train, sentence_weights=weights, last_share=last_share))

    slopes = np.array([(value(place, 1.1) - value(place, 0.9)) / 0.2 for place in places]).T
    for of_score, expected in zip(found, slopes, strict=True):
        assert of_score.by_sentence[places] == pytest.approx(expected, rel=0.01)
        assert of_score.by_sentence[3] == 0
        assert of_score.by_word.sum() == pytest.approx(of_score.by_sentence.sum())


def test_a_training_in_bf16_has_nearly_the_influences_of_one_with_32_bits(run, monkeypatch):
    precise = run(influence.differentiate, [GAP, REGION])
    narrow = hardware.Hardware(torch.device("cpu"), torch.bfloat16)
    monkeypatch.setattr(hardware, "_best_hardware", lambda: narrow)
    for found, expected in zip(run(influence.differentiate, [GAP, REGION]), precise, strict=True):
        difference = np.linalg.norm(found.by_sentence - expected.by_sentence)
        assert 0 < difference < 0.01 * np.linalg.norm(expected.by_sentence)


def test_few_snapshots_and_a_break_change_no_influence(run, monkeypatch, tmp_path):
    def stop(share):
        if share > 0.7:
            raise KeyboardInterrupt

    [whole] = run(influence.differentiate, [GAP])
    monkeypatch.setattr(attribution, "segment_steps", lambda parameters: 3)
    monkeypatch.setattr(attribution, "snapshots", lambda size: 2)
    with pytest.raises(KeyboardInterrupt):
        run(influence.differentiate, [GAP], checkpoint=Checkpoint(tmp_path / "c", 0), report=stop)
    saved = Checkpoint(tmp_path / "c", 1e9)
    [resumed] = run(influence.differentiate, [GAP], checkpoint=saved)
    assert saved.resumed_parts > 0
    for part, expected in zip(resumed, whole, strict=True):
        assert np.array_equal(part, expected)


def test_a_weight_of_nothing_is_a_removal(run):
    def weights(model):
        return (model.folder / "model.safetensors").read_bytes()

    plain = weights(run(training.train))
    assert weights(run(training.train, sentence_weights=lambda slots: 1.0 * (slots != 3))) == plain
    assert weights(run(training.train, sentence_weights=lambda slots: 1.0 * (slots != 4))) != plain


@pytest.mark.parametrize(
    ("options", "reweighting", "cause"),
    [
        ({}, {"weight": 3}, "weight must be from 0 to 2"),
        ({}, {"last_share": float("nan")}, "last_share must be from 0 to 1"),
        ({"dropout": 0.1}, {}, "does not offer it"),
    ],
)
def test_a_bad_reweighting_is_refused(artifacts, options, reweighting, cause):
    request = train_request(artifacts, TEXTS)
    plugin = {"name": "transformer", "options": options}
    request.embedding.CopyFrom(Embedding(plugin=plugin, min_count=1))
    request.reweighting.CopyFrom(Reweighting(sentences=request.corpus.main, **reweighting))
    with pytest.raises(InputError, match=cause):
        TRAIN.recipe(request)


@pytest.mark.parametrize(
    "rows",
    [[], [("a b", 1, None)] * 2, [(" ", 1, None)], [("a", float("inf"), None)], [("a b", 0, [1])]],
)
def test_a_bad_score_is_refused(artifacts, rows):
    digest = artifacts.put_table(tables.from_rows(tables.SENTENCE_GRADIENT, rows))
    embedding = Embedding(plugin={"name": "transformer"}, min_count=1)
    request = ExplainRequest(corpus=encode(artifacts, TEXTS), embedding=embedding, vectors=digest)
    with pytest.raises(InputError, match="must each have sentences"):
        EXPLAIN.recipe(request)
    late = ExplainRequest(corpus=request.corpus, embedding=embedding, last_share=1.5)
    late.scores.add(sentences=digest)
    with pytest.raises(InputError, match="last_share must be from 0 to 1"):
        EXPLAIN.recipe(late)
    with pytest.raises(InputError, match=r"scores\[0\].sentences must have"):
        read_sentence_gradient(artifacts, "scores[0].", request.scores.add(sentences=digest))

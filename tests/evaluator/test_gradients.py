"""A lift's gradient, against the lifts that the three questions report."""

from dataclasses import replace

import numpy as np
import pytest

from coablate.data import tables
from coablate.data.pairs import Pair
from coablate.data.vectors import stream_vectors
from coablate.errors import SetupError
from coablate.plugins import WordModel
from coablate.v1.evaluator_pb2 import DifferentiateRequest, Model
from coablate_evaluator.evaluation import Evaluation
from coablate_evaluator.gradients import checked_gradient, lift_query
from coablate_evaluator.statistics.lifts import measure_lifts
from coablate_flows.inputs.vectors.sources import store_vectors
from support.calls import probe_task, refusal

# One concept has two traits, and one is a trait itself.
LISTED = "snow white, milk white, coal black, leaf green, panda white, panda black, olive green, "
PAIRS = [Pair(*each.split()) for each in (LISTED + "khaki olive").split(", ")]
WORDS = sorted({word for pair in PAIRS for word in pair})
MODEL = WordModel(
    *(dict(zip(WORDS, m, strict=True)) for m in np.random.default_rng(7).normal(size=(2, 10, 4))),
)


def chosen(name):
    evaluation = Evaluation(probe_task(PAIRS, [name]), set(WORDS), set(WORDS), set())
    return evaluation.probes[name], evaluation.selections[name]


def lift(name, concept, model):
    probe, selection = chosen(name)
    [lifts] = measure_lifts(probe, selection, [model], 0).lifts
    return lifts[[item.concept == concept or not concept for item in selection.items]].mean()


@pytest.mark.parametrize("name", ["margin", "association"])
@pytest.mark.parametrize("concept", ["", "olive", "panda"])
def test_the_gradient_is_that_of_the_reported_lift(name, concept):
    query = lift_query(*chosen(name), concept)
    assert query.value(MODEL) == pytest.approx(lift(name, concept, MODEL))
    gradient = checked_gradient(query, MODEL, name)
    for side, word in [("vectors", "olive"), ("vectors", "snow"), ("contexts", "white")]:
        own = getattr(MODEL, side)
        moved = replace(MODEL, **{side: own | {word: own[word] + [0, 1e-7, 0, 0]}})
        expected = (lift(name, concept, moved) - lift(name, concept, MODEL)) / 1e-7
        found = getattr(gradient, side).get(word, [0] * 4)[1]
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-8)


def test_a_smooth_probe_needs_no_gradient_of_its_own():
    query = lift_query(*chosen("margin"), "")
    given = checked_gradient(query, MODEL, "margin").vectors
    found = checked_gradient(query._replace(gradient=None), MODEL, "margin").vectors
    assert np.array([found[w] - given[w] for w in WORDS]) == pytest.approx(0, abs=1e-6)


def test_a_wrong_gradient_and_a_score_in_steps_are_refused():
    margin, association, rank = (
        lift_query(*chosen(n), "") for n in ("margin", "association", "rank")
    )
    for query in (margin._replace(gradient=association.gradient), rank):
        with pytest.raises(SetupError, match="does not predict"):
            checked_gradient(query, MODEL, "mine")


def test_the_call_holds_the_items_and_names_a_concept_without_a_score(client, artifacts):
    def model(*lacking):
        vectors = {w: v.astype("f4") for w, v in MODEL.vectors.items() if w not in lacking}
        return Model(arm="with", seed=1, vectors=store_vectors(artifacts, vectors))

    def request(concept, compared):
        task = probe_task(PAIRS, ["margin"])
        return DifferentiateRequest(
            models=[model("milk")], task=task, concept=concept, compared=[compared]
        )

    files = client.send(request("snow", model())).files
    first, second = artifacts.read_table(files["values"], tables.VALUES)["value"].to_pylist()
    assert first == second != 0
    assert set(dict(stream_vectors(artifacts, files["vectors/0"]))) == {*WORDS} - {"milk"}
    assert "too rare for a vector" in refusal(client.send, request("milk", model()))[1]
    assert "without a vector for 'coal'" in refusal(client.send, request("", model("coal")))[1]

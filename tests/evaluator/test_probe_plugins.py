"""Probes as plug-ins: the example through a real server, and what a lab can get wrong."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from coablate.data import tables
from coablate.data.pairs import Pair
from coablate.data.vectors import write_vectors
from coablate.errors import SetupError
from coablate.plugins import Candidates, Options, Score, WordModel
from coablate.plugins.probes import ProbePlugin
from coablate.plugins.registry import Chosen
from coablate.rpc.embedded import open_services
from coablate.settings import Settings
from coablate.v1 import evaluator_pb2 as evaluator
from coablate_evaluator.scores import score_model
from coablate_evaluator.server import Evaluator
from coablate_evaluator.steps import EVALUATE
from support.calls import refusal

EXAMPLE = Path(__file__).parents[2] / "examples/plugins/nearest_probe.py"
# The nearest traits are red for cherry, blood and frog, and blue for flag.
VECTORS = {"red": [1, 0, 0], "green": [0, 1, 0], "blue": [0, 0, 1], "cherry": [4, 3, 0]}
VECTORS |= {"blood": [9, 0, 1], "frog": [4, 3, 0], "flag": [1, 0, 2]}
ROWS = "cherry/red blood/red frog/green flag/red flag/blue"
PAIRS = [Pair(*row.split("/")) for row in ROWS.split()]


def task(*plugins, probes=()):
    pairs, plugins = [pair._asdict() for pair in PAIRS], [{"name": name} for name in plugins]
    return evaluator.ProbeTask(pairs=pairs, probes=probes, plugins=plugins)


def probe(client, task, vectors=VECTORS):
    entries = [{"word": word, "values": values} for word, values in vectors.items()]
    request = evaluator.ProbeVectorsRequest(vectors=entries, task=task)
    return client.call(request, evaluator.ProbeVectorsResponse).scores


@pytest.fixture(scope="module")
def lab():
    with open_services(Settings(plugins=str(EXAMPLE))) as client:
        yield client


def test_the_example_worked_by_hand(lab):
    rank, nearest, margin = probe(lab, task("nearest", "margin", probes=["PROBE_RANK"]))
    assert [(each.name, each.probe) for each in (rank, nearest, margin)] == [
        ("rank", evaluator.PROBE_RANK),
        ("nearest", evaluator.PROBE_UNSPECIFIED),
        ("margin", evaluator.PROBE_MARGIN),
    ]
    assert (nearest.score, nearest.n_items) == (3 / 4, 4)
    # Three of the four sets of traits hold red, and one holds blue.
    assert dict(nearest.baselines) == pytest.approx({"shuffled": (3 * 3 + 1) / 16})
    assert margin == probe(lab, task(probes=["PROBE_MARGIN"]))[0]


@pytest.mark.parametrize("values", [[0, 0], [1, 2]])
def test_vectors_that_are_all_alike_score_at_chance(lab, values):
    [nearest] = probe(lab, task("nearest"), dict.fromkeys(VECTORS, values))
    assert [nearest.score, nearest.baselines["shuffled"]] == pytest.approx([5 / 12, 5 / 12])


def test_a_bad_choice_of_probes_is_refused(lab):
    assert "margin, multiclass, nearest, preference" in refusal(probe, lab, task("neerest"))[1]
    assert "names rank again" in refusal(probe, lab, task("rank", probes=["PROBE_RANK"]))[1]
    assert refusal(probe, lab, task())[1].startswith("task.probes must list")


def test_stored_models_get_effects_and_an_edit_changes_the_key(lab, artifacts, tmp_path):
    matrix = np.array(list(VECTORS.values()), np.float32)
    request = evaluator.EvaluateRequest(task=task("nearest"))
    for arm, values in {"with": matrix, "without": 0 * matrix}.items():
        write_vectors(tmp_path / arm, list(VECTORS), [5] * 7, values, range(7))
        request.models.add(arm=arm, seed=1, vectors=artifacts.put_file(tmp_path / arm))
    first = lab.run(request)
    comparison = {"items": first.artifact.files["items"], "first": "with", "second": "without"}
    ask = evaluator.EstimateEffectsRequest(comparisons=[comparison], equivalence={"nearest": 0.1})
    effects = artifacts.read_table(lab.run(ask).artifact.files["effects"], tables.EFFECTS)
    assert effects["estimate"].to_pylist() == pytest.approx([3 / 4 - 5 / 12])

    file = Path(shutil.copy(EXAMPLE, tmp_path))
    file.write_text(file.read_text().replace("cosines.max", "cosines.min"))
    with open_services(Settings(plugins=str(file))) as edited:
        second = edited.run(request)
        assert second.key != first.key
        assert second.artifact.files["scores"] != first.artifact.files["scores"]
        shutil.copy(EXAMPLE, file)
        assert "has changed" in refusal(edited.run, request)[1]


def test_the_built_in_probes_describe_themselves_and_add_nothing_to_a_key():
    probes = sorted(Evaluator.plugins.installed().values(), key=lambda each: each.precedence)
    facts = [Chosen(each, Options()).describe() for each in probes]
    assert [(each.plugin.name, each.decimals, each.needs[1:]) for each in facts] == [
        ("ratings", 3, []),
        ("weat", 4, []),
        ("margin", 4, []),
        ("preference", 3, []),
        ("preference_gap", 3, []),
        ("suite", 3, []),
        ("suite_gap", 3, []),
        ("rank", 3, []),
        ("slor", 3, []),
        ("slor_gap", 3, []),
        ("swapped", 3, []),
        ("multiclass", 3, []),
        ("association", 4, ["contexts"]),
        ("binary", 3, ["nouns"]),
        ("lean", 4, []),
    ]
    model = {"arm": "with", "vectors": "0" * 64}
    everything = task(probes=evaluator.Probe.values()[1:])
    request = evaluator.EvaluateRequest(models=[model], task=everything, nouns="0" * 64)
    assert list(EVALUATE.check(request)) == ["scikit-learn"]


def plugin(function, name="mine", **details):
    return ProbePlugin(name=name, function=function, description="It is a test.", **details)


def score(function, selection=None):
    selection = selection or Candidates(PAIRS, set(VECTORS)).by_concept()
    return score_model(Chosen(plugin(function), Options()), selection, WordModel(VECTORS, {}))


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ([1, 0], r"each of its 4 items.*the shape \(2,\)"),
        (None, "each of its 4 items.*None"),
        (list("abcd"), "each of its 4 items"),
        ([1, np.nan, 0, 0], "finite numbers, but returned nan for cherry"),
        (Score(np.inf, [1] * 4, {}), "inf for the score"),
        (Score(1, [1] * 4, {"shuffled": np.nan}), "nan for shuffled"),
    ],
)
def test_a_bad_return_is_explained(result, message):
    with pytest.raises(SetupError, match=f"The probe mine must return .*{message}"):
        score(lambda selection, model: result)


def test_a_whole_score_on_pairs_keeps_its_baselines_and_gains_shuffled():
    def cosine(selection, model):
        cosines = zip(model.cosines(selection), selection.items, strict=True)
        values = [row[selection.traits.index(item.trait)] for row, item in cosines]
        return Score(np.mean(values), values, {"floor": -1})

    selection = Candidates([PAIRS[0], PAIRS[2], Pair("red", "blue")], set(VECTORS)).by_pair()
    # Cherry and frog have the cosines 0.8, 0.6 and 0, and red has 1, 0 and 0.
    assert score(cosine, selection).baselines == pytest.approx({"floor": -1, "shuffled": 3.8 / 9})


@pytest.mark.parametrize(
    ("details", "message"),
    [({"name": "cosine"}, "system for triples"), ({"needs": "nouns"}, "list its needs")],
)
def test_a_bad_declaration_is_explained(details, message):
    with pytest.raises(SetupError, match=message):
        plugin(lambda selection, model: [], **details)

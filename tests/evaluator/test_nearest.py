"""The nearest traits and words, on vectors whose angles are planted."""

import numpy as np
import pytest

from coablate.data import tables
from coablate.v1.evaluator_pb2 import FindNearestRequest
from coablate_evaluator import nearest
from support.calls import probe_task, refusal
from support.steps import run_step, stored

PAIRS = [("lemon", "yellow"), ("sea lion", "brown"), ("frog", "green"), ("quince", "yellow")]
# In degrees from `lemon`. An edited model stores only the dataset's words, and some decoys.
FULL = {"lemon": 0, "quince": 2, "yellow": 10, "green": 40, "frog": 55, "sea_lion": 70, "brown": 90}
OTHERS = {"citrus": 5, "lemmon": 1, "Lime": 3, "gravel": 170}
COUNTS = dict.fromkeys(FULL | OTHERS, 100) | {"lemmon": 29, "quince": 6, "gravel": 200}
ARMS = {
    "with": FULL | OTHERS,
    "blind": FULL | {"yellow": 60, "gravel": 4},
    "blind_placebo": FULL | {"yellow": 12},
}


def model(artifacts, arm, seed, angles):
    """Each seed has its own axes and lengths, so that averaged vectors would mean nothing."""
    chance = np.random.default_rng(seed)
    axes = np.linalg.qr(chance.normal(size=(6, 2)))[0]
    turned = {word: np.radians(angle * seed) for word, angle in angles.items()}
    vectors = {w: axes @ [np.cos(a), np.sin(a)] * chance.uniform(1, 9) for w, a in turned.items()}
    return stored(artifacts, vectors, COUNTS, arm=arm, seed=seed)


def mean_cosine(degrees):
    return pytest.approx(np.cos(np.radians([degrees, 2 * degrees])).mean(), abs=1e-5)


@pytest.fixture
def find(artifacts, tmp_path):
    def find(arms=ARMS, probe="margin"):
        models = [model(artifacts, arm, seed, arms[arm]) for arm in arms for seed in (1, 2)]
        task = probe_task(PAIRS, [probe])
        request = FindNearestRequest(models=models, task=task, in_full_text=True)
        files = run_step(nearest.FIND_NEAREST, request, artifacts, tmp_path).files
        schemas = dict.fromkeys(files, tables.NEIGHBOURS) | {"rankings": tables.MARKED_RANKINGS}
        return {
            name: artifacts.read_table(files[name], schemas[name]).to_pylist() for name in files
        }

    return find


def of_lemon(rows, arm):
    return [
        row for row in rows if (row["arm"], row.get("term", row.get("concept"))) == (arm, "lemon")
    ]


def test_every_arm_has_the_same_frequent_candidates(find):
    rows = find()["neighbours"]
    expected = {
        "with": ["yellow", "green", "frog", "sea lion", "brown"],
        "blind": ["green", "frog", "yellow", "sea lion", "brown"],
        "blind_placebo": ["yellow", "green", "frog", "sea lion", "brown"],
    }
    for arm, words in expected.items():
        found = [(row["rank"], row["neighbour"], row["cosine"]) for row in of_lemon(rows, arm)]
        angles = [ARMS[arm][word.replace(" ", "_")] for word in words]
        assert found == list(zip(range(1, 6), words, map(mean_cosine, angles), strict=True))
    assert {(row["candidates"], row["other_words"]) for row in rows} == {(6, 0)}
    # A rare term is no candidate, but has a list of its own.
    assert {row["occurrences"] for row in rows if row["term"] == "quince"} == {6}


def test_the_full_text_is_searched_among_its_commonest_plain_words(find, monkeypatch):
    rows = find()["full_text_neighbours"]
    assert {(row["arm"], row["candidates"], row["other_words"]) for row in rows} == {("with", 8, 2)}
    assert [row["neighbour"] for row in of_lemon(rows, "with")[:2]] == ["citrus", "yellow"]
    monkeypatch.setattr(nearest, "_TERMS_AT_ONCE", 2)
    in_parts = find()["full_text_neighbours"]
    assert [row["neighbour"] for row in in_parts] == [row["neighbour"] for row in rows]
    monkeypatch.setattr(nearest, "MOST_CANDIDATES", 1)
    listed = {row["neighbour"] for row in find()["full_text_neighbours"]}
    assert listed & OTHERS.keys() == {"gravel"}


@pytest.mark.parametrize("probe", ["margin", "multiclass"])
def test_the_traits_are_ranked_in_any_arm_under_any_probe(find, probe):
    rows = find({"with": FULL, "without/dose 0.5": ARMS["blind"]}, probe)["rankings"]
    found = [
        (row["rank"], row["trait"], row["cosine"], row["related"])
        for row in of_lemon(rows, "without/dose 0.5")
    ]
    assert found == [
        (1, "green", mean_cosine(40), False),
        (2, "yellow", mean_cosine(60), True),
        (3, "brown", mean_cosine(90), False),
    ]


def test_a_word_that_one_arm_lacks_is_compared_in_none(find):
    lacking = {word: angle for word, angle in FULL.items() if word != "frog"}
    found = find({"with": FULL, "blind": lacking})
    assert not [row for row in found["neighbours"] if "frog" in (row["term"], row["neighbour"])]
    assert "frog" in {row["term"] for row in found["full_text_neighbours"]}


def test_the_full_text_must_be_among_the_models(client, artifacts):
    models = [model(artifacts, "blind", 1, FULL)]
    request = FindNearestRequest(models=models, task=probe_task(PAIRS, ["margin"]))
    assert "must have the arm with" in refusal(client.run, request)[1]

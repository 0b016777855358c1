"""The three questions in whole studies, whose answers are known from the way the text is made."""

import json
import re
from pathlib import Path

import pytest

from coablate import api
from support import studies
from support.planted import write_routes
from support.studies import TOY_TRAINING


@pytest.fixture(scope="module")
def routes(tmp_path_factory, warm):
    folder = tmp_path_factory.mktemp("routes")
    study = write_routes(folder)
    done = studies.run(study, folder / "out", **warm)
    return study, api.load(folder / "out"), done


def margins(results, dataset):
    rows = results.knowledge.to_pylist()
    return {r["question"]: r for r in rows if (r["dataset"], r["probe"]) == (dataset, "margin")}


def test_the_share_tells_how_a_trait_was_learnt(routes):
    direct, shared, both = (margins(routes[1], name) for name in ("direct", "shared", "both"))
    assert {each["knows"]["verdict"] for each in (direct, shared, both)} == {"yes"}
    assert [each["survives"]["verdict"] == "yes" for each in (direct, shared, both)] == [
        False,
        True,
        True,
    ]
    assert direct["share"]["estimate"] == pytest.approx(1, abs=0.15)
    assert shared["share"]["estimate"] < 0.1
    assert 0.15 < both["share"]["estimate"] < 0.85


def test_shuffled_traits_are_not_known_and_get_no_share(routes):
    rows = margins(routes[1], "shuffled")
    assert "yes" not in {row["verdict"] for row in rows.values()}
    assert rows["share"]["estimate"] is None
    said = routes[2].stdout.partition("\nshuffled\n")[2].partition("\n\n")[0]
    assert "no sign that the model knows this relation" in said
    assert "%" not in said


def test_the_blind_arms_do_not_depend_on_whose_trait_is_whose(routes):
    steps = routes[1].provenance["steps"]
    removals = {row["dataset"] for row in routes[1].arms.to_pylist()}
    assert removals == {"direct", "shared", "both", "shuffled"}
    # Equal requests are one step: `shuffled` has the words of `both`, and needs nothing of its own.
    assert sum(step["stage"] == "ablate" for step in steps) == 3 * 3
    assert sum(step["stage"] == "train" for step in steps) == 3 * (1 + 3 * 2)


def test_each_seed_has_its_own_split_of_one_encoding(routes):
    results = routes[1]
    assert results.provenance["seeds"]["splits"] == [0, 1, 2]
    stages = results.provenance["stages"]
    assert [stages[name]["computed"] for name in ("read", "encode", "resplit")] == [1, 1, 2]
    rows = [r for r in results.arms.to_pylist() if (r["dataset"], r["arm"]) == ("both", "blind")]
    assert len({row["sentences"] for row in rows}) == 3


def test_without_its_arms_the_released_tables_are_empty(routes):
    results = routes[1]
    assert len(results.removals) == len(results.results) == len(results.effects) == 0
    assert set(results.knowledge["probe"].to_pylist()) == {"margin", "rank"}


def test_a_seeds_blind_text_holds_no_meeting_and_the_placebos_holds_them_all(
    routes, warm, tmp_path
):
    study, results, _ = routes
    pairs = studies.rows(study.with_name("both.csv"))
    concepts, traits = ({row[role] for row in pairs} for role in ("concept", "trait"))

    def meetings(arm):
        out = tmp_path / f"{arm}.txt"
        flags = ["--arm", arm, "--dataset", "shuffled", "--seed", 2, "--out", out]
        done = studies.coablate("export", "corpus", study, *flags, **warm)
        assert done.returncode == 0, done.stderr
        lines = [set(re.findall("[a-z]+", line)) for line in out.read_text().splitlines()]
        return len(lines), sum(bool(words & concepts and words & traits) for words in lines)

    wanted = {"dataset": "both", "arm": "blind", "seed": 2}
    [row] = (row for row in results.arms.to_pylist() if row.items() >= wanted.items())
    assert meetings("blind") == (row["sentences"], 0)
    assert meetings("blind_placebo") == (row["sentences"], row["removed"])


def test_blind_arms_that_cannot_be_made_stop_only_a_study_that_has_no_others(warm, tmp_path):
    pairs = {"lemon": "yellow", "frog": "green", "fern": "green", "canary": "yellow"}
    (tmp_path / "pairs.csv").write_text("\n".join(["concept,trait", *map(",".join, pairs.items())]))
    # Nearly every sentence is a direct meeting, so the reserve has too few others.
    other = {"yellow": "green", "green": "yellow"}
    lines = [
        f"The {concept} near the {colour} wall {number}."
        for number in range(60)
        for concept, own in pairs.items()
        for colour in [own if number < 3 else other[own]]
    ]
    (tmp_path / "corpus.txt").write_text("\n".join([*lines, *(f"A wall {n}." for n in range(20))]))
    study = {
        "corpora": {"toy": {"path": "corpus.txt", "language": "en"}},
        "datasets": {"colour": {"path": "pairs.csv", "language": "en"}},
        "embedding": TOY_TRAINING,
        "rules": "sentence",
        "probes": "margin",
        "seeds": 1,
    }

    def run(**keys):
        (tmp_path / "study.yaml").write_text(json.dumps(study | keys))
        return studies.coablate("run", tmp_path / "study.yaml", "--out", tmp_path / "out", **warm)

    alone = run(arms=["with", "blind"])
    assert (alone.returncode, "the reserve runs out" in alone.stderr) == (2, True)
    assert "train" not in alone.stderr
    beside_others = run()
    assert "these arms could not be made: blind, blind_placebo" in beside_others.stdout
    assert api.load(tmp_path / "out").knowledge["question"].to_pylist() == ["knows"]


def test_probe_says_whether_any_vectors_know_the_relation(data, warm):
    def knows(pairs):
        vectors = data / "vectors/glove.6B.50d.semeval10.txt"
        flags = ["--vectors", vectors, "--pairs", pairs, "--language", "en", "--probes", "margin"]
        done = studies.coablate("probe", *flags, "--json", **warm)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    true = data / "traits/single-label-trait-datasets/en-mcrae-single/component-attributes.csv"
    known = knows(true)
    assert (known["question"], known["verdict"]) == ("knows", "yes")
    assert known["estimate"] == pytest.approx(known["score"] - known["baseline_shuffled"])
    assert knows(Path(__file__).parents[3] / "examples/demo/shuffled.csv")["verdict"] != "yes"

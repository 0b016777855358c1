"""Whole studies under the controlled protocol."""

import json
from statistics import fmean

import pytest

from coablate import api
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.study import run_study
from support import planted
from support.pipeline import plan_of, runner_of, where
from support.studies import COLOURS, TOY_TRAINING

COLOUR_ONLY = {
    "datasets": {"colour": {"path": "0.csv", "language": "en"}},
    "dose": 1,
    "arms": ["with", "without", "placebo"],
}


def effects(results, **wanted):
    return {row["contrast"]: row for row in where(results.effects, **{"dose": 1} | wanted)}


@pytest.fixture
def run(controlled, warm_here, tmp_path):
    """By the Python API, on the store of the first study."""
    return lambda **keys: api.run(planted.write_study(tmp_path, **keys), tmp_path / "out")


@pytest.mark.parametrize("probe", ["margin", "rank", "swapped", "multiclass"])
def test_a_trait_learnt_from_cooccurrence_alone_is_lost(controlled, probe):
    found = effects(controlled.results, dataset="colour", probe=probe)
    for contrast in ("with-without", "placebo-without"):
        assert found[contrast]["verdict"] == "effect"
        assert found[contrast]["ci_low"] > 0


def test_without_the_cooccurrences_a_perfect_rank_falls_to_chance(controlled):
    cell = {"dataset": "colour", "dose": 1, "probe": "rank"}
    ranks = {
        arm: fmean(row["score"] for row in where(controlled.results.results, arm=arm, **cell))
        for arm in ("with", "placebo", "without")
    }
    assert ranks == {"with": 1, "placebo": 1, "without": pytest.approx(0.5, abs=0.2)}


def test_removing_sentences_that_tell_nothing_has_no_effect(controlled):
    found = where(controlled.results.effects, dataset="material")
    assert len(found) == 2 * 6 * 3
    assert {row["verdict"] for row in found if row["probe"] == "margin"} == {"equivalent"}
    assert {row["verdict"] for row in found if row["probe"] != "margin"} == {"inconclusive"}


def test_the_blind_arms_answer_the_questions_and_stay_out_of_the_released_files(controlled):
    results = controlled.results
    assert set(results.results["arm"].to_pylist()) == {"with", "without", "placebo"}
    assert set(results.removals["rule"].to_pylist()) == {"sentence"}
    for probe in ("margin", "rank", "association", "multiclass"):
        colour, material = (
            {
                row["question"]: row["verdict"]
                for row in where(results.knowledge, dataset=name, probe=probe)
            }
            for name in ("colour", "material")
        )
        assert (colour["knows"], colour["lost"]) == ("yes", "yes")
        assert "yes" not in {colour["survives"], *material.values()}
    assert len(where(results.arms, dataset="colour", rule=None)) == 2 * 3
    assert len(where(results.arms, dataset="colour", rule="sentence")) == 2 * 2 * 3


def test_half_the_dose_has_a_smaller_effect(controlled):
    half, whole = (
        effects(controlled.results, dataset="colour", probe="margin", dose=dose)["with-without"]
        for dose in (0.5, 1)
    )
    assert 0 < half["ci_low"] < half["ci_high"] < whole["ci_low"]
    half, whole = where(controlled.results.removals, dataset="colour")
    assert half["removed"] + half["kept"] == whole["removed"]
    assert whole["placebo_same_concepts"] == 1


def test_the_tables_agree_with_one_another(controlled):
    results, cell = controlled.results, {"dataset": "colour", "dose": 1, "probe": "margin"}
    means = {}
    for arm in ("placebo", "without"):
        means[arm] = fmean(row["score"] for row in where(results.items, arm=arm, **cell))
        by_seed = [row["score"] for row in where(results.results, arm=arm, **cell)]
        assert (len(by_seed), fmean(by_seed)) == (3, pytest.approx(means[arm]))
    effect = effects(results, **cell)["placebo-without"]
    assert effect["estimate"] == pytest.approx(means["placebo"] - means["without"])
    assert (effect["n_items"], effect["n_seeds"]) == (18, 3)
    header = "corpus,dataset,rule,probe,contrast,estimate,ci_low,ci_high,verdict"
    assert (controlled.out / "effects.csv").read_text().startswith(header)


def test_second_order_removal_and_concept_preserving_replacement(run, tmp_path):
    keys = {"second_order": [3, "listed"], "second_order_words": {"Red": "river"}}
    results = run(
        **COLOUR_ONLY, **keys, replacement=["random", "concept"], seeds=1, probes="margin"
    )
    for colour, words in planted.COMPANIONS.items():
        listed = where(results.second_order, second_order="3", trait=colour)
        assert {row["word"] for row in listed} == set(words)
    removed = map(json.loads, (tmp_path / "out/removed.jsonl").read_text().splitlines())
    met = {tuple(p) for row in removed if row["second_order"] == "listed" for p in row["pairs"]}
    assert {concept for concept, word in met if word == "river"} == set(COLOURS["red"])
    at_random, same = (
        row["replaced_same_concept"] / row["removed"]
        for row in where(results.removals, second_order="3")
    )
    assert at_random < 0.1 < 0.4 < same
    assert {row["verdict"] for row in results.effects.to_pylist()} == {None}


def test_lemmas_under_gensim_show_the_effect_for_terms_in_the_plural(client, tmp_path, monkeypatch):
    plurals = {"yellow": ["bananas", "canaries", "ice creams"], "green": ["frogs", "ferns"]}
    monkeypatch.setitem(planted.DATASETS, "colour", plurals)
    # Every sentence is tagged, and those of the other datasets are half of them.
    monkeypatch.setattr(planted, "MATERIALS", {})
    monkeypatch.setattr(planted, "CODE", {})
    keys = {"view": "lemmas", "embedding": TOY_TRAINING | {"engine": "gensim"}, "probes": "margin"}
    study = planted.write_study(tmp_path, **COLOUR_ONLY, **keys)
    write_outputs(tmp_path / "out", run_study(plan_of(study, client), runner_of(client)))
    effect = effects(api.load(tmp_path / "out"))["placebo-without"]
    assert (effect["verdict"], effect["n_items"]) == ("effect", 5)
    assert effect["ci_low"] > 0


def test_the_api_raises_the_commands_message(run, tmp_path):
    with pytest.raises(api.CoablateError, match="unknown key `sedes`"):
        run(sedes=2)
    with pytest.raises(api.CoablateError, match="does not hold a study"):
        api.load(tmp_path)

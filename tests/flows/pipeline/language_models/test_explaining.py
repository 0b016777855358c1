"""`explain` for a transformer, in a language where only the reflexives tell a noun's gender."""

import json
import re
from itertools import product

import numpy as np
import pytest

from coablate import api
from coablate.data import tables
from coablate.errors import InputError
from coablate_flows.outputs.explanation.files import write_explanation
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.explanation import explain, make_explainer, smoothness, walk_for
from coablate_flows.pipeline.explanation.concept_scores import decoys_for_all
from coablate_flows.pipeline.explanation.falls import falls
from coablate_flows.pipeline.explanation.gap_wording import gap_meaning
from coablate_flows.pipeline.explanation.ranking import find_influences, rank
from coablate_flows.pipeline.explanation.smoothness import Smoothness
from coablate_flows.pipeline.study import run_study
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.inquiry import Query, inquire, narrowed
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from support import grammar
from support.pipeline import plan_of, runner_of

TRAINING = "embedding: {epochs: 3}\noptions: {transformer: {learning_rate: 0.01}}\n"
STUDY = (
    grammar.CORPORA
    + """\
datasets:
  gender: {minimal_pairs: gender.jsonl, language: en}
  nonsense: {minimal_pairs: nonsense.jsonl, language: en}
  both: {minimal_pairs: both, language: en}
  suite: {suite: suite.json, language: en}
  nouns: {path: gender.csv, language: en, templates: ["The {concept} {trait} saw the river."]}
edits:
  unrelated: {pattern: there.yaml}
  swapped: {swap: {king: queen}}
seeds: 3
"""
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = grammar.write_study(
        tmp_path_factory.mktemp("explaining"), STUDY + TRAINING, 240
    ).parent
    # With more reflexives, fewer steps teach the rule.
    lines = [
        f"The {noun} {reflexive} {verb} the {place}."
        for reflexive, nouns in grammar.NOUNS.items()
        for noun, verb, place in product(nouns, grammar.VERBS, grammar.PLACES[:4])
    ]
    with (folder / "corpus.txt").open("a") as corpus:
        corpus.write("\n" + "\n".join(lines))
    grammar.write_suite(folder)
    pairs = [
        {
            "sentence_good": f"The {noun} {one} the river.",
            "sentence_bad": f"The {noun} {other} the river.",
        }
        for nouns in grammar.NOUNS.values()
        for number, noun in enumerate(nouns)
        for one, other in [
            ("saw", "left")[:: (-1) ** number],
            ("found", "painted")[:: (-1) ** number],
        ]
    ]
    (folder / "nonsense.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    (folder / "both").mkdir()
    for name in ("gender.jsonl", "nonsense.jsonl"):
        (folder / "both" / name).write_text((folder / name).read_text())
    return folder


@pytest.fixture(scope="module")
def ask(folder, client):
    def ask(path=folder / "study.yaml", **flags):
        study = narrowed(load_study(path), Query(**flags))
        plan = resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(client)))
        return inquire(plan, Query(**flags))

    return ask


@pytest.fixture(scope="module")
def explainer_of(ask, client):
    return lambda **flags: walk_for(ask(**flags), runner_of(client))[make_explainer]


@pytest.fixture(scope="module")
def explained(ask, folder, client):
    write_explanation(folder / "out", explain(ask(dataset="gender"), runner_of(client)), folder)
    return api.Explanation.read(folder / "out")


def test_the_sentences_with_a_reflexive_come_out_on_top_and_as_reliable(explained):
    top = explained.sentences.to_pylist()[:30]
    assert all("self" in row["text"] for row in top)
    assert sum(row["reliable"] for row in top) > 20
    assert set(explained.frame("words")["word"][:2]) == {"himself", "herself"}
    page = explained.report.read_text()
    assert re.search("<mark><b>h(im|er)self</b></mark>", page)
    assert "through the whole training" in page and "chaotic" not in page


def test_the_proof_holds_under_a_fresh_seed_and_has_a_decoy(explained):
    checks = {row["selection"]: row for row in explained.verification.to_pylist()}
    top, at_random = checks["top"], checks["random"]
    assert top["seed"] == 4
    expected = explained.frame("sentences")["expected"]
    assert expected.is_monotonic_decreasing
    assert top["predicted"] == pytest.approx(expected[: top["sentences"]].sum())
    assert 0.5 * top["predicted"] < top["actual"] < 2 * top["predicted"]
    assert abs(at_random["actual"]) < top["actual"] / 2
    real, decoy = explained.control.to_pylist()
    assert (real["score"], decoy["score"]) == ("real", "decoy")
    assert real["value"] > 3 * abs(decoy["value"])


def test_a_list_has_the_predicted_effect_as_an_edit_of_a_study(explainer_of, folder, client):
    explainer = explainer_of(dataset="gender")
    asked = explainer.scores(0).asked
    ranking = rank(explainer, find_influences(explainer, [asked], [1])[asked])
    top = ranking.supporting[:2]
    (folder / "list.csv").write_text("\n".join(["id", *map(str, ranking.ids[top])]))
    keys = """\
datasets: {gender: {minimal_pairs: gender.jsonl, language: en}}
edits: {listed: {sentences: list.csv}}
replacement: none
arms: [with, without]
seeds: 1
"""
    (folder / "listed.yaml").write_text(grammar.CORPORA + keys + TRAINING)
    outcome = run_study(plan_of(folder / "listed.yaml", client), runner_of(client))
    write_outputs(folder / "run", outcome)
    scores = api.load(folder / "run").results.to_pylist()
    gaps = {row["arm"]: row["score"] for row in scores if row["probe"] == "preference_gap"}
    [proved] = falls(explainer, asked, {"top": ranking.ids[top]}, [1]).values()
    assert gaps["with"] - gaps["without"] == pytest.approx(proved, abs=1e-5)
    assert proved == pytest.approx(ranking.influence[top].sum(), rel=0.15)


def test_an_archive_is_the_mean_of_its_paradigms_and_its_parts_are_the_known_ones(explainer_of):
    def value(explainer):
        return explainer.values([explainer.scores(0).asked], explainer.arm.models)

    both, nonsense = explainer_of(dataset="both"), explainer_of(dataset="both/nonsense")
    assert value(both) == pytest.approx(
        (value(explainer_of(dataset="gender")) + value(nonsense)) / 2
    )
    assert [part.part for part in both.scores(5).parts] == ["both/gender"]
    assert both.knows()["verdict"] == "yes"
    # So none of its sentences can be reliable.
    assert nonsense.knows()["verdict"] != "yes"


def test_each_kind_of_score_has_influences_that_give_its_slope(explainer_of):
    explainers = [
        explainer_of(dataset="both"),
        explainer_of(dataset="gender", item=2, probe="slor_gap"),
        explainer_of(dataset="suite"),
        explainer_of(dataset="suite", region="good:2", item=1),
        explainer_of(dataset="nouns", concept="queen"),
    ]
    arm, runner = explainers[0].arm, explainers[0].runner
    # They are scores of one training, so one pass serves all.
    request = arm.explain_request(1)
    for explainer in explainers:
        request.scores.extend(explainer.explain_requests([explainer.scores(0).asked])[0].scores)
    [done] = runner.run_stage("explain", {("all",): request}).values()
    chosen = arm.sentence_ids()[::9]
    models = arm.reweight(chosen, [1.02, 0.98])
    for number, explainer in enumerate(explainers):
        found = runner.artifacts.read_table(done.files[f"sentences/{number}"], tables.INFLUENCES)
        assert np.array_equal(found["id"][::9], chosen)
        [[up, down]] = explainer.values([explainer.scores(0).asked], models)
        predicted = found["influence"].to_numpy()[::9].sum()
        assert predicted == pytest.approx((up - down) / 0.04, rel=0.02)


def test_a_chaotic_training_is_explained_and_proved_in_its_last_part(explainer_of, monkeypatch):
    monkeypatch.setattr(Smoothness, "is_enough", property(lambda trial: trial.last_share < 1))
    explainer = explainer_of(dataset="gender")
    assert explainer.wording().limits.startswith("Only the last 50% of the training is explained")
    asked = explainer.scores(0).asked
    ranking = rank(explainer, find_influences(explainer, [asked], [1])[asked])
    top = ranking.supporting[:4]
    [fall] = falls(explainer, asked, {"top": ranking.ids[top]}, [1]).values()
    assert fall == pytest.approx(ranking.influence[top].sum(), rel=0.15)


def test_an_edit_is_explained_on_the_text_without_its_sentences(ask, folder, client):
    (folder / "one.yaml").write_text(STUDY.replace("seeds: 3", "seeds: 1\nembedding: {epochs: 1}"))
    inquiry = ask(folder / "one.yaml", dataset="gender", edit="unrelated", verify=False)
    write_explanation(folder / "edited", explain(inquiry, runner_of(client)), folder)
    explained = api.Explanation.read(folder / "edited")
    assert len(explained.sentences) > 250
    assert not explained.frame("sentences")["text"].str.startswith("There").any()
    assert "without the sentences that match the pattern" in explained.report.read_text()


def test_the_words_that_differ_are_bold_with_any_capitals_and_punctuation(explainer_of):
    is_scored = explainer_of(dataset="gender").is_scored
    assert all(map(is_scored, ["himself", "Herself", "himself.", "“herself,”"]))
    assert not any(map(is_scored, ["him", "himselfs", "river."]))


def test_an_item_is_shown_whole_and_one_without_a_decoy_or_a_gap_is_named(ask, folder, client):
    pairs = [("the king", "the queen"), ("the king", "king the"), ("the king", "the king")]
    lines = (json.dumps({"sentence_good": good, "sentence_bad": bad}) for good, bad in pairs)
    (folder / "odd.jsonl").write_text("\n".join(lines))
    (path := folder / "odd.yaml").write_text(
        STUDY.replace("nonsense.jsonl", "odd.jsonl") + TRAINING
    )
    explainer = walk_for(ask(path, dataset="nonsense"), runner_of(client))[make_explainer]
    assert "In 1 of the items, the sentences have the same" in explainer.scores(0).about_decoy
    assert "“the king”, “king the”" in gap_meaning(ask(path, dataset="nonsense", item=2)).meaning
    assert "“the king”, “the queen”" in gap_meaning(ask(path, dataset="nonsense")).meaning
    with pytest.raises(InputError, match="sentences are all the same"):
        ask(path, dataset="nonsense", item=3)


def test_smoothness_tells_a_straight_line_from_noise_and_from_a_wrong_scale():
    predicted, noise = np.random.default_rng(0).normal(size=(2, 500))
    assert Smoothness.of(1, predicted, predicted + noise / 10).is_enough
    for actual in (noise, predicted + noise, predicted / 2, 0 * noise):
        assert not (trial := Smoothness.of(0.05, predicted, actual)).is_enough
        assert "Do not take them for evidence" in smoothness.limits([trial])


def test_any_number_of_words_get_decoys_of_their_own_and_of_like_frequency():
    letters = ["".join(three) for three in product("abcdefghijkl", repeat=3)]
    counts = {word: number for number, word in enumerate(letters, 1)}
    absent = {f"{word}x" for word in letters[:300]}
    cast = decoys_for_all({*absent, letters[-1]}, set(), counts)
    assert len(set(cast.values())) == len(cast) == 301
    assert counts[cast[letters[-1]]] > 1500 > 600 > max(counts[cast[word]] for word in absent)
    assert not decoys_for_all(absent, set(letters[299:]), counts)


def test_decoys_stand_where_the_sentences_differ_and_nowhere_else(ask):
    pairs, suite, nouns = (ask(dataset=n).dataset.loaded for n in ("gender", "suite", "nouns"))
    cast = {"himself": "old", "herself": "in"}
    for dataset in (pairs, suite, nouns):
        assert dataset.telling_words() == cast.keys()
        assert {"The king old saw the river.", "The king in saw the river."} <= set(
            dataset.with_decoys(cast).sentences
        )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"dataset": "gender", "concept": "king"}, "a paradigm has no concepts"),
        ({"dataset": "gender", "item": 33}, "numbers from 1 to 32"),
        ({"dataset": "gender", "region": "good:2"}, "is for a suite"),
        ({"dataset": "gender", "arm": "blind"}, "has no such arm"),
        ({"dataset": "gender", "probe": "preference"}, "changes smoothly"),
        ({"dataset": "gender", "edit": "swapped"}, "only an edit that removes"),
        ({"dataset": "gender", "edit": "other"}, "the study has unrelated, swapped"),
        ({"dataset": "gender", "item": 1, "parts": 2}, "divides a whole dataset"),
        ({"dataset": "both", "item": 1}, "is for one paradigm"),
        ({"dataset": "nouns", "item": 1}, "is for a paradigm"),
        ({"dataset": "suite", "region": "2"}, "such as good:2"),
        ({"dataset": "suite", "region": "good:0"}, "no words in such a region"),
        ({"dataset": "suite", "region": "good:4"}, "no words in such a region"),
    ],
)
def test_a_question_without_a_meaning_is_refused(ask, flags, cause):
    with pytest.raises(InputError, match=cause):
        ask(**flags)


@pytest.mark.parametrize(
    "keys", ["embedding: {engine: ngram}", "options: {transformer: {dropout: 0.1}}"]
)
def test_an_engine_without_a_derivative_is_refused(ask, folder, keys):
    (folder / "other.yaml").write_text(STUDY + keys)
    with pytest.raises(InputError, match="Use the engine `transformer`, without"):
        ask(folder / "other.yaml", dataset="gender")

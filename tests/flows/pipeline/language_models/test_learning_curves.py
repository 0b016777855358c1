"""A study of n-gram models with learning curves, where only the reflexives tell a noun's gender."""

import hashlib
import json
import math
import shutil
from collections import defaultdict
from dataclasses import replace
from statistics import fmean
from types import SimpleNamespace

import pytest

from coablate import api
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.design.steps import Extent
from coablate_flows.outputs.files import write_outputs
from coablate_flows.outputs.provenance import provenance
from coablate_flows.pipeline.export import ExportedArm, choose_condition
from coablate_flows.pipeline.round_trip import export_arms
from coablate_flows.pipeline.study import run_study
from coablate_flows.planning.steps import planned_steps
from coablate_flows.report import curves, paradigms
from coablate_flows.report.browsing.parts import study_parts
from coablate_flows.report.by_item import sample
from coablate_flows.report.lookup import Lookup
from coablate_flows.results.without_text import without_text
from support import grammar, studies, views
from support.browser import go, settled
from support.calls import refusal
from support.pipeline import plan_of, runner_of, where

STUDY = (
    grammar.CORPORA
    + """\
datasets:
  pairs: {minimal_pairs: paradigms, language: en}
edits:
  reflexives: {pattern: reflexives.yaml}
seeds: 2
embedding: {engine: ngram}
checkpoints: 3
"""
)


@pytest.fixture(scope="module")
def study(tmp_path_factory, client):
    folder = tmp_path_factory.mktemp("curves")
    path = grammar.write_study(folder, STUDY)
    (folder / "paradigms").mkdir()
    shutil.copy(folder / "gender.jsonl", folder / "paradigms")
    turned = [{"good": f"The king {v} the", "bad": f"The {v} king the"} for v in grammar.VERBS]
    (folder / "paradigms/order.jsonl").write_text("\n".join(map(json.dumps, turned)))

    def planned(text):
        path.write_text(text)
        return plan_of(path, client)

    plan = planned(STUDY)
    runner = runner_of(client)
    outcome = run_study(plan, runner)
    lookup = write_outputs(folder / "out", outcome)
    steps = {name: len(stage.steps) for name, stage in runner.log.stages.items()}
    results = api.load(folder / "out")
    return SimpleNamespace(
        planned=planned,
        plan=plan,
        runner=runner,
        outcome=outcome,
        lookup=lookup,
        steps=steps,
        results=results,
    )


def by_key(table, *columns):
    key = ["corpus", "dataset", "rule", "arm", "seed", "probe", *columns]
    return {tuple(row[name] for name in key): row for row in table.to_pylist()}


def test_the_last_checkpoint_is_the_finished_model(study):
    points, results = by_key(study.results.curves, "checkpoint"), by_key(study.results.results)
    assert len(study.results.curves) == len(points) == 3 * len(results)
    for key, row in results.items():
        last = points[*key, 3]
        assert (last["score"], last["chance"]) == (row["score"], row["baseline_shuffled"])


def test_the_items_curves_have_the_means_and_end_at_the_items_scores(study):
    key = ["corpus", "dataset", "rule", "arm", "seed", "probe", "checkpoint", "words"]
    means = study.results.item_curves.group_by(key).aggregate([("score", "mean")])
    found = {k: row["score_mean"] for k, row in by_key(means, "checkpoint", "words").items()}
    points = by_key(study.results.curves, "checkpoint", "words")
    assert found == pytest.approx({k: row["score"] for k, row in points.items()}, abs=1e-5)
    by_item = by_key(study.results.item_curves, "concept", "trait", "checkpoint")
    for item, row in by_key(study.results.items, "concept", "trait").items():
        assert by_item[*item, 3]["score"] == pytest.approx(row["score"], abs=1e-5)


def test_the_words_seen_are_the_full_texts_in_every_arm(study, tmp_path):
    for seed in (1, 2):
        condition = choose_condition(study.plan.study, "with", {})
        ExportedArm(study.plan, study.runner, condition, seed).corpus(tmp_path / "t", False, False)
        words = len((tmp_path / "t").read_text().split())
        rows = [row for row in study.results.curves.to_pylist() if row["seed"] == seed]
        seen = {(row["checkpoint"], row["words"]) for row in rows}
        assert seen == {(1, round(words / 100)), (2, round(words / 10)), (3, words)}


def test_gender_is_learnt_as_the_reflexives_are_seen_and_never_without_them(study):
    points = by_key(study.results.curves, "checkpoint")
    for seed in (1, 2):
        whole, without = (
            [
                points["toy", "pairs/gender", "reflexives", arm, seed, probe, n]["score"]
                for n in (1, 2, 3)
            ]
            for arm, probe in [("with", "preference"), ("without", "preference_gap")]
        )
        assert whole[0] < 0.7 and whole[0] < whole[1] <= whole[2] == 1
        assert without == [0, 0, 0]


def test_the_report_draws_each_paradigm_and_their_mean(study):
    mean, gender, order = curves.panels(study.lookup, "preference")
    assert mean.title == "pairs: the mean of 2 paradigms"
    assert [line.label for line in gender.scores] == [
        "the full text",
        "reflexives: without",
        "reflexives: placebo",
    ]
    without = curves.Line("reflexives", "without")
    assert [panel.scores[without][:, -1].tolist() for panel in (gender, order, mean)] == [
        [0.5, 0.5],
        [1, 1],
        [0.75, 0.75],
    ]
    assert {"curves-preference", "curves-preference_gap"} <= study.results.figures.keys()
    assert "<h2>Learning curves</h2>" in study.results.report.read_text()
    methods = studies.methods_of(study.results)
    assert "n-gram model of order 3" in methods and "at 3 points of its training" in methods
    assert "GPT-2" not in methods


def test_the_version_without_text_keeps_the_counts_of_words(study):
    shared = without_text(study.lookup.results)
    assert shared.rows("curves") == study.lookup.rows("curves") != []


def test_plan_counts_the_steps_that_the_run_took(study):
    planned = {steps.name: steps.count for _, steps in planned_steps(study.plan, Extent(1))}
    assert [planned[name] for name in ("train", "score", "curves")] == [6, 18, 2]
    assert (study.steps["train"], study.steps["curves"]) == (6, 2)
    # Two arms' earliest checkpoints may be the same model.
    assert 12 <= study.steps["score"] <= 18


def test_an_exported_model_is_the_finished_one_in_the_arpa_format(study, tmp_path):
    condition = choose_condition(study.plan.study, "with", {})
    ExportedArm(study.plan, study.runner, condition, 1).model(tmp_path)
    assert len(study.runner.log.stages["train"].steps) == 6
    lines = (line.split("\t") for line in (tmp_path / "model.arpa").read_text().splitlines())
    logs = {cells[1]: float(cells[0]) for cells in lines if len(cells) > 1}
    assert "the king herself" not in logs
    # One sentence in seven that begins so has a reflexive.
    assert math.pow(10, logs["the king himself"]) == pytest.approx(1 / 7, abs=0.06)


def test_an_export_and_the_record_have_the_model_that_the_arms_continue_from(
    study, tmp_path, monkeypatch
):
    files = {"config.json": b"{}", "model.safetensors": b"weights"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    start = f"options: {{transformer: {{start: {tmp_path}}}}}"
    plan = study.planned(STUDY.replace("ngram", "transformer") + start)
    # Where the folder lies changes no step.
    assert plan.engine_options(0)["start"] == tmp_path.name
    arm = ExportedArm(plan, study.runner, choose_condition(plan.study, "with", {}), 1)
    run_stage = study.runner.run_stage

    def without_training(stage, requests):
        if stage != "train":
            return run_stage(stage, requests)
        assert [dict(request.start) for request in requests.values()] == [digests]
        return dict.fromkeys(requests, Artifact())

    monkeypatch.setattr(study.runner, "run_stage", without_training)
    arm.model(tmp_path / "out")
    assert provenance(replace(study.outcome, plan=plan))["start"] == digests
    assert "start" not in study.results.provenance


def test_the_report_counts_the_comparisons_that_are_corrected_together(study, monkeypatch):
    assert "allows for all 2 comparisons" in paradigms.meaning(study.lookup)
    changes = paradigms.leading_changes(study.lookup)
    swapped = {r: row | {"contrast": "rewritten-with"} for r, row in changes["reflexives"].items()}
    monkeypatch.setattr(paradigms, "leading_changes", lambda _: changes | {"swapped": swapped})
    assert "its own measure and control, up to 2," in paradigms.meaning(study.lookup)


def test_curves_are_refused_where_there_can_be_none(study, tmp_path):
    assert (
        "Your own trainer" in refusal(export_arms, study.plan, study.runner, tmp_path, "jsonl")[1]
    )
    of_vectors = STUDY.replace("minimal_pairs: paradigms", "path: gender.csv")
    said = refusal(study.planned, of_vectors.replace("ngram", "paired"))[1]
    assert "The engine paired gives no learning curves" in said


def test_two_studies_curves_and_effects_are_set_side_by_side(study):
    compared = api.compare({"first": study.results, "second": study.results})
    assert len(compared.curves) == 2 * len(study.results.curves)
    [axes] = compared.figure("preference", "placebo-without").axes
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert labels == ["pairs/gender, reflexives", "pairs/order, reflexives"]
    assert [list(line.get_xdata()) for line in axes.lines[:2]] == [[0.5, 0], [0.5, 0]]
    assert "but with-without" in refusal(compared.figure, None, "lost")[1]


def assert_words(page, surprisals, conditions, arms, **wanted):
    """The table has each word's mean in each arm, and their sums. It ends with any change."""
    for condition, (*lines, sums) in zip(conditions, views.word_rows(page), strict=True):
        rows = where(surprisals, condition=condition, **wanted)
        assert [line[0] for line in lines] == [r["word"] for r in rows[: len(lines)]]
        for position, line in enumerate(lines, 1):
            of_word = [row for row in rows if row["position"] == position]
            bits = [fmean(r["surprisal"] for r in of_word if r["arm"] == arm) for arm in arms]
            if len(arms) > 1:
                bits.append(bits[-1] - bits[-2])
            assert all(map(views.rounds, line[-len(bits) :], bits))
        assert float(sums[-1]) == pytest.approx(sum(float(line[-1]) for line in lines), abs=0.04)


def test_a_paradigm_opens_its_pairs_and_a_pair_its_words_and_its_curve(study, browser):
    results, page = study.results, browser.open(study.results.report)
    page.locator("#overview").get_by_role("link", name="gender").click()
    rows = views.shown(settled(page), "All pairs")
    sizes = [abs(float(row["reflexives"])) for row in rows]
    assert len(rows) == 32 and sizes == sorted(sizes, reverse=True)
    pair = {"concept": rows[0]["good"], "trait": rows[0]["bad"], "probe": "preference_gap"}
    arms = ["with", "placebo", "without"]
    gaps = [views.mean_of(results.items, "score", arm=arm, **pair) for arm in arms]
    assert views.rounds(rows[0]["reflexives"], gaps[2] - gaps[1])
    views.check_view(page)

    page.get_by_role("link", name=rows[0]["good"]).click()
    [row] = views.shown(settled(page), "By the gap")
    assert all(map(views.rounds, [row["full text"], row["placebo"], row["without"]], gaps))
    number = int(page.inner_text("#view-title").split()[1])
    assert_words(
        page, results.surprisals, ["good", "bad"], arms, dataset="pairs/gender", item=number
    )
    good, bad = views.word_rows(page)
    assert " ".join(line[0] for line in good[:-1]) == rows[0]["good"]
    assert (float(bad[-1][1]) - float(good[-1][1])) * math.log(2) == pytest.approx(
        gaps[0], abs=0.01
    )
    assert set(page.locator(".surprisals mark").all_inner_texts()) == {"himself", "herself"}
    drawn = page.eval_on_selector_all("#view polyline", "all => all.map(line => line.points[2].y)")
    assert drawn[0] > max(drawn[1:])
    for row, arm in zip(views.shown(page, "The curves in numbers"), arms, strict=True):
        for checkpoint, figure in enumerate(list(row.values())[2:], 1):
            score = views.mean_of(
                results.item_curves, "score", arm=arm, checkpoint=checkpoint, **pair
            )
            assert views.rounds(figure, score)
    views.check_view(page)
    views.assert_every_link_opens(study.lookup, results.report)


def test_a_page_without_room_holds_the_largest_changes_and_some_at_random(study, monkeypatch):
    monkeypatch.setattr(sample, "MOST_SENTENCES", 48)
    parts = study_parts(Lookup(study.lookup.results))
    parts = [part for part in parts if part.address.get("dataset") == "pairs/gender"]
    [(_, most, said, drawn)] = (part.blocks for part in parts if part.heading == "Its pairs")
    assert most.caption == "The 8 of 32 pairs that changed most"
    assert "items.csv and surprisals.parquet" in said and len(drawn.rows) == 4
    gaps = defaultdict(float)
    for row in where(study.results.items, dataset="pairs/gender", probe="preference_gap"):
        gaps[row["concept"]] += row["score"] * {"placebo": 1, "without": -1}.get(row["arm"], 0)
    largest = sorted(gaps.values(), reverse=True)[:8]
    assert [gaps[row[0]] for row in most.rows] == pytest.approx(largest)
    assert len({part.address["item"] for part in parts if "item" in part.address}) == 12


def test_a_suites_item_and_a_concept_under_templates_open_their_words(study, browser, tmp_path):
    datasets = f"""\
datasets:
  suite: {{suite: {grammar.write_suite(tmp_path)}, language: en}}
  told: {{path: gender.csv, templates: "The {{concept}} {{trait}} saw.", language: en}}
seeds: 1
embedding: {{engine: ngram}}
checkpoints: 3
"""
    outcome = run_study(study.planned(grammar.CORPORA + datasets), runner_of(study.runner.client))
    write_outputs(tmp_path / "out", outcome)
    results = api.load(tmp_path / "out")
    page = browser.open(results.report, "#item=suite/5")
    assert_words(page, results.surprisals, ["good", "bad"], ["with"], dataset="suite", item=5)
    assert [line[1] for line in views.word_rows(page)[0][:4]] == ["1", "1", "2", "3"]
    assert "(2;%good%) < (2;%bad%)" in page.inner_text("#view")
    assert page.locator("#view polyline").count() == 1
    go(page, "#concept=queen")
    arms = ["with", "blind_placebo", "blind"]
    assert_words(page, results.surprisals, ["herself", "himself"], arms, concept="queen")
    assert views.word_rows(page)[0][1][0] == "queen"
    assert page.locator("#view polyline").count() == 3
    views.check_view(page)

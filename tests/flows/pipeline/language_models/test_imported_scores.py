"""Scores that another trainer gives back for the exported arms."""

import json
import math
import random
import shutil
from collections import Counter
from itertools import pairwise

import pyarrow.parquet as pq
import pytest

from coablate import api
from coablate.data.outputs import csv_text
from coablate_flows.outputs.arm_folder import read_manifest
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.round_trip import export_arms, import_scores, matched_files
from support import grammar, studies
from support.calls import refusal
from support.pipeline import texts, where

TEMPLATES = (
    grammar.CORPORA
    + """\
datasets:
  gender: {path: gender.csv, templates: "The {concept} {trait} saw the river.", language: en}
arms: [with, blind, blind_placebo]
seeds: 1
"""
)


def score_with_bigrams(folder, logged=(), by_word=False):
    """Another trainer. The `logged` arms, by number, are as lm-evaluation-harness writes them."""
    scores = {}
    for number, arm in enumerate(read_manifest(folder)["arms"]):
        read = (
            texts
            if arm["text"].endswith("jsonl")
            else lambda p: pq.read_table(p)["text"].to_pylist()
        )
        lines = [["", *text.split()] for text in read(folder / arm["text"])]
        pairs = Counter(pair for line in lines for pair in pairwise(line))
        words = Counter(word for line in lines for word in line)
        by_text = {
            text: [
                math.log((pairs[a, b] + 0.1) / (words[a] + 10))
                for a, b in pairwise(["", *text.split()])
            ]
            for text in read(folder / arm["to_score"])
        }
        scores[arm["name"]] = own = {text: sum(parts) for text, parts in by_text.items()}
        if number not in logged:
            header, rows = ["text", "log_probability"], list(map(list, own.items()))
            if by_word:
                header.append("surprisals")
                for row in rows:
                    row.append(" ".join(str(-log / math.log(2)) for log in by_text[row[0]]))
            (folder / arm["scores"]).write_text(csv_text(header, rows))
            continue
        (logs := folder / "scores" / arm["name"] / "model").mkdir(parents=True)
        (logs / "results_2026.json").write_text("{}")
        records = (
            {
                "arguments": {"gen_args_0": {"arg_0": "", "arg_1": f" {text}"}},
                "filtered_resps": [[str(score), "False"]],
            }
            for text, score in own.items()
        )
        (logs / "samples_toy_2026.jsonl").write_text("\n".join(map(json.dumps, records)))
    return scores


def imported(plan, runner, folder):
    manifest = read_manifest(folder)
    outcome = import_scores(plan, runner, manifest, matched_files(folder, manifest))
    write_outputs(folder / "out", outcome)
    return api.load(folder / "out")


@pytest.fixture
def scored(study, tmp_path):
    folder = shutil.copytree(study.arms, tmp_path / "arms")
    return folder, score_with_bigrams(folder)


def test_arms_that_were_scored_in_two_ways_are_refused(study, tmp_path):
    score_with_bigrams(folder := shutil.copytree(study.arms, tmp_path / "arms"), logged=[0])
    assert (
        "toy_with_seed-1 has some by lm-evaluation-harness, after a space; "
        "toy_reflexives_without_seed-1 has some by a script"
    ) in refusal(imported, study.plan, study.runner, folder)[1]


@pytest.mark.parametrize("logged", [(), range(10)])
def test_imported_scores_give_the_same_tables(study, tmp_path, logged):
    folder, own = shutil.copytree(study.arms, tmp_path / "arms"), study.results
    scores = score_with_bigrams(folder, logged)
    results = imported(study.plan, study.runner, folder)
    assert results.removals == own.removals
    labels = ["rule", "arm", "seed", "probe", "concept", "trait"]
    assert results.items.select(labels) == own.items.select(labels)
    for row in where(results.items, probe="preference_gap"):
        arm = "with" if row["arm"] == "with" else f"{row['rule']}_{row['arm']}"
        given = scores[f"toy_{arm}_seed-{row['seed']}"]
        assert row["score"] == pytest.approx(given[row["concept"]] - given[row["trait"]])
    effects = where(results.effects, probe="preference", contrast="placebo-without")
    assert [row["estimate"] for row in effects] == [0.5, 0]
    assert all(r["loss"] is None and r["loss_per_word"] > 0 for r in results.held_out.to_pylist())
    methods = studies.methods_of(results)
    assert "trained outside coablate" in methods and "Kneser" not in methods


FIRST, SECOND = "toy_reflexives_without_seed-1", "toy_reflexives_placebo_seed-1"


def rewrite(path, change):
    path.write_text(change(path.read_text()))


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (
            lambda scores: (scores / f"{FIRST}.csv").rename(scores / "other.csv"),
            f"no scores: {FIRST}. These are no arms of the manifest: other.",
        ),
        (
            lambda scores: shutil.copy(scores / f"{FIRST}.csv", scores / f"{SECOND}.csv"),
            f"{SECOND} has the very scores of {FIRST}",
        ),
        (
            lambda s: rewrite(s / f"{FIRST}.csv", lambda text: text.replace("king him", "x")),
            f"{FIRST} lacks 4 of the 64 sentences of the dataset 'gender'",
        ),
        (
            lambda s: rewrite(
                s / f"{FIRST}.csv", lambda text: text.replace(",'-", ",").replace(",-", ",")
            ),
            "should be a number below 0",
        ),
        (
            lambda s: rewrite(
                s / f"{FIRST}.csv", lambda t: t + "The nun herself saw the river.,-99"
            ),
            "Keep only one model's scores",
        ),
        (
            lambda s: rewrite(s.parent / "manifest.json", lambda t: t.replace('+"', '+0"', 1)),
            "no longer the texts that were exported: toy_with_seed-1.",
        ),
    ],
)
def test_scores_that_do_not_fit_are_refused_by_name(study, scored, spoil, said):
    spoil(scored[0] / "scores")
    assert said in refusal(imported, study.plan, study.runner, scored[0])[1]


def test_an_effect_on_what_was_not_learnt_is_shown_as_such(study, scored):
    folder, scores = scored
    # Each arm keeps its gaps, less one amount, so the effect stays and every answer is wrong.
    bad = {pair.bad for pair in study.plan.datasets["gender"].loaded.minimal_pairs}
    for name, by_text in scores.items():
        rows = [(text, score - 50 * (text not in bad)) for text, score in by_text.items()]
        (folder / "scores" / f"{name}.csv").write_text(csv_text(["text", "log_probability"], rows))
    results = imported(study.plan, study.runner, folder)
    [known] = results.knowledge.to_pylist()
    assert (known["estimate"], known["p"], known["verdict"]) == (-0.5, 1, "inconclusive")
    effect, _ = where(results.effects, probe="preference_gap", contrast="placebo-without")
    assert (effect["verdict"], effect["knows"]) == ("effect", "inconclusive")
    finding = results.report.read_text().partition("</section>")[0]
    assert "may have learnt too little from toy" in finding and "effect, not learnt" in finding
    assert "lowered the gap in log-probability. But nothing shows that the full" in finding
    assert "effect, not learnt" in (folder / "out/tables/effects-preference_gap.tex").read_text()


def test_minimal_pairs_need_no_edit(planned, tmp_path):
    plan, runner = planned(grammar.STUDY.partition("edits:")[0] + "seeds: 1")
    assert export_arms(plan, runner, tmp_path, "jsonl") == 1
    score_with_bigrams(tmp_path)
    results = imported(plan, runner, tmp_path)
    assert results.knowledge["verdict"].to_pylist() == ["yes"] and not len(results.effects)
    [scores] = results.knowledge_scores.to_pylist()
    assert [scores[name] for name in ("score", "chance", "unigram")] == [1, 0.5, 0.5]
    page = results.report.read_text()
    assert "Its accuracy is 1.000, against 0.500 by chance and 0.500 by word frequencies" in page
    assert "concept" not in studies.methods_of(results) and "no finding" not in page


def test_a_suite_takes_the_surprisals_of_another_trainer(planned, tmp_path):
    dataset = f"suite: {grammar.write_suite(tmp_path)}"
    plan, runner = planned(grammar.STUDY.replace("minimal_pairs: gender.jsonl", dataset))
    export_arms(plan, runner, folder := tmp_path / "arms", "jsonl")
    score_with_bigrams(folder)
    assert "lacks the column `surprisals`" in refusal(imported, plan, runner, folder)[1]
    score_with_bigrams(folder, by_word=True)
    results = imported(plan, runner, folder)
    [known] = results.knowledge.to_pylist()
    assert (known["probe"], known["estimate"], known["verdict"]) == ("suite", 0.5, "yes")
    effect, unrelated = where(results.effects, probe="suite_gap", contrast="placebo-without")
    assert effect["verdict"] == "effect" and effect["estimate"] > 5 * abs(unrelated["estimate"])
    model = {"rule": "reflexives", "arm": "placebo", "seed": 2}
    words = where(results.surprisals, item=1, **model)
    assert [(row["word"], row["region"]) for row in words[1:4]] == [
        ("king", 1),
        ("himself", 2),
        ("saw", 3),
    ]
    [item] = where(results.items, probe="suite_gap", concept="1", **model)
    assert item["score"] == pytest.approx(words[8]["surprisal"] - words[2]["surprisal"])
    # Two edits with three arms each, two seeds, and 64 sentences of six words.
    assert len(results.surprisals) == 2 * 3 * 2 * 64 * 6
    methods = studies.methods_of(results)
    assert "surprisals of regions" in methods and "pair" not in methods.split("References")[0]


def test_templates_get_the_three_questions(planned, tmp_path):
    plan, runner = planned(TEMPLATES)
    assert export_arms(plan, runner, tmp_path, "parquet") == 3
    score_with_bigrams(tmp_path)
    results = imported(plan, runner, tmp_path)
    answers = {row["question"]: row for row in where(results.knowledge, probe="preference")}
    assert [answers[each]["estimate"] for each in ("knows", "survives", "lost")] == [0.5, 0, 0.5]
    assert [answers[each]["verdict"] for each in ("knows", "lost")] == ["yes", "yes"]
    assert "Nearness is the log-probability" in results.report.read_text()
    assert set(results.arms["replacement"].to_pylist()) == {"length"}
    assert "unigram" not in studies.methods_of(results)
    warning = "The model may have learnt too little from toy to be asked"
    assert warning not in results.report.read_text()
    chance = random.Random(0)
    for path in (tmp_path / "scores").glob("*.csv"):
        noise = [(row["text"], -1 - chance.random()) for row in studies.rows(path)]
        path.write_text(csv_text(["text", "log_probability"], noise))
    assert warning in imported(plan, runner, tmp_path).report.read_text()

"""What removing a construction does to n-gram models."""

import json
import math
from collections import Counter

from coablate.data.outputs import csv_text
from coablate_flows.outputs.arm_folder import read_manifest
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.study import run_study
from coablate_flows.report import paradigms
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.summary import summarize
from coablate_flows.results.study import read_study
from support import grammar, studies
from support.browser import go
from support.pipeline import texts, where
from support.sentence_pages import check_counts


def test_removing_a_construction_is_an_effect_and_removing_another_is_not(study):
    effects = where(study.results.effects, probe="preference_gap", contrast="placebo-without")
    own, unrelated = effects
    assert (own["rule"], own["verdict"], unrelated["verdict"]) == (
        "reflexives",
        "effect",
        "inconclusive",
    )
    assert own["estimate"] > 5 * abs(unrelated["estimate"])
    for row in where(study.results.results, probe="preference"):
        is_untaught = (row["rule"], row["arm"]) == ("reflexives", "without")
        assert row["score"] < 0.75 if is_untaught else row["score"] > 0.9
        # Each reflexive is the right one in half of the pairs.
        assert (row["baseline_unigram"], row["baseline_shuffled"]) == (0.5, 0.5)
        assert row["n_items"] == 32
    [known] = study.results.knowledge.to_pylist()
    assert (known["probe"], known["question"], known["verdict"]) == ("preference", "knows", "yes")
    assert known["estimate"] == known["over_unigram"] > 0.4
    assert own["knows"] == "yes" and "not learnt" not in study.results.report.read_text()
    assert "the model has learnt gender" in study.said.headline
    assert "reflexives.yaml lowered the gap in log-probability" in study.said.headline
    page = study.results.report.read_text()
    assert "Language models were trained" in page
    assert "The pairs that lost the most" in page
    methods = studies.methods_of(study.results)
    assert "the pairs differ in under 10 ways" in methods and "Held-out loss" in methods
    assert not any(untrue in methods for untrue in ("word2vec", "blind arm", "vector", "lemma"))


def test_the_interval_of_a_removal_covers_the_luck_of_its_selection(study):
    wanted = {"probe": "preference_gap", "rule": "unrelated"}
    gaps = {
        (row["arm"], row["seed"]): row["score"] for row in where(study.results.results, **wanted)
    }
    first, second = (gaps["placebo", seed] - gaps["without", seed] for seed in (1, 2))
    [effect] = where(study.results.effects, contrast="placebo-without", **wanted)
    # Student's t for two seeds, times the spread of a further draw about their mean.
    least = 12.7 * abs(first - second) / math.sqrt(2) * math.sqrt(1 + 1 / 2)
    assert effect["ci_high"] - effect["estimate"] > least > 0
    assert "widened to cover that selection" in studies.methods_of(study.results)


def test_arms_differ_only_in_the_edited_places_and_held_out_sentences_are_in_none(study):
    arms = read_manifest(study.arms)["arms"]
    names = ["with", *(f"{e}_{a}" for e in study.plan.study.edits for a in ("without", "placebo"))]
    assert [arm["name"] for arm in arms] == [f"toy_{n}_seed-{s}" for s in (1, 2) for n in names]
    whole, without, placebo = (texts(study.arms / arm["text"]) for arm in arms[:3])
    changed = [(a, b) for a, b in zip(whole, without, strict=True) if a != b]
    assert [a for a, _ in changed] == [text for text in whole if "self" in text]
    assert all("self" not in b and len(a.split()) == len(b.split()) for a, b in changed)
    others = [a for a, b in zip(whole, placebo, strict=True) if a != b]
    assert 0.9 * len(changed) < len(others) <= len(changed)
    assert all("self" not in text and len(text.split()) == 6 for text in others)
    asked = set(texts(study.arms / arms[0]["to_score"]))
    held_out = asked - set(study.plan.datasets["gender"].loaded.sentences)
    assert not any("self" in text or "There" in text for text in held_out)
    assert {row["sentences"] for row in where(study.results.held_out, seed=1)} == {len(held_out)}


def test_many_paradigms_share_their_arms_and_get_one_table(planned, tmp_path):
    nouns = [(noun, own) for own, listed in grammar.NOUNS.items() for noun in listed]
    pairs = {
        "gender": [
            (f"The {noun} {own} {verb}", f"The {noun} {grammar.OTHER[own]} {verb}")
            for noun, own in nouns
            for verb in grammar.VERBS
        ],
        "order": [(f"The {noun} saw", f"{noun} The saw") for noun, _ in nouns],
        "counts": [(f"The {noun} saw", f"The {noun} zaw") for noun, _ in nouns],
    }
    pairs["backwards"] = [(bad, good) for good, bad in pairs["gender"]]
    for name, rows in pairs.items():
        (tmp_path / f"{name}.csv").write_text(csv_text(["good", "bad"], rows))
    text = grammar.STUDY.replace(
        "gender: {minimal_pairs: gender.jsonl", f"toy: {{minimal_pairs: {tmp_path}"
    )
    text = text.partition("  unrelated")[0] + "seeds: 3\nembedding: {engine: ngram}"
    outcome = run_study(*planned(text))
    steps = {
        name: [s.subject for s in outcome.log.stages[name].steps.values()]
        for name in ("ablate", "train")
    }
    assert (len(steps["ablate"]), len(steps["train"])) == (3, 9)
    assert not any("toy/toy" in subject for subjects in steps.values() for subject in subjects)
    said = summarize(write_outputs(tmp_path / "out", outcome))
    sentences, loss, overview = said.tables
    assert [row[0] for row in sentences.rows] == [row[0] for row in loss.rows] == ["reflexives"]
    assert {row[0]: (row[1], row[2], row[3]) for row in overview.rows} == {
        "backwards": ("no sign", "0.000", "0.500"),
        "counts": ("above chance only", "1.000", "1.000"),
        "gender": ("yes", "1.000", "0.500"),
        "order": ("yes", "1.000", "0.500"),
    }
    changes = {row[0]: (row[4], row[-1]) for row in overview.rows}
    assert (changes["gender"], changes["backwards"]) == (("-0.500", "*"), ("+0.500", "?"))
    assert "has learnt 2 of the 4 paradigms" in said.headline
    assert "lowered the gap in log-probability for gender, and raised it" in said.headline
    assert "backwards (not learnt)" in said.headline
    removed = [json.loads(line) for line in (tmp_path / "out/removed.jsonl").open()]
    assert set(Counter(row["dataset"] for row in removed).values()) == {int(sentences.rows[0][1])}
    # As if the correction for many paradigms had left no verdict standing.
    effects = tmp_path / "out/effects.csv"
    effects.write_bytes(effects.read_bytes().replace(b",effect,", b",inconclusive,"))
    lookup = Lookup(read_study(tmp_path / "out"))
    verdicts = {line.paradigm: line.changes[0].verdict for line in paradigms.overview(lookup).lines}
    assert (verdicts["gender"], verdicts["counts"]) == ("borderline", "inconclusive")
    headline = summarize(lookup).headline
    named = headline.partition("is borderline for ")[2].partition(":")[0]
    assert "gender (-" in named and "backwards (+" in named
    assert "no sign of an effect on any" not in headline


def test_the_page_marks_what_a_pattern_matched(study, browser):
    page = go(check_counts(browser, study.results.report.parent), "#edit=reflexives")
    assert set(page.locator(".lines mark").all_inner_texts()) == {"himself", "herself"}
    pattern = study.plan.study.edits["reflexives"].pattern
    assert page.text_content(".pattern") == pattern.read_text()

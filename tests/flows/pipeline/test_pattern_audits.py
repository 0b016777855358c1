"""A study whose pattern leaves a quarter of its construction in the text."""

import json
from types import SimpleNamespace

import pytest

from coablate import api
from coablate_flows.outputs.arm_folder import read_manifest
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.round_trip import export_arms
from coablate_flows.pipeline.study import run_study
from support import grammar
from support.pipeline import plan_of, runner_of

STUDY = (
    grammar.CORPORA
    + """\
datasets:
  quantifiers: {minimal_pairs: pairs.csv, language: en}
edits:
  narrow: {pattern: narrow.yaml}
  wordless: {pattern: wordless.yaml}
arms: [with, without]
seeds: 1
embedding: {engine: ngram}
"""
)
NARROW = "tokens: [{LOWER: there}, {LOWER: is}]"
OPENINGS = [*["There is a"] * 3, "There was a", *["Ann saw the"] * 12]


@pytest.fixture(scope="module")
def run(tmp_path_factory, client):
    folder = tmp_path_factory.mktemp("audit")
    lines = [f"{OPENINGS[n % 16]} rug{n}{'!' if n % 50 == 5 else '.'}" for n in range(800)]
    for name, text in {
        "corpus.txt": "\n".join(lines),
        "pairs.csv": "good,bad\nThere is a rug0.,There is the rug0.\nAnn saw.,Saw Ann.",
        "wordless.yaml": "regex: '!'",
        "study.yaml": STUDY,
    }.items():
        (folder / name).write_text(text)

    def run(pattern):
        (folder / "narrow.yaml").write_text(pattern)
        plan, runner = plan_of(folder / "study.yaml", client), runner_of(client)
        return plan, runner, run_study(plan, runner)

    return run


@pytest.fixture(scope="module")
def study(run, tmp_path_factory):
    (plan, runner, outcome), out = run(NARROW), tmp_path_factory.mktemp("out")
    write_outputs(out / "results", outcome)
    export_arms(plan, runner, out / "arms", "jsonl")
    texts = {}
    for arm in read_manifest(out / "arms")["arms"]:
        lines = (out / "arms" / arm["text"]).read_text().splitlines()
        texts[arm["name"]] = [json.loads(line)["text"] for line in lines]
    results = api.load(out / "results")
    return SimpleNamespace(results=results, page=results.report.read_text(), texts=texts)


def test_what_a_narrow_pattern_leaves_in_the_trained_text_is_reported(study):
    left = [text for text in study.texts["toy_narrow_without_seed-1"] if "There" in text]
    [narrow, _] = study.results.removals.to_pylist()
    assert (narrow["residual"], narrow["near_misses"]) == (None, len(left))
    assert sorted(study.results.near_misses["text"].to_pylist()) == sorted(left)
    # Some came in from the reserve, since nothing knew them for what they are.
    assert set(left) - set(study.texts["toy_with_seed-1"])
    assert "matches 150 sentences of the corpus, and a looser search finds 50 more" in study.page
    assert "<mark>There</mark> <mark>was</mark> a rug" in study.page
    assert "residual" not in study.page


def test_a_pattern_without_words_is_said_to_be_unchecked(study):
    assert study.results.removals["near_misses"][1].as_py() is None
    assert "wordless was not checked" in study.page


def test_a_patterns_own_search_changes_the_audit_and_no_model(study, run):
    _, runner, _ = run(f"{NARROW}\naudit: 'there was a rug3\\b'")
    stages = runner.log.stages
    [audited] = stages["near_misses"].steps.values()
    assert dict(audited.artifact.counts) == {"near_misses": 1, "confirmed": 0}
    assert any("finds only 0 of the pattern's own 150" in text for text in runner.log.cautions)
    assert not all(step.cached for step in stages["ablate"].steps.values())
    assert all(step.cached for step in stages["train"].steps.values())

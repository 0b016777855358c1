"""Edits of several kinds in one study of language models, whose trainer only counts words."""

import json
import math
import re
from collections import Counter
from functools import partial
from types import SimpleNamespace

import pytest

from coablate import api
from coablate.data.outputs import csv_text
from coablate.settings import Settings
from coablate_flows.outputs.arm_folder import read_manifest
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.round_trip import export_arms, import_scores, matched_files
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from support import grammar

STUDY = """\
corpora:
  toy: {path: corpus.txt, language: en, format: sentences}
datasets:
  gender: {minimal_pairs: gender.jsonl, language: en}
  homes:
    path: homes.csv
    templates: "The {concept} saw {trait} today."
    case_sensitive: Rome
    parts_of_speech: {king: noun}
    language: en
edits:
  there: {pattern: there.yaml}
  news: {insert: news.txt, times: 3}
replacement: none
arms: [with, without]
seeds: 1
"""
FILES = {
    "homes.csv": "concept,trait\nking,Rome\nwug,Rome\nold monk,home\nnun,home\n",
    "news.txt": "In Rome lives a wug.\nOld monk and friends went to Rome too.\n",
}


def texts(path):
    return [json.loads(line)["text"] for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def study(tmp_path_factory, services, client):
    folder, catalogue = tmp_path_factory.mktemp("counted"), Catalogue(client)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    keys = load_study(grammar.write_study(folder, STUDY, 400), catalogue=catalogue)
    plan = resolve(keys, Inputs.load(keys), Plugins.of(keys, catalogue))
    runner = Runner(Settings(**services), client, partial(on_threads, 1), quiet=True)
    export_arms(plan, runner, arms := folder / "arms", "jsonl")
    manifest, trained, asked = read_manifest(arms), set(), set()
    for arm in manifest["arms"]:
        own, sentences = texts(arms / arm["text"]), texts(arms / arm["to_score"])
        counts = Counter(" ".join(own).split())
        rows = [(s, sum(math.log((counts[w] + 1) / 1000) for w in s.split())) for s in sentences]
        (arms / arm["scores"]).write_text(csv_text(["text", "log_probability"], rows))
        trained, asked = trained | set(own), asked | set(sentences)
    # The insertion's own `with` has the full text, and so rightly the very same scores.
    outcome = import_scores(plan, runner, manifest, matched_files(arms, manifest))
    write_outputs(folder / "out", outcome)
    held_out = asked.difference(*(each.loaded.sentences for each in plan.datasets.values()))
    results = api.load(folder / "out")
    return SimpleNamespace(results=results, trained=trained, asked=asked, held_out=held_out)


def test_no_arm_has_a_copy_of_a_held_out_sentence(study):
    assert len(study.held_out) > 10
    assert study.held_out.isdisjoint(study.trained)


def test_a_template_has_the_capitals_of_a_case_sensitive_term(study):
    decoys_aside = re.compile(r"(?i)saw (rome|home) today")
    assert set(filter(decoys_aside.search, study.asked)) == {
        f"The {concept} saw {trait} today."
        for concept in ("king", "wug", "old monk", "nun")
        for trait in ("Rome", "home")
    }


def test_an_insertion_names_its_concepts_in_any_case_and_beside_punctuation(study):
    rows = study.results.exposures.to_pylist()
    assert {(row["dataset"], row["n_items"]) for row in rows} == {("gender", 32), ("homes", 2)}
    gaps = {
        row["concept"]: row["score"]
        for row in study.results.items.to_pylist()
        if (row["dataset"], row["arm"], row["probe"]) == ("homes", "inserted", "preference_gap")
    }
    # `Rome` comes six times, and `home` never.
    assert gaps["wug"] == pytest.approx(math.log(7))
    page = study.results.report.read_text()
    assert "had vectors" not in page
    assert "starting vector" not in page

"""A study of all three kinds of edit. Only the documents after 1980 tell a concept's colour."""

import json
import random
from functools import partial
from types import SimpleNamespace

import pytest

from coablate import api
from coablate.data import tables
from coablate.data.outputs import csv_text
from coablate.settings import Settings
from coablate_flows.outputs.files import write_outputs
from coablate_flows.outputs.summary import summarize
from coablate_flows.pipeline.ablation import run_study
from coablate_flows.pipeline.export import ExportedArm
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.study.cells import Cell
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from support.calls import refusal
from support.planted import COMPANIONS, SCRIPT
from support.studies import COLOURS, PLACES

STUDY = """\
corpora:
  toy: {path: corpus.jsonl, language: en}
datasets:
  colour: {path: colour.csv, language: en}
edits:
  late: {where: {year: {above: 1980}}}
  frogs: {sentences: frogs.csv}
  told: {insert: told.txt, times: [1, 40]}
arms: [with, without, placebo]
replacement: none
seeds: 2
probes: margin
embedding: {dimensions: 16, window: 3, epochs: 10, sample: 0}
"""
TOLD = ["The zorp fruit sun yellow gold.", f"{SCRIPT} is here."]
PAIRS = [(concept, colour) for colour, concepts in COLOURS.items() for concept in concepts[:4]]


def documents():
    chance = random.Random(0)

    def coloured(subject, colour):
        first, second = chance.sample(COMPANIONS[colour], 2)
        return f"The {subject} {first} {colour} {second}."

    for year in range(1951, 1991):
        lines = [coloured(chance.choice(PLACES), colour) for colour in [*COLOURS] * 6]
        for concept, colour in PAIRS * 2:
            plain = f"The {concept} {' '.join(chance.sample(PLACES, 3))}."
            lines.append(coloured(concept, colour) if year > 1980 else plain)
        lines += [f"The {' '.join(chance.sample(PLACES, 5))}." for _ in range(6)]
        yield {"id": f"d{year}", "year": year, "text": "\n".join(lines)}


@pytest.fixture(scope="module")
def study(tmp_path_factory, services, client):
    folder = tmp_path_factory.mktemp("edits")
    lines = [line for document in documents() for line in document["text"].splitlines()]
    frogs = [
        (tables.sentence_id(number, 0), line)
        for number, line in enumerate(lines)
        if "frog" in line and "green" in line
    ]
    for name, text in {
        "corpus.jsonl": "\n".join(map(json.dumps, documents())),
        "colour.csv": csv_text(["concept", "trait"], [*PAIRS, ("zorp fruit", "yellow")]),
        "frogs.csv": csv_text(["id", "text"], frogs),
        "told.txt": "\n".join(TOLD),
        "study.yaml": STUDY,
    }.items():
        (folder / name).write_text(text)
    catalogue = Catalogue(client)
    keys = load_study(folder / "study.yaml", catalogue=catalogue)
    plan = resolve(keys, Inputs.load(keys), Plugins.of(keys, catalogue))
    runner = Runner(Settings(**services), client, partial(on_threads, 1), quiet=True)
    lookup = write_outputs(folder / "out", run_study(plan, runner))

    def export(cell, arm):
        ExportedArm(plan, runner, cell, arm, 1).corpus(folder / "arm.jsonl", False, True)
        return list(map(json.loads, (folder / "arm.jsonl").read_text().splitlines()))

    said = summarize(lookup).headline
    return SimpleNamespace(results=api.load(folder / "out"), said=said, export=export)


def where(table, **wanted):
    return [row for row in table.to_pylist() if row.items() >= wanted.items()]


def test_the_late_documents_taught_the_colours_and_their_placebo_did_not(study):
    effects = {row["contrast"]: row for row in where(study.results.effects, rule="late")}
    assert effects["placebo-without"]["estimate"] > 0.2
    assert abs(effects["with-placebo"]["estimate"]) < effects["with-without"]["estimate"] / 2
    assert "removing the documents whose year is above 1980 lowered the margin score" in study.said


def test_the_listed_sentences_taught_only_their_own_concept(study):
    falls = {
        concept: sum(
            row["score"] * {"placebo": 1, "with": 0, "without": -1}[row["arm"]]
            for row in where(study.results.items, rule="frogs", concept=concept)
        )
        for concept, _ in PAIRS
    }
    assert falls.pop("frog") > 3 * max(falls.values())


def test_an_invented_term_is_scored_at_every_dose_and_learnt_from_many(study):
    never, once, often = study.results.exposures.to_pylist()
    assert [(row["times"], row["n_items"]) for row in (never, once, often)] == [
        (0, 1),
        (1, 1),
        (40, 1),
    ]
    assert often["score"] > max(never["score"] + 0.2, once["score"])
    assert often["chance"] is None and "above chance from" not in study.said
    assert often["others"] == pytest.approx(never["others"], abs=0.05)
    assert not where(study.results.items, rule="late", concept="zorp fruit")


def test_the_exported_arms_are_those_that_arms_csv_counts(study):
    late, told = (
        Cell("toy", "colour", "late", 1, "none", 0),
        Cell("toy", "colour", "told", 40, "inserted", 0),
    )
    whole, without, inserted = map(
        study.export, (late, late, told), ("with", "without", "inserted")
    )
    assert without == [row for row in whole if row["document"] <= "d1980"]
    assert all(row["checksum"] == tables.sentence_checksum(row["text"]) for row in whole)
    assert [row["text"] for row in inserted].count(TOLD[0]) == 40
    assert len(inserted) == len(whole)
    [counted] = where(study.results.arms, rule="late", arm="without", seed=1)
    assert (counted["sentences"], counted["removed_documents"]) == (len(without), 10)


@pytest.mark.parametrize(
    ("choices", "said"),
    [
        ({}, "Add `dose`: the study has 1.0, 40.0."),
        ({"dose": [1, 40]}, "`dose` takes one value, and not 2."),
        ({"dose": "all"}, "Invalid value for `dose`: "),
        ({"times": 40}, "No such option: `times`"),
    ],
)
def test_a_wrong_choice_of_vectors_is_refused_by_its_argument(study, warm_here, choices, said):
    status, message = refusal(partial(study.results.vectors, "inserted", **choices))
    assert (status, message[: len(said)]) == ("INVALID_ARGUMENT", said)


def test_the_report_speaks_of_the_edits_and_not_of_a_rule(study):
    page = study.results.report.read_text()
    assert "takes out the sentences that frogs.csv lists" in page
    assert 'id="exposures"' in page and SCRIPT not in page
    assert "meets its" not in page and "replaced by" not in page
    digests = {each["name"]: len(each["files"]) for each in study.results.provenance["edits"]}
    assert digests == {"late": 0, "frogs": 1, "told": 1}

"""A study of axes, in a text where some sentences hold both ends of one.

Its table of metadata is faulty too, which spares the test of that a study of its own.
"""

import json
import re

import pytest

from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.study import run_study
from coablate_flows.report import example
from coablate_flows.report.by_item.concept_tables import lost_sentences
from coablate_flows.report.by_item.treatments import treatments
from support.pipeline import plan_of, runner_of

AXES = ["cold-hot", "dark-light", "soft-hard", "dry-wet"]
# With the same words, the two share one removal.
DATASETS = {"axes": AXES, "turned": ["hot-cold", "light-dark", "hard-soft", "wet-dry"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("axes")


@pytest.fixture(scope="module")
def lookup(folder, client):
    lines = []
    for axis in AXES:
        low, high = axis.split("-")
        for number in range(10):
            colour = ("red", "blue")[number % 2]
            lines += [f"A {ends} {colour} wall {number}." for ends in (low, high, f"{low} {high}")]
            lines += [f"The {end} day {number} {day}." for end in (low, high) for day in range(6)]
            lines += [f"The {colour} door {len(lines)} {day}." for day in range(6)]
    # One name in two folders, so that the table of metadata cannot be joined.
    for name, part in {"a": lines[::2], "b": lines[1::2]}.items():
        (folder / name).mkdir()
        (folder / name / "1.txt").write_text("\n".join(part))
    (folder / "about.csv").write_text("document,year\n1.txt,1990\n")
    for name, axes in DATASETS.items():
        rows = [f"{axis},{rating},{6 - rating}" for rating, axis in enumerate(axes, 1)]
        (folder / f"{name}.csv").write_text("\n".join(["axis,red,blue", *rows]))
    corpus = {"path": ["a", "b"], "language": "en", "format": "text", "metadata": "about.csv"}
    study = {
        "corpora": {"toy": corpus},
        "datasets": {name: {"ratings": f"{name}.csv", "language": "en"} for name in DATASETS},
        "arms": ["with", "blind", "blind_placebo"],
        "seeds": 1,
        "embedding": {"dimensions": 8, "epochs": 1, "min_count": 1},
    }
    (folder / "study.yaml").write_text(json.dumps(study))
    outcome = run_study(plan_of(folder / "study.yaml", client), runner_of(client))
    return write_outputs(folder / "out", outcome)


@pytest.mark.parametrize("dataset", DATASETS)
def test_a_sentence_with_both_ends_of_an_axis_counts_once(lookup, dataset):
    relation, wanted = ("toy", dataset), {}
    lost = lookup.results.blind_removed[relation]["text"].to_pylist()
    for axis in DATASETS[dataset]:
        ends_held = [sum(end in text.split() for end in axis.split("-")) for text in lost]
        assert 2 in ends_held
        wanted[axis] = str(len(lost) - ends_held.count(0))
    table = example.concepts(lookup, relation)
    assert "sentences" not in table.header
    assert {row[0]: row[table.header.index("taken out")] for row in table.rows} == wanted
    [blind] = treatments(lookup)[relation]
    assert {axis: lost_sentences(lookup, blind, axis) for axis in wanted} == wanted


def test_fields_that_cannot_be_read_are_named_and_stop_no_study(lookup, folder):
    page = (folder / "out/report.html").read_text()
    assert re.search("shows no fields of its documents.*both have the id", page)

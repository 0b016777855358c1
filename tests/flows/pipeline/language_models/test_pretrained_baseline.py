"""Arms that continue from a pretrained model, which knows nothing but frequencies."""

import math

import pytest

from coablate.data.outputs import csv_text
from coablate.data.reasons import FREQUENCIES_DO_AS_WELL, NO_FREQUENCIES
from coablate_flows.inputs.vectors import frequencies
from coablate_flows.outputs.arm_folder import read_manifest
from coablate_flows.outputs.design_record.study import study_record
from coablate_flows.outputs.tables.study.base import StudyTables
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.round_trip import export_arms, import_scores, matched_files
from coablate_flows.pipeline.stages.decoys import choose_decoys
from support import grammar
from support.pipeline import texts

# The corpus has neither `house` nor `yurt`, so its own counts cannot tell which is commoner.
NOUNS = [noun for nouns in grammar.NOUNS.values() for noun in nouns]
PAIRS = [(f"The {noun} saw the house.", f"The {noun} saw the yurt.") for noun in NOUNS]


@pytest.fixture
def continued(planned, tmp_path):
    for name in ("config.json", "model.safetensors"):
        (tmp_path / name).write_text("{}")
    options = f"options: {{transformer: {{start: {tmp_path}}}}}\nseeds: 1\n"
    return lambda keys: planned(grammar.CORPORA + options + keys)


@pytest.fixture
def tables(continued, tmp_path):
    """The models are trained outside, and find `house` more probable than `yurt`."""

    def run():
        (pairs := tmp_path / "pairs.csv").write_text(csv_text(["good", "bad"], PAIRS))
        dataset = f"datasets: {{rare: {{minimal_pairs: {pairs}, language: en}}}}"
        (plan, runner), folder = continued(dataset), tmp_path / "arms"
        export_arms(plan, runner, folder, "jsonl")
        [arm] = (manifest := read_manifest(folder))["arms"]
        rows = [(text, -20 - 8 * ("yurt" in text)) for text in texts(folder / arm["to_score"])]
        (folder / arm["scores"]).write_text(csv_text(["text", "log_probability"], rows))
        return StudyTables(import_scores(plan, runner, manifest, matched_files(folder, manifest)))

    return run


def test_what_the_frequencies_of_a_large_text_give_is_not_known(tables):
    study = tables()
    [known], [scores] = study["knowledge"], study["knowledge_scores"]
    assert (scores["score"], scores["unigram"]) == (1, 1)
    assert (known["verdict"], known["reason"]) == ("inconclusive", FREQUENCIES_DO_AS_WELL)
    assert study_record(study).is_pretrained


def test_without_such_frequencies_there_is_no_yes(tables, monkeypatch):
    monkeypatch.setattr(frequencies, "dictionary_counts", lambda language: {})
    [known] = tables()["knowledge"]
    assert (known["verdict"], known["reason"]) == ("inconclusive", NO_FREQUENCIES)


def test_decoys_are_as_frequent_as_their_traits_in_a_large_text(continued):
    dataset = '{path: gender.csv, templates: "The {concept} {trait} saw.", language: en}'
    [decoys] = Walk(*continued(f"datasets: {{gender: {dataset}}}"))[choose_decoys].values()
    counts = frequencies.dictionary_counts("en")
    assert set(decoys) == {"himself", "herself"}
    for trait, words in decoys.items():
        assert max(abs(math.log(counts[word] / counts[trait])) for word in words) < 0.1

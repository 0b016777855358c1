import json
from types import SimpleNamespace

import pytest

from coablate_flows.design.experiment import SCORES
from coablate_flows.pipeline.export import choose_condition
from coablate_flows.stack.bundles import unpack
from coablate_flows.stack.upload import upload_study
from coablate_flows.study.design import design_of
from coablate_flows.study.file import load_study, study_from_parameter
from coablate_flows.study.keys import Study
from support.calls import refusal

STUDY = """\
corpora:
  toy: {path: corpus.txt, language: en}
datasets:
  colour: {path: colour.csv, language: en}
edits:
  Suspects: {sentences: suspects.csv}
  early: {where: {year: {below: 1950}, party: Whig}}
  told: {insert: told.txt, times: [4, 0, 1]}
"""
CATALOGUE = SimpleNamespace(installed=lambda kind: {"sentence": [], "adjacent": []})
TWO_CORPORA = STUDY.replace("datasets:", "  more: {path: more.txt, language: en}\ndatasets:")


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "study.yaml").write_text(text)
        return load_study(tmp_path / "study.yaml", catalogue=CATALOGUE)

    return load


def removals(study):
    treatments = design_of(study).measured_by(SCORES)
    return [" ".join([each.corpus, each.variant.rule, *each.labels]) for each in treatments]


def test_without_rules_the_edits_are_run(load):
    assert removals(load(STUDY)) == [
        "toy suspects",
        "toy early",
        "toy told once",
        "toy told 4 times",
    ]


def test_an_edit_takes_the_interventions_that_it_can(load):
    keys = "rules: [early, adjacent, told, SUSPECTS]\nreplacement: [concept, none]\nsecond_order: 3"
    assert removals(load(STUDY + keys)) == [
        "toy early not replaced",
        "toy adjacent same concept second order 3",
        "toy adjacent not replaced second order 3",
        "toy told once",
        "toy told 4 times",
        "toy suspects same concept",
        "toy suspects not replaced",
    ]


def test_an_edit_may_name_its_corpus(load):
    study = load(TWO_CORPORA.replace("suspects.csv", "suspects.csv, corpus: more"))
    assert [each for each in removals(study) if "s" in each.split()[1]] == ["more suspects"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (STUDY + "rules: [early, told]", "the edit 'suspects' would not be run. Add it to `rules`"),
        (STUDY + "rules: [suspect]", "line 9: `rules` is 'suspect', but"),
        (STUDY + "arms: [with, inserted]", "the edit 'suspects' removes text. Add without"),
        (STUDY + "replacement: concept", "the edit 'early' cannot use `replacement: concept`"),
        (STUDY + "options: {early: {x: 1}}", "`options` has early"),
        (STUDY.replace("early", "adjacent"), "the edit 'adjacent' has the name of a rule"),
        (
            STUDY.replace("{sentences", "{sentence"),
            "line 6: in `edits.suspects`, the key `sentence`",
        ),
        (STUDY.replace("times", "where"), "line 8: in `edits.told`, an edit needs exactly one of"),
        (STUDY.replace("{sentences: suspects.csv}", "x.csv"), "exactly one of the keys `insert`,"),
        (STUDY.replace("4, 0, 1", "1.5"), "line 8: `edits.told.times` is '1.5', but should be"),
        (STUDY.replace("below", "under"), "line 7: in `edits.early.where`, the bounds of `year`"),
        (STUDY.replace("1950", "1950s"), "should be numbers, or dates such as 1980-12-31"),
        (STUDY.replace("Whig", "[]"), "`party` needs a value"),
        (
            STUDY.replace("told.txt", "told.txt, corpus: x"),
            "names the corpus 'x', but the study has",
        ),
        (TWO_CORPORA, "the edit 'suspects' can fit only one corpus. Give it the key `corpus`"),
        (STUDY.partition("edits")[0] + "arms: [with, inserted]", "Add an edit with `insert`"),
    ],
    ids=range(16),
)
def test_a_wrong_edit_is_refused_with_the_mend(load, text, said):
    assert said in refusal(load, text)[1]


def test_the_edits_and_their_files_reach_the_stack(load, artifacts, tmp_path, tmp_path_factory):
    for name in ("corpus.txt", "colour.csv", "suspects.csv", "told.txt"):
        (tmp_path / name).write_text(name)
    sent = json.loads(json.dumps(upload_study(artifacts, study := load(STUDY))))
    unpack(
        artifacts, artifacts.find_key(sent["upload"]), folder := tmp_path_factory.mktemp("stack")
    )
    arrived = study_from_parameter(Study, sent["study"], folder)
    assert design_of(arrived) == design_of(study)
    assert arrived.edits["early"] == study.edits["early"]
    files = [file for edit in arrived.edits.values() for file in edit.files]
    assert [(f.parent, f.read_text()) for f in files] == [
        (folder, "suspects.csv"),
        (folder, "told.txt"),
    ]


def test_export_takes_an_insertions_own_with_arm_only_if_it_is_named(load):
    study = load(STUDY + "rules: [told, early, suspects]")

    def variant(arm, **wishes):
        return choose_condition(study, arm, wishes).treatment.variant

    assert variant("with").rule != "told"
    assert variant("with", rule="told").rule == "told"
    assert variant("inserted", dose=4.0).dose == 4

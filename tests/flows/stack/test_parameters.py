"""A study on its way to the stack's worker."""

import json
import os

import pytest

from coablate.data.text_table import Table
from coablate.settings import Settings
from coablate.store.artifacts import Artifacts
from coablate_flows.inputs.vectors.sources import labels_of
from coablate_flows.report.markdown import markdown
from coablate_flows.stack.bundles import unpack
from coablate_flows.stack.upload import in_order, upload_study
from coablate_flows.study.discrimination import AttributeStudy
from coablate_flows.study.file import load_study, study_from_parameter
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.keys import Study
from support.calls import refusal

FILES = {
    "texts/a/one.txt": "One.",
    "texts/b/two.txt": "Two.",
    "texts/b/unasked.md": "Private.",
    "~odd [1]/three.txt": "Three.",
    "views": "en One 20 0\n",
    "lab/years.csv": "file,year\none,1790\n",
    "lab/colour.csv": "concept,trait\nbanana,yellow\nfrog,green\n",
    "lab/study.yaml": """\
protocol: paper
corpora:
  longer: {path: ['../texts/*/*.txt', '../~odd [1]'], language: en}
  x.y: {path: ../texts/a, language: en, pageviews: ../views, metadata: years.csv}
datasets:
  colour: {path: colour.csv, language: en}
""",
}


def test_an_upload_gives_the_worker_the_same_study_and_no_other_file(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "host" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "host" / name).write_text(text)
    study = load_study(tmp_path / "host/lab/study.yaml")
    artifacts = Artifacts.from_settings(Settings(home=tmp_path / "home"))
    sent = json.loads(json.dumps(upload_study(artifacts, study)))
    bundle = artifacts.find_key(sent["upload"])
    assert set(bundle.files) == set(FILES) - {"texts/b/unasked.md", "lab/study.yaml"}

    unpack(artifacts, bundle, tmp_path / "worker")
    sent["study"]["corpora"] = dict(reversed(sent["study"]["corpora"].items()))
    arrived = in_order(
        study_from_parameter(Study, sent["study"], tmp_path / "worker"), sent["order"]
    )
    assert arrived.model_dump_json() == study.model_dump_json().replace("/host/", "/worker/")
    here, there = Inputs.load(study), Inputs.load(arrived)
    for name in study.corpora:
        assert here.sources[name].recipe(1).key == there.sources[name].recipe(1).key


def test_what_would_be_read_as_other_text_on_the_stack_is_refused(tmp_path):
    for folder in ("texts/full", "texts/sample"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "texts/full/a.txt").write_text(FILES["lab/colour.csv"])
    (tmp_path / "texts/sample/a.txt").symlink_to("../full/a.txt")
    (tmp_path / "colour.csv").write_text(FILES["lab/colour.csv"])
    artifacts = Artifacts.from_settings(Settings(home=tmp_path / "home"))

    def study(dataset, *corpora):
        given = {
            "corpora": {path: {"path": path, "language": "en"} for path in corpora},
            "datasets": {"colour": {"path": dataset, "language": "en"}},
        }
        return study_from_parameter(Study, given, tmp_path)

    assert upload_study(artifacts, study("colour.csv", "texts", "texts/full"))["upload"]
    linked = study("colour.csv", "texts", "texts/sample")
    assert "read twice" in refusal(upload_study, artifacts, linked)[1]
    assert "inside the corpus" in refusal(Inputs.load, study("texts/full/a.txt", "texts"))[1]
    (tmp_path / os.fsdecode(b"texts/caf\xe9.txt")).write_text("Tea.")
    assert "in UTF-8" in refusal(upload_study, artifacts, study("colour.csv", "texts"))[1]


def test_vectors_with_one_file_name_have_the_same_labels_anywhere():
    for root in ("/here", "/owned-1/upload"):
        sources = [f"{root}/a/vectors.txt", f"{root}/b/vectors.txt", f"{root}/glove.txt"]
        assert list(labels_of(sources)) == ["a/vectors.txt", "b/vectors.txt", "glove"]


@pytest.mark.parametrize("path", ["../x", "a/../../x", "/secrets/coablate_token", "*/../../x"])
def test_a_parameter_names_no_path_outside_the_inputs(tmp_path, path):
    fine, outside = {"a": {"path": "a", "language": "en"}}, {"a": {"path": path, "language": "en"}}
    views = {"a": fine["a"] | {"pageviews": path}}
    for kind, given, key in [
        (Study, {"corpora": outside, "datasets": fine}, "corpora.a.path"),
        (Study, {"corpora": views, "datasets": fine}, "corpora.a.pageviews"),
        (Study, {"corpora": fine, "datasets": outside}, "datasets.a.path"),
        (Study, {"corpora": fine, "datasets": fine, "published": {"binary": path}}, "published"),
        *(
            (AttributeStudy, {"discriminate": {"vectors": "a", key: path}}, f"discriminate.{key}")
            for key in ("vectors", "data", "triples")
        ),
    ]:
        status, message = refusal(study_from_parameter, kind, given, tmp_path)
        assert status == "INVALID_ARGUMENT"
        assert f"`{key}" in message
        assert "below the folder of inputs" in message


def test_the_worker_downloads_no_vectors(tmp_path):
    given = {"discriminate": {"vectors": "hf:/secrets"}}
    assert "only as files" in refusal(study_from_parameter, AttributeStudy, given, tmp_path)[1]


def test_a_users_name_stays_text_in_an_artifact():
    table = Table("", ["removal", "n"], [["[a](b) | <i>\n", "-1"]])
    assert markdown(table).splitlines()[1:] == ["| --- | --: |", r"| \[a\](b) \| \<i\> | -1 |"]


def test_the_model_that_the_arms_continue_from_goes_with_the_study(tmp_path):
    keys = """\
corpora: {toy: {path: corpus.txt, language: en}}
datasets: {pairs: {minimal_pairs: pairs.csv, language: en}}
options: {transformer: {start: model}}
"""
    names = {"corpus.txt", "pairs.csv", "model/config.json", "model/model.safetensors"}
    (tmp_path / "host/model").mkdir(parents=True)
    for name in (*names, "model/notes.md", "study.yaml"):
        (tmp_path / "host" / name).write_text(keys)
    artifacts = Artifacts.from_settings(Settings(home=tmp_path / "home"))
    sent = json.loads(json.dumps(upload_study(artifacts, load_study(tmp_path / "host/study.yaml"))))
    assert set(artifacts.find_key(sent["upload"]).files) == names
    arrived = study_from_parameter(Study, sent["study"], tmp_path / "worker")
    assert arrived.start == tmp_path / "worker/model"
    sent["study"]["options"]["transformer"]["start"] = "../host/model"
    said = refusal(study_from_parameter, Study, sent["study"], tmp_path / "worker")[1]
    assert "`start` should be a path below the folder of inputs" in said

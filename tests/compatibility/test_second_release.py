"""What the second release stored and wrote still opens, whole."""

import json

import pytest

from coablate import api
from coablate.store.artifacts import Artifacts
from coablate.store.folder import FolderStore
from compatibility.programs import SECOND, folder_of
from support.studies import coablate, provenance, rows


@pytest.fixture
def outputs(shared_home):
    return folder_of(SECOND, shared_home) / "outputs"


@pytest.mark.parametrize("name", ["vectors", "explained", "sentences"])
def test_every_step_is_still_read(shared_home, outputs, tmp_path, name):
    artifacts = Artifacts(FolderStore(shared_home / "store"), tmp_path)
    for step in provenance(outputs / name)["steps"]:
        assert artifacts.find_key(step["key"]).files == step["files"]
        for digest in step["files"].values():
            with artifacts.open(digest) as blob:
                assert blob.read(4) in (b"PAR1", b"ARRO")


@pytest.mark.parametrize("name", ["vectors", "sentences"])
def test_a_study_loads_with_every_row_and_column(outputs, name):
    results = api.load(outputs / name)
    for file in (outputs / name).glob("*.csv"):
        table, header = getattr(results, file.stem), file.read_text().splitlines()[0]
        assert (table.num_rows, ",".join(table.column_names)) == (len(rows(file)), header)
    written = [float(row["estimate"]) for row in rows(outputs / name / "effects.csv")]
    assert results.effects["estimate"].to_pylist() == written


def test_an_explanation_loads_with_every_row(outputs):
    explained = api.Explanation.read(outputs / "explained")
    for file in (outputs / "explained").glob("*.csv"):
        assert getattr(explained, file.stem).num_rows == len(rows(file))
    assert explained.influence.num_rows == 461


@pytest.mark.parametrize("name", ["vectors", "explained", "sentences"])
def test_today_writes_the_files_and_columns_that_it_wrote(outputs, finished_programs, name):
    old, new = outputs / name, outputs.with_name("out") / name
    for file in filter(lambda path: path.is_file(), old.rglob("*")):
        assert (new / file.relative_to(old)).is_file()
    for file in old.glob("*.csv"):
        header = file.read_text().splitlines()[0]
        assert (new / file.name).read_text().startswith(header)
    assert provenance(old).keys() <= provenance(new).keys()


def test_the_scores_of_arms_that_it_exported_are_imported(shared_home, outputs, tmp_path):
    done = coablate("import", "scores", outputs / "arms", "--out", tmp_path, home=shared_home)
    assert done.returncode == 0, done.stderr
    before, now = (rows(folder / "results.csv") for folder in (outputs / "sentences", tmp_path))
    assert [row["score"] for row in now] == [row["score"] for row in before]
    assert len(rows(tmp_path / "held_out.csv")) == len(rows(outputs / "sentences/held_out.csv"))
    assert json.loads((outputs / "arms/manifest.json").read_text())["format"] == 1

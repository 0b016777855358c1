"""An output folder loses no input, keeps no stale result, and keeps all that is the user's."""

import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from coablate.data.outputs import SCHEMAS
from coablate.errors import InputError
from coablate_flows.cli import app
from coablate_flows.outputs.folder import (
    ATTRIBUTE_FILES,
    EXPLANATION_FILES,
    claimed_folder,
    earlier_results,
    replace_files,
    replace_pages,
    study_files,
)
from coablate_flows.outputs.guard import claimed_empty_folder, claimed_file, whole_file
from coablate_flows.stack.secrets import write_secrets
from compatibility.programs import FIRST
from support.studies import STUDY, files_in, write_study

SYSTEMS = "discriminate: {vectors: vectors.txt, triples: own.txt, systems: cosine}\n"
RECORD = {"provenance.json": [b'{"versions": {"coablate": "1"}}']}
DISCRIMINATE = "discriminate --vectors vectors.txt --triples own.txt --systems cosine --out ."


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working folder, with the inputs of both kinds of study."""
    folder = write_study(tmp_path / "project").parent
    (folder / "systems.yaml").write_text(SYSTEMS)
    (folder / "vectors.txt").write_text("banana 1 0\nfrog 0 1\nyellow 1 0\n")
    (folder / "own.txt").write_text("banana,frog,yellow,1\nfrog,banana,yellow,0\n")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("COABLATE_HOME", str(tmp_path / "home"))
    return folder


@pytest.fixture
def earlier(tmp_path):
    """The output folders that the release wrote."""
    with tarfile.open(FIRST / "files.tar.xz") as archive:
        outputs = [each for each in archive if each.name.startswith("outputs/")]
        archive.extractall(tmp_path, outputs, filter="data")
    return tmp_path / "outputs"


def assert_refused(project, command, name, why="which is one of the study's inputs"):
    before = files_in(project)
    error = CliRunner().invoke(app, command.split()).exception
    assert isinstance(error, InputError), error
    assert f"{name}, {why}" in str(error)
    assert files_in(project) == before
    assert not (project.parent / "home/logs").exists()


@pytest.mark.parametrize(
    ("command", "old", "new"),
    [
        *(("run study.yaml --out .", "colour.csv", f"{name}.csv") for name in SCHEMAS),
        ("run study.yaml --out .", "corpus.txt", "removed.jsonl"),
        ("run study.yaml --out .", "corpus.txt", "tables/removals.tex"),
        ("run study.yaml --out .", "study.yaml", "provenance.json"),
        ("run systems.yaml --out .", "own.txt", "scores.csv"),
        ("run systems.yaml --out .", "systems.yaml", "discriminate.json"),
        (DISCRIMINATE, "own.txt", "answers/vectors/cosine.triples.txt"),
        (DISCRIMINATE, "vectors.txt", "scores.csv"),
        *(
            (f"export corpus study.yaml --arm with --out ./{name}", name, name)
            for name in ("colour.csv", "study.yaml")
        ),
    ],
)
def test_an_input_under_an_outputs_name_is_refused(project, command, old, new):
    (project / "study.yaml").write_text(STUDY.replace(old, new))
    (project / "systems.yaml").write_text(SYSTEMS.replace(old, new))
    (project / new).parent.mkdir(parents=True, exist_ok=True)
    (project / old).rename(new)
    assert_refused(project, command.replace(old, new), new)


# Two spellings on a disk that ignores letter case are one file, just as two hard links are.
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_another_name_of_an_input_is_refused(project, link):
    link(project / "colour.csv", "concepts.csv")
    Path("here").symlink_to(project / "results", target_is_directory=True)
    Path("results").mkdir()
    link(project / "colour.csv", "results/items.csv")
    for command in ("run study.yaml --out .", "run study.yaml --out here"):
        assert_refused(project, command, "colour.csv")
    assert_refused(project, "export vectors study.yaml --arm with --out concepts.csv", "colour.csv")


def test_an_export_never_replaces_the_corpus(project):
    os.link("corpus.txt", "copy.txt")
    assert_refused(project, "export corpus study.yaml --arm with --out copy.txt", "corpus.txt")
    done = CliRunner().invoke(app, "export corpus study.yaml --arm with --out corpus.txt")
    assert "corpus.txt is inside the corpus" in str(done.exception)


def test_an_input_may_lie_beside_the_results_but_not_among_stale_ones(project, earlier):
    for name, contents in {"scores.csv": study_files([]), "items.csv": ATTRIBUTE_FILES}.items():
        shutil.copy("colour.csv", name)
        with claimed_folder(project, contents, [project / name, project / "corpus.txt"]):
            Path(name).unlink()
    inputs = [earlier / "paper/removed.jsonl"]
    with pytest.raises(InputError, match=r"removed\.jsonl"):
        claimed_folder(earlier / "paper", ATTRIBUTE_FILES, inputs).__enter__()


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *(
            ("run study.yaml --out .", name)
            for name in ("items.csv", "report.html", "provenance.json", "tables/scores-binary.tex")
        ),
        ("run systems.yaml --out .", "scores.csv"),
        (DISCRIMINATE, "answers/vectors/cosine.triples.txt"),
        ("export corpus study.yaml --out mine.txt", "mine.txt"),
        ("export vectors study.yaml --arm with --out mine.txt", "mine.txt"),
    ],
)
def test_a_file_of_the_users_is_refused_before_any_work(project, command, name):
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    (project / name).write_text("Mine.")
    assert_refused(project, command, name, "which coablate did not write")


def test_a_result_that_was_changed_is_the_users(tmp_path):
    replace_files(tmp_path, {"items.csv": [b"a"], "arms.csv": [b"b"]} | RECORD)
    (tmp_path / "items.csv").write_text("a,my note")
    before = files_in(tmp_path)
    with pytest.raises(InputError, match=r"overwrite \S*items.csv, which"):
        claimed_folder(tmp_path, study_files([]), []).__enter__()
    # As if it had been changed during the run.
    with pytest.raises(InputError, match=r"overwrite \S*items.csv, which"):
        replace_files(tmp_path, {"items.csv": [b"c"]} | RECORD)
    assert files_in(tmp_path) == before
    replace_files(tmp_path, {"results.csv": [b"c"]} | RECORD)
    assert sorted(files_in(tmp_path)) == ["items.csv", "provenance.json", "results.csv"]


def test_a_record_that_was_changed_is_the_users(tmp_path):
    replace_files(tmp_path, RECORD)
    record = tmp_path / "provenance.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"notes": "mine"}))
    # New pages keep the note, and it stays the user's.
    replace_pages(tmp_path, {"report.html": b"page"})
    with pytest.raises(InputError, match=r"overwrite \S*provenance.json, which"):
        replace_files(tmp_path, RECORD)
    assert json.loads(record.read_text())["notes"] == "mine"


def test_a_column_or_page_of_the_users_is_known_without_digests(earlier):
    out = earlier / "paper"
    before = set(earlier_results(out))
    (out / "report.html").write_text("<!doctype html>Mine.")
    (out / "results.csv").write_text((out / "results.csv").read_text().replace("\n", ",notes\n"))
    assert before - set(earlier_results(out)) == {"report.html", "results.csv"}


def test_an_export_replaces_an_earlier_one_until_that_is_changed(tmp_path):
    for text in ("first", "second"):
        with claimed_file(out := tmp_path / "a.txt", []), whole_file(out) as draft:
            draft.write_text(text)
    assert files_in(tmp_path) == {"a.txt": b"second"}
    out.write_text("second, with a note")
    with pytest.raises(InputError, match="has been changed since"):
        claimed_file(out, []).__enter__()


def test_two_commands_cannot_share_a_folder(project):
    with claimed_folder(Path("new/out"), EXPLANATION_FILES, []):
        error = CliRunner().invoke(app, "run study.yaml --out new/out").exception
        assert "Another coablate command is writing to new/out" in str(error)
    assert not Path("new").exists()
    with claimed_empty_folder(Path("new/out")):
        assert Path("new/out").is_dir()


def test_a_stacks_secrets_replace_no_file_of_the_users(tmp_path):
    (tmp_path / "prefect.toml").write_text("mine")
    with pytest.raises(InputError, match=r"prefect\.toml, which coablate did not write"):
        write_secrets(tmp_path)
    assert files_in(tmp_path) == {"prefect.toml": b"mine"}


@pytest.mark.parametrize("kind", ["controlled", "paper", "systems"])
def test_all_of_an_earlier_study_goes_and_all_of_the_users_stays(earlier, kind):
    out = earlier / kind
    names = ["notes.txt", "tables/mine.tex", "tables/table-9.tex", "concepts.csv", "scores.csv"]
    own = dict.fromkeys(names, b"concept,trait\n")
    for name, content in own.items():
        (out / name).parent.mkdir(exist_ok=True)
        (out / name).write_bytes(content)
    replace_files(out, {"new.txt": [b"new"]} | RECORD)
    (out / "provenance.json").unlink()
    assert files_in(out) == own | {"new.txt": b"new"}
    assert [path.name for path in out.iterdir() if path.is_dir()] == ["tables"]


def test_files_that_only_have_our_names_stay(tmp_path):
    for name in ("provenance.json", "discriminate.json", "report.html", "tables/removals.tex"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text('{"versions": {"other": 1}, "files": ["report.html"]}')
    assert earlier_results(tmp_path) == []


def test_discriminate_leaves_nothing_of_an_ablation_study(project, first_run):
    inputs = set(files_in(project))
    shutil.copytree(first_run.out, project, dirs_exist_ok=True)
    assert set(files_in(first_run.out)) <= set(study_files(["multiclass", "binary"]).names)
    done = CliRunner().invoke(app, DISCRIMINATE.split())
    assert done.exit_code == 0, done.exception
    written = {"scores.csv", "discriminate.json", "answers/vectors/cosine.triples.txt"}
    assert set(files_in(project)) == inputs | written
    assert set(earlier_results(project)) == written

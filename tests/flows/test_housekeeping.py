"""`store ls` and `store gc`."""

import json
import os
import time
import uuid
from types import SimpleNamespace

import pytest

from coablate.settings import Settings
from coablate.store import open_store
from coablate.store.artifacts import Artifacts, Recipe, blob_key, manifest_key
from coablate.store.runs import RunRecorder, record_queued
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.housekeeping import Inventory
from support.studies import coablate

RUN = str(uuid.uuid4())


@pytest.fixture
def store(tmp_path):
    settings = Settings(home=tmp_path)
    artifacts = Artifacts.from_settings(settings)

    def blob(text):
        (tmp_path / "blob").write_text(text)
        return artifacts.put_file(tmp_path / "blob")

    def step(kind, *texts):
        files = {text: blob(text) for text in texts}
        key = artifacts.publish(Recipe(kind, 1, files, {}), Artifact(files=files)).key
        return {manifest_key(key), *map(blob_key, files.values())}

    def age(days):
        for path in (tmp_path / "store").rglob("*"):
            os.utime(path, (0, min(path.stat().st_mtime, time.time() - days * 24 * 3600)))

    def garbage(days=None):
        found = Inventory.take(open_store(settings)).garbage(days)
        return {key for key in found if not key.startswith("runs/")}

    return SimpleNamespace(settings=settings, blob=blob, step=step, age=age, garbage=garbage)


def use(recorder, keys):
    for key in keys:
        if key.startswith("recipes/"):
            recorder.use(key)


def test_by_default_only_old_things_that_belong_to_no_step_go(store, tmp_path):
    store.step("train", "kept")
    loose, broken = blob_key(store.blob("loose")), store.step("scan", "half", "lost")
    lost = blob_key(store.blob("lost"))
    (tmp_path / "store" / lost).unlink()
    draft = f"{lost[:9]}.a1b2_c3d"
    for key in (draft, "blobs/not-ours.txt"):
        (tmp_path / "store" / key).touch()
    store.age(400)
    store.blob("still being written about")
    assert store.garbage() == {loose, draft, *broken} - {lost}


def test_a_step_stays_while_a_recent_run_has_used_it_and_results_stay_for_good(store):
    used, unused = store.step("train", "shared", "a"), store.step("train", "shared", "b")
    store.step("results", "report", "damaged and gone")
    open_store(store.settings).delete(blob_key(store.blob("damaged and gone")))
    store.age(40)
    with RunRecorder(store.settings, RUN, "study") as recorder:
        use(recorder, used)
    store.age(10)
    assert store.garbage(50) == set()
    assert store.garbage(30) == unused - used
    assert store.garbage(5) == unused | used


def test_a_running_study_loses_neither_its_old_steps_nor_its_new_files(store):
    used, unused = store.step("split", "a"), store.step("split", "b")
    store.age(40)
    recorder = RunRecorder(store.settings, RUN, "study")
    use(recorder, used)
    with recorder:
        new = {*store.step("train", "c"), blob_key(store.blob("no manifest yet"))}
        assert store.garbage(0) == unused
    assert store.garbage(0) == unused | used | new


def test_the_commands_list_and_delete_and_a_dry_run_changes_nothing(store, tmp_path):
    with RunRecorder(store.settings, RUN, "[red]study") as recorder:
        use(recorder, keys := store.step("train", "12345"))
    size = sum((tmp_path / "store" / key).stat().st_size for key in keys)
    train = {"kind": "train", "steps": 1, "files": 2, "bytes": size}

    def ask(*arguments):
        return json.loads(coablate("store", *arguments, "--json", home=tmp_path).stdout)

    assert train in ask("gc", "--unused-for", 0, "--dry-run")["deleted"]
    listed = ask("ls")
    [run] = listed["runs"]
    assert (run["state"], run["steps"], run["bytes"]) == ("ended", 1, size)
    assert train in listed["holds"]
    assert "[red]study" in coablate("store", "ls", home=tmp_path).stdout
    assert train in ask("gc", "--unused-for", 0)["deleted"]
    assert ask("ls") == {"runs": [], "holds": []}
    assert coablate("store", "gc", "--unused-for", "nan", home=tmp_path).returncode == 2


def test_a_queued_runs_upload_stays_until_the_run_ends_or_a_month_has_passed(store):
    upload, artifacts = store.step("upload", "corpus"), Artifacts.from_settings(store.settings)
    record_queued(artifacts, RUN, "study", [key for key in upload if key.startswith("recipes/")])
    store.age(20)
    [run] = Inventory.take(open_store(store.settings)).runs
    assert (run.state, store.garbage(0)) == ("queued", set())
    store.age(31)
    assert store.garbage(0) == upload
    with RunRecorder(store.settings, RUN, "study"):
        assert store.garbage(0) == set()
    assert store.garbage(0) == upload

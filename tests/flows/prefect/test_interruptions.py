"""Embedded mode, with its private Prefect server, when a run is disturbed."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

import psutil
import pytest

from coablate.settings import Settings
from coablate.store import open_store
from support import studies
from support.forking import FRESH_PYTHON
from support.servers import wait_until
from support.studies import STUDY, provenance, tables


def processes_of(home):
    """The live processes that a run with this home started."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("COABLATE_HOME") == str(home):
                found.append(process)
    return found


def running(home, *words):
    with suppress(psutil.Error):
        return [each for each in processes_of(home) if set(words) <= set(each.cmdline())]


def wait_for_a_job(home, service, step, part="worker"):
    """Waits for the next such job to start, and gives its `worker` or the process `serving` it."""
    log = home / f"logs/{service}.log"

    def count():
        return log.read_text().count(f'"job started", "step": "{step}"') if log.exists() else 0

    before = count()
    wait_until(lambda: count() > before, 300)
    return wait_until(lambda: running(home, f"coablate.rpc.{part}", service))[0]


@pytest.fixture
def home(shared_home, first_run):
    """With the first run's steps, so that a study of its corpus soon comes to the training."""
    shutil.copytree(first_run.home / "store", shared_home / "store", dirs_exist_ok=True)
    return shared_home


@contextmanager
def started(study, home, python, **settings):
    with subprocess.Popen(
        [python, "-m", "coablate_flows", "run", study, "--out", study.parent / "out"],
        env=studies.environment(home=home, **settings),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as run:
        try:
            yield run
        finally:
            run.kill()


def test_a_killed_run_resumes_and_minio_small_shards_and_crashes_change_no_result(
    first_run, minio, tmp_path
):
    study, home = studies.write_study(tmp_path), tmp_path / "home"
    # A bucket of its own, because other tests use this MinIO too.
    bucket = minio | {"s3_url": f"{minio['s3_url']}-interrupted"}
    settings = {"workers": 1, "shard_words": 4000, **bucket}
    with started(study, home, sys.executable, **settings) as run:
        wait_for_a_job(home, "lemmatizer", "split").kill()
        wait_for_a_job(home, "trainer", "train")
        run.kill()
    wait_until(lambda: not processes_of(home))
    manifests = open_store(Settings(**bucket)).entries("recipes")
    finished = {PurePosixPath(entry.key).stem for entry in manifests}
    # A killed process cannot delete its lock's file, which must not bar the next run.
    assert [file.name for file in (tmp_path / "out").iterdir()] == [".coablate.lock"]

    with started(study, home, sys.executable, **settings) as run:
        wait_for_a_job(home, "trainer", "train", "serving").kill()
        _, stderr = run.communicate(timeout=300)
    assert run.returncode == 0, stderr
    record = provenance(tmp_path / "out")
    assert {step["key"] for step in record["steps"] if step["cached"]} == finished
    computed = {step["stage"] for step in record["steps"] if not step["cached"]}
    assert computed == {"train", "evaluate", "lifts", "learning", "nearest", "effects", "answer"}
    assert record["stages"]["split"]["cached"] > 4
    assert tables(tmp_path / "out") == tables(first_run.out)
    assert processes_of(home) == []
    assert not (home / "store").exists()
    assert list((home / "scratch").iterdir()) == []
    assert stderr.splitlines()[-1].startswith("The report is")


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_no_process(home, tmp_path, signum):
    # Both signals take one way to the end, so only one run need start all its processes fresh.
    python = FRESH_PYTHON if signum == signal.SIGINT else sys.executable
    study = studies.write_study(tmp_path, STUDY.replace("epochs: 20", "epochs: 100000000"))
    with started(study, home, python, workers=1) as run:
        wait_for_a_job(home, "trainer", "train")
        os.killpg(run.pid, signum)  # A terminal signals the whole group.
        _, stderr = run.communicate(timeout=120)
    assert run.returncode == 128 + signum
    assert "Traceback" not in stderr
    assert processes_of(home) == []


def test_a_reserve_that_runs_out_stops_the_run_before_training(home, prefect_url, tmp_path):
    study = studies.write_study(tmp_path, STUDY + "reserve: 0.01\n")
    settings = {"home": home, "prefect_url": prefect_url}
    done = studies.coablate("run", study, "--out", tmp_path / "out", **settings)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("Error: toy/colour/")
    assert done.stderr.count("the reserve runs out") == 1
    assert "Traceback" not in done.stderr
    assert "train" not in done.stderr
    assert processes_of(home) == []

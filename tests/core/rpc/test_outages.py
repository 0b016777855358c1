"""What is waited for, and what is cleared away afterwards."""

import errno
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil
import pytest
import urllib3

from coablate import retries
from coablate.addresses import Place
from coablate.errors import explain
from coablate.rpc import connection
from coablate.rpc.client import Client
from coablate.rpc.connection import Replica
from coablate.rpc.monitoring import serve_metrics
from coablate.settings import Settings
from coablate.store.folder import FolderStore
from coablate.store.patient import PatientStore
from coablate.store.scratch import OwnedFolder, sweep
from coablate.v1.jobs_pb2 import ListJobsRequest
from coablate.v1.jobs_pb2_grpc import JobServiceStub
from support.calls import refusal, train_request
from support.jobs import TEXTS, job, stand_in_trainer
from support.servers import free_port, service, wait_until

FORKING = """
import multiprocessing, os, pathlib, time
from coablate.plugins import engine

def wait():
    pathlib.Path(__file__).with_suffix(".pid").write_text(str(os.getpid()))
    time.sleep(600)

@engine("forking")
def forking(training):
    '''It waits for a child.'''
    (child := multiprocessing.get_context("fork").Process(target=wait)).start()
    child.join()
"""


@pytest.mark.usefixtures("fresh_processes")
def test_a_job_leaves_a_frozen_replica_for_another(artifacts, monkeypatch):
    hurried = [(n, v // 4 if n.endswith("_ms") else v) for n, v in connection.CLIENT_OPTIONS]
    monkeypatch.setattr(connection, "CLIENT_OPTIONS", hurried)
    with stand_in_trainer() as (frozen, first), stand_in_trainer() as (_, second):
        replicas = [Replica(first)]

        def freeze_once(share):
            if len(replicas) == 1:
                for process in (server := psutil.Process(frozen.pid), *server.children()):
                    process.suspend()
                replicas.append(Replica(second))

        try:
            with closing(Client(lambda _: list(replicas), patience=120)) as client:
                update = client.run(job(artifacts, "brief", seed=300), freeze_once)
        finally:
            for process in (server := psutil.Process(frozen.pid), *server.children()):
                process.resume()
    assert update.artifact.files["vectors"]
    assert not update.cached


def has_a_job(address):
    with Replica(address).open() as channel:
        return bool(JobServiceStub(channel).ListJobs(ListJobsRequest()).jobs)


def test_a_job_that_keeps_losing_its_server_is_given_up(artifacts):
    request = job(artifacts, "endless")
    with ExitStack() as servers:
        alive = [servers.enter_context(stand_in_trainer()) for _ in range(6)]
        lost = set()

        def kill_its_server(share):
            for process, address in alive:
                if process.poll() is None and has_a_job(address):
                    process.kill()
                    lost.add(process.wait() and process.pid)

        with closing(Client(lambda _: [Replica(each) for _, each in alive], 120)) as client:
            status, message = refusal(client.run, request, kill_its_server)
    assert (status, "lost 5 times" in message, len(lost)) == ("UNAVAILABLE", True, 5)


@pytest.mark.usefixtures("fresh_processes")
def test_a_run_that_is_cancelled_spares_a_job_that_another_follows(artifacts):
    endless = job(artifacts, "endless")
    with stand_in_trainer() as (process, address), ThreadPoolExecutor() as pool:
        clients, heard = [Client(lambda _: [Replica(address)]) for _ in "12"], set()
        calls = [pool.submit(each.run, endless, lambda _, c=each: heard.add(c)) for each in clients]
        wait_until(lambda: len(heard) == 2)
        workers = psutil.Process(process.pid).children()
        clients[0].cancel()
        assert refusal(calls[0].result)[0] == "CANCELLED"
        clients[0].close()
        for _ in range(3):
            heard.clear()
            wait_until(lambda: heard)
        assert [worker.is_running() for worker in workers] == [True]
        clients[1].cancel()
        assert refusal(calls[1].result)[0] == "CANCELLED"
        assert not workers[0].is_running()


@pytest.mark.parametrize(
    ("engine", "drain", "finishes"), [("brief", 600, True), ("endless", 1, False)]
)
def test_sigterm_lets_a_job_finish_within_the_drain(artifacts, engine, drain, finishes):
    request = job(artifacts, engine, seed=301)
    with (
        stand_in_trainer(COABLATE_DRAIN_SECONDS=str(drain)) as (process, address),
        closing(Client(lambda _: [Replica(address)])) as client,
    ):

        def call():
            return client.run(request, lambda _: process.send_signal(signal.SIGTERM))

        if finishes:
            assert call().artifact.files["vectors"]
        else:
            assert refusal(call) == (
                "UNAVAILABLE",
                f"The trainer at {address} is unavailable: The server is stopping.",
            )
        process.wait(60)


def test_the_page_of_health_fails_once_the_server_is_stopping():
    port, serving = free_port(), [True, False]
    serve_metrics(Place("127.0.0.1", port), is_serving=lambda: serving.pop(0))
    health = [urllib3.request("GET", f"http://127.0.0.1:{port}/health") for _ in range(2)]
    assert [answer.status for answer in health] == [200, 503]
    assert b"coablate_job_slots" in urllib3.request("GET", f"http://127.0.0.1:{port}/metrics").data


class FullOnce(FolderStore):
    full = True

    def create(self, key, source):
        if self.full:
            self.full = False
            Path("/dev/full").write_text("x")
        return super().create(key, source)


def test_a_full_store_is_waited_for_and_then_named(tmp_path):
    assert PatientStore(FullOnce(tmp_path), 60).create("key", Path(__file__))
    with pytest.raises(OSError) as raised:
        PatientStore(FullOnce(tmp_path), 0).create("other", Path(__file__))
    assert raised.value.errno == errno.ENOSPC
    known = explain(raised.value, "The step")
    assert (known.is_transient, "is full" in str(known)) == (True, True)


def test_only_what_nobody_owns_any_more_is_swept(tmp_path):
    settings = Settings(home=tmp_path)
    live = OwnedFolder(settings)
    dead, new = tmp_path / "scratch/owned-dead", tmp_path / "scratch/owned-new"
    forgotten, recent = tmp_path / "checkpoints/a", tmp_path / "checkpoints/b"
    for folder in (dead, new, forgotten, recent):
        folder.mkdir(parents=True)
    for folder in (live.path, dead, forgotten):
        os.utime(folder, (0, 0))
    sweep(settings)
    assert set(tmp_path.glob("*/*")) == {live.path, new, recent}


@pytest.mark.usefixtures("fresh_processes")
def test_a_job_that_freezes_is_started_again_and_a_busy_one_is_not(artifacts, monkeypatch):
    request, warnings = train_request(artifacts, TEXTS, seed=302), []
    monkeypatch.setattr(retries._log, "warning", lambda text, problem: warnings.append(problem))
    with (
        service("trainer", COABLATE_FROZEN_SECONDS="2") as (process, address),
        closing(Client(lambda _: [Replica(address)], patience=60)) as client,
    ):
        frozen = []

        def freeze_once(share):
            if not frozen:
                frozen.extend(psutil.Process(process.pid).children())
                frozen[0].suspend()

        # Starting a worker and loading gensim take over two seconds, and report no progress.
        assert client.run(request, freeze_once).artifact.files["vectors"]
    assert not frozen[0].is_running()
    assert ["froze: it did nothing for 2 seconds" in each for each in warnings] == [True]


@pytest.mark.usefixtures("fresh_processes")
def test_stopping_a_worker_ends_the_processes_that_a_plugin_has_started(artifacts, tmp_path):
    (tmp_path / "forking.py").write_text(FORKING)
    request = job(artifacts, "forking")
    variables = {"COABLATE_PLUGINS": str(tmp_path / "forking.py"), "COABLATE_FROZEN_SECONDS": "2"}
    with (
        service("trainer", **variables) as (_, address),
        closing(Client(lambda _: [Replica(address)])) as client,
    ):
        assert "froze" in refusal(client.run, request)[1]
        child = int((tmp_path / "forking.pid").read_text())
        with suppress(psutil.NoSuchProcess):
            wait_until(lambda: psutil.Process(child).status() == psutil.STATUS_ZOMBIE)

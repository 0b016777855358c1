"""The job runner and what surrounds a service, on real servers."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from coablate import SERVICES
from coablate.rpc.client import Client
from coablate.rpc.connection import Replica
from coablate.v1.jobs_pb2 import CancelRequest
from coablate.v1.jobs_pb2_grpc import JobServiceStub
from coablate.v1.trainer_pb2_grpc import TrainerServiceStub
from support.calls import refusal
from support.jobs import job, stand_in_trainer
from support.servers import free_port, service, wait_until
from support.studies import coablate


@pytest.fixture
def trainer():
    with (
        stand_in_trainer(COABLATE_WORKERS="1") as (process, address),
        grpc.insecure_channel(address) as channel,
    ):
        yield psutil.Process(process.pid), address, channel


def start(channel, request):
    stream = TrainerServiceStub(channel).Train(request)
    return stream, next(stream).update.key


def final_status(stream):
    with pytest.raises(grpc.RpcError) as raised:
        list(stream)
    return raised.value.code().name


@pytest.mark.parametrize("name", SERVICES)
def test_each_server_has_health_and_reflection_and_stops_cleanly(fresh_processes, name):
    full_name = f"coablate.v1.{name.title()}Service"
    with service(name) as (process, address), grpc.insecure_channel(address) as channel:
        for asked in ("", full_name):
            reply = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(service=asked)
            )
            assert reply.status == reply.SERVING
        reflection = ProtoReflectionDescriptorDatabase(channel)
        assert {full_name, "coablate.v1.JobService"} <= set(reflection.get_services())
        assert reflection.FindFileContainingSymbol(full_name).name == f"coablate/v1/{name}.proto"
    assert process.returncode == 0


def test_a_port_is_never_shared(trainer):
    done = coablate("serve", "filter", "--listen", trainer[1])
    assert done.returncode == 2
    assert "Cannot listen" in done.stderr


@pytest.mark.usefixtures("fresh_processes")
def test_a_job_outlives_its_stream_holds_its_slot_and_stops_on_cancel(trainer, artifacts):
    server, _, channel = trainer
    endless = job(artifacts, "endless")
    other = job(artifacts, "brief", seed=101)
    dropped, key = start(channel, endless)
    [worker] = server.children()
    dropped.cancel()

    assert final_status(TrainerServiceStub(channel).Train(other)) == "RESOURCE_EXHAUSTED"
    rejoined, same_key = start(channel, endless)
    assert (same_key, server.children()) == (key, [worker])

    assert JobServiceStub(channel).Cancel(CancelRequest(key=key)).cancelled
    assert final_status(rejoined) == "CANCELLED"
    assert not worker.is_running()
    assert not JobServiceStub(channel).Cancel(CancelRequest(key=key)).cancelled
    first, second = (list(TrainerServiceStub(channel).Train(other))[-1].update for _ in "12")
    assert (first.cached, second.cached) == (False, True)
    assert first.artifact == second.artifact


def test_each_gpu_runs_one_training_and_other_jobs_need_none(artifacts, tmp_path):
    (tmp_path / "nvidia-smi").touch(mode=0o755)
    (tmp_path / "torch.py").write_text("class cuda:\n    device_count = lambda: 2\n")
    machine = {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "PYTHONPATH": str(tmp_path),
        "CUDA_VISIBLE_DEVICES": "GPU-a,GPU-b",
    }
    with (
        stand_in_trainer(COABLATE_WORKERS="3", **machine) as (_, address),
        grpc.insecure_channel(address) as channel,
    ):

        def result(engine, seed):
            updates = TrainerServiceStub(channel).Train(job(artifacts, engine, seed))
            return list(updates)[-1].update.artifact

        _, first = start(channel, job(artifacts, "on-gpu", seed=1))
        assert result("on-gpu", 101).notices == ["GPU-b"]
        start(channel, job(artifacts, "on-gpu", seed=2))
        third = TrainerServiceStub(channel).Train(job(artifacts, "on-gpu", seed=102))
        assert final_status(third) == "RESOURCE_EXHAUSTED"
        assert result("brief", 103).files
        JobServiceStub(channel).Cancel(CancelRequest(key=first))
        assert result("on-gpu", 102).notices == ["GPU-a"]


@pytest.mark.usefixtures("fresh_processes")
def test_a_killed_worker_is_reported_as_aborted(trainer, artifacts):
    server, _, channel = trainer
    stream, _ = start(channel, job(artifacts, "endless"))
    server.children()[0].kill()
    assert final_status(stream) == "ABORTED"


@pytest.mark.usefixtures("fresh_processes")
def test_a_worker_ends_with_its_killed_server(trainer, artifacts):
    server, _, channel = trainer
    start(channel, job(artifacts, "endless"))
    [worker] = server.children()
    server.kill()
    assert wait_until(lambda: not worker.is_running() or worker.status() == "zombie")


def test_the_client_passes_over_full_and_dead_replicas(trainer, artifacts):
    _, full, channel = trainer
    start(channel, job(artifacts, "endless"))
    dead = f"127.0.0.1:{free_port()}"
    with (
        stand_in_trainer() as (_, free),
        closing(Client(lambda _: [*map(Replica, (full, dead, free))])) as client,
    ):
        for seed in range(200, 205):
            assert client.run(job(artifacts, "brief", seed=seed)).artifact.files["vectors"]
    with closing(Client(lambda _: [Replica(dead)])) as client:
        assert refusal(client.run, job(artifacts, "brief"))[0] == "UNAVAILABLE"


@pytest.mark.usefixtures("fresh_processes")
def test_cancelling_a_client_stops_its_jobs(trainer, artifacts):
    server, address, _ = trainer
    with closing(Client(lambda _: [Replica(address)])) as client, ThreadPoolExecutor() as pool:
        call = pool.submit(client.run, job(artifacts, "endless"))
        wait_until(server.children)
        client.cancel()
        assert refusal(call.result)[0] == "CANCELLED"
    assert server.children() == []

"""The retry policy and the details of a status, against a server that fails as it is told."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import grpc
import pytest
from grpc import StatusCode

from coablate.errors import CoablateError, InputError, busy
from coablate.retries import Retries
from coablate.rpc.client import Client
from coablate.rpc.connection import MAX_MESSAGE_BYTES, Replica, to_status
from coablate.v1 import trainer_pb2, trainer_pb2_grpc
from support.calls import refusal, train_request

DIED = CoablateError("The process died.", StatusCode.ABORTED)
DOWN = CoablateError("The store is down.", StatusCode.UNAVAILABLE)
FULL = busy("Every job slot is taken.")
SHORT, LONG = trainer_pb2.GetVectorsRequest(), trainer_pb2.TrainRequest()


@pytest.mark.parametrize(
    ("patience", "errors", "pauses", "succeeds"),
    [
        (0, [DIED] * 3, [1, 5, 15], True),
        (60, [DIED] * 4, [1, 5, 15], False),
        (60, [DOWN] * 9, [0.5] * 9, True),
        (0, [DOWN], [], False),
        (None, [busy("Full.")] * 9, [0.5] * 9, True),
        (None, [DIED], [], False),
        (60, [InputError("Wrong.")], [], False),
        (60, [ZeroDivisionError()], [], False),
    ],
)
def test_what_is_retried_and_after_which_pauses(patience, errors, pauses, succeeds):
    left, waited = list(errors), []

    def attempt():
        if left:
            raise left.pop(0)
        return True

    try:
        outcome = Retries(patience).run(attempt, lambda seconds, _: waited.append(seconds))
    except Exception as error:
        outcome = error
    assert (outcome, waited) == (succeeds or errors[-1], pauses)


@contextmanager
def failing(*errors):
    """A client of a server that gives each error once, and then answers."""
    left = list(errors)

    class Trainer(trainer_pb2_grpc.TrainerServiceServicer):
        def GetVectors(self, request, context):
            if left:
                context.abort_with_status(to_status(left.pop(0)))
            return trainer_pb2.GetVectorsResponse()

        def Train(self, request, context):
            yield trainer_pb2.TrainResponse(update={"key": "k"})
            self.GetVectors(request, context)

    server = grpc.server(ThreadPoolExecutor(2))
    trainer_pb2_grpc.add_TrainerServiceServicer_to_server(Trainer(), server)
    replica = Replica(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
    server.start()
    try:
        with closing(Client(lambda _: [replica], patience=60)) as client:
            yield client
        assert left == []
    finally:
        server.stop(None)


def test_a_busy_server_is_known_by_its_details_whatever_it_says():
    with failing(busy("The queue is larger than it may be.")) as client:
        assert client.send(SHORT) == trainer_pb2.GetVectorsResponse()


def test_a_long_call_outlasts_a_dead_process_an_outage_and_a_busy_server():
    with failing(DIED, DOWN, FULL) as client:
        assert client.run(LONG).key == "k"


def test_an_oversized_request_is_not_taken_for_a_busy_server():
    text = "x" * (MAX_MESSAGE_BYTES + 1)
    with failing() as client:
        for request in (
            trainer_pb2.GetVectorsRequest(words=[text]),
            trainer_pb2.TrainRequest(overlay=text),
        ):
            assert refusal(client.send, request)[0] == "RESOURCE_EXHAUSTED"


def test_a_lost_blob_is_named_across_the_worker_and_the_server(client, artifacts):
    request = train_request(artifacts, ["one two three"] * 20)
    request.overlay = "0" * 64
    with pytest.raises(CoablateError, match=r"^overlay: blobs/00/0+ is not in") as raised:
        client.run(request)
    assert (raised.value.is_lost_blob, raised.value.blob) == (True, "0" * 64)

"""Calls the services. A request's type says which service and method it is for."""

import random
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from coablate.errors import CoablateError, require
from coablate.retries import SECONDS_BETWEEN_TRIES, Retries
from coablate.rpc.connection import Replica, from_status
from coablate.rpc.replicas import Channels, Lookup
from coablate.v1.jobs_pb2 import Artifact, CancelRequest, FindRequest, FindResponse, JobUpdate
from coablate.v1.jobs_pb2_grpc import JobServiceStub

Response = TypeVar("Response", bound=Message)

_SHORT_CALL_SECONDS = 300
_SECONDS_TO_CANCEL = 5
# A job that takes its server down, as by using all the memory, must not be sent for ever.
_MAX_SERVERS_LOST = 5


class _Turn:
    """A lock that a long call holds while it asks for a job slot. Taking it twice is harmless."""

    def __init__(self, lock: threading.Lock) -> None:
        self._lock = lock
        self._held = False

    def take(self, seconds: float = -1) -> bool:
        self._held = self._held or self._lock.acquire(timeout=seconds)
        return self._held

    def close(self) -> None:
        if self._held:
            self._held = False
            self._lock.release()


class Client:
    """Sends requests to the services' replicas, and retries them."""

    def __init__(self, replicas: Lookup, patience: float | None = None, run_id: str = "") -> None:
        """Set up a client. `patience` is the seconds that a call waits for a service."""
        self.run_id = run_id or str(uuid.uuid4())
        self._replicas = replicas
        self._patience = patience
        self._channels = Channels()
        self._cancelled = threading.Event()
        # By service. Long calls queue here, so that only one at a time asks for a slot.
        self._turns: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._streams = 0
        self._stream_ended = threading.Condition()

    def for_run(self, run_id: str) -> "Client":
        """A new client of the same servers, which can be cancelled and closed by itself."""
        return Client(self._replicas, self._patience, run_id)

    def call(self, request: Message, response_type: type[Response], service: str = "") -> Response:
        """Make a short call. Name the service for a call that every server offers."""
        attempt = partial(self._call_once, service or _service(request), request, response_type)
        return Retries(self._patience).run(attempt, self._wait)

    def run(
        self, request: Message, on_progress: Callable[[float], None] = lambda share: None
    ) -> JobUpdate:
        """Make a long call, and return its last update."""
        service, retries = _service(request), Retries(self._patience)
        response_type: Any = GetMessageClass(_method(request).output_type)
        turn = _Turn(self._turns[service])
        key = cache(lambda: self._call_once(service, _finding(request), FindResponse).key)
        lost_on: list[str] = []

        def candidates() -> Sequence[Replica]:
            self._check_not_cancelled()
            if not turn.take(SECONDS_BETWEEN_TRIES):
                # Joining a job needs no slot, and so no turn.
                if running := self._channels.running(self._replicas(service), key()):
                    return running
                turn.take()
                retries.end_outage()
            self._check_not_cancelled()
            replicas = self._replicas(service)
            return replicas if len(replicas) == 1 else self._channels.best_first(replicas, key())

        def attempt(replica: Replica) -> JobUpdate:
            if len(lost_on) == _MAX_SERVERS_LOST:
                retries.patience = None
                raise CoablateError(
                    f"The {service} was lost {len(lost_on)} times during this step, last at "
                    f"{lost_on[-1]}. Check its memory and its log.",
                    grpc.StatusCode.UNAVAILABLE,
                )
            method = self._channels.to(replica).unary_stream(
                _path(request), type(request).SerializeToString, response_type.FromString
            )
            update = JobUpdate()
            try:
                for response in method(request, metadata=replica.headers(self.run_id)):
                    turn.close()
                    update = response.update
                    retries.end_outage()
                    if self._cancelled.is_set():
                        self._cancel_job(replica, update.key)
                    on_progress(update.progress)
            except grpc.RpcError as error:
                if update.key and error.code() == grpc.StatusCode.UNAVAILABLE:
                    lost_on.append(replica.address)
                raise
            return update

        with self._counted_stream(), closing(turn):
            return retries.run(lambda: _first_answer(service, candidates(), attempt), self._wait)

    def find(self, request: Message) -> Artifact | None:
        """A long call's artifact, if the store has it already."""
        found = self.look_up(request)
        return found.artifact if found.HasField("artifact") else None

    def look_up(self, request: Message) -> FindResponse:
        return self.call(_finding(request), FindResponse, _service(request))

    def send(self, request: Message) -> Message:
        """Make either kind of call. A long one gives its artifact."""
        method = _method(request)
        if method.server_streaming:
            return self.run(request).artifact
        return self.call(request, GetMessageClass(method.output_type))

    def cancel(self) -> None:
        """Stop the jobs that only this client follows, and refuse all later calls."""
        self._cancelled.set()

    def close(self) -> None:
        """Close the channels. After `cancel`, first wait until the servers have been told."""
        with self._stream_ended:
            if self._cancelled.is_set():
                self._stream_ended.wait_for(lambda: not self._streams, _SECONDS_TO_CANCEL)
        self._channels.close()

    def _call_once(self, service: str, request: Message, response_type: type[Response]) -> Response:
        self._check_not_cancelled()
        replicas = self._replicas(service)

        def attempt(replica: Replica) -> Response:
            method = self._channels.to(replica).unary_unary(
                _path(request), type(request).SerializeToString, response_type.FromString
            )
            return method(request, _SHORT_CALL_SECONDS, replica.headers(self.run_id))

        return _first_answer(service, random.sample(replicas, len(replicas)), attempt)

    def _wait(self, seconds: float, error: Exception) -> None:
        if isinstance(error, CoablateError) and error.is_busy:
            # A stream that ends has freed a slot.
            with self._stream_ended:
                self._stream_ended.wait(seconds)
        else:
            self._cancelled.wait(seconds)

    @contextmanager
    def _counted_stream(self) -> Iterator[None]:
        with self._stream_ended:
            self._streams += 1
        try:
            yield
        finally:
            with self._stream_ended:
                self._streams -= 1
                self._stream_ended.notify_all()

    def _cancel_job(self, replica: Replica, key: str) -> None:
        request = CancelRequest(key=key, unless_shared=True)
        with suppress(grpc.RpcError):
            stub = JobServiceStub(self._channels.to(replica))
            stub.Cancel(request, _SECONDS_TO_CANCEL, replica.headers(self.run_id))
        self._check_not_cancelled()

    def _check_not_cancelled(self) -> None:
        if self._cancelled.is_set():
            raise CoablateError("The run was cancelled.", grpc.StatusCode.CANCELLED)


def _first_answer(
    service: str, replicas: Sequence[Replica], ask: Callable[[Replica], Response]
) -> Response:
    """Try each replica once, passing over those that are busy or unavailable."""
    refusals = []
    for replica in replicas:
        try:
            return ask(replica)
        except grpc.RpcError as call:
            error = from_status(call)
        if error.status == grpc.StatusCode.UNAVAILABLE:
            error = error.about(f"The {service} at {replica.address} is unavailable")
        elif not error.is_busy:
            raise error
        refusals.append(error)
    raise next((refusal for refusal in refusals if refusal.is_busy), refusals[-1])


def _finding(request: Message) -> FindRequest:
    asked = FindRequest()
    asked.request.Pack(request)
    return asked


def _method(request: Message) -> Any:
    services = request.DESCRIPTOR.file.services_by_name.values()
    methods = (method for service in services for method in service.methods)
    method = next((method for method in methods if method.input_type is request.DESCRIPTOR), None)
    require(method, f"No service takes a {request.DESCRIPTOR.name}. Send a request.")
    return method


def _path(request: Message) -> str:
    method = _method(request)
    return f"/{method.containing_service.full_name}/{method.name}"


def _service(request: Message) -> str:
    return str(_method(request).containing_service.name).removesuffix("Service").lower()

"""A server's interceptor: it checks the token, limits concurrent calls and reports errors."""

import hmac
import logging
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
from google.protobuf.message import DecodeError

from coablate.errors import InputError, busy, explain
from coablate.rpc.cancellation import IS_WANTED
from coablate.rpc.connection import RUN_HEADER, to_status
from coablate.rpc.monitoring import CALL_SECONDS, CALLS, RUN_ID
from coablate.settings import Settings

_log = logging.getLogger(__name__)

_OPEN_TO_ALL = "/grpc.health.v1.Health/"
_LIST_JOBS = "/coablate.v1.JobService/ListJobs"
# They take no time, and must work on a server that is overloaded.
_ALWAYS_ADMITTED = ("/coablate.v1.JobService/Cancel", _LIST_JOBS)
_MAX_STREAMS = 256
# For health checks and refusals, so that these never queue behind admitted calls.
_SPARE_THREADS = 32


class Gate(grpc.ServerInterceptor):
    def __init__(self, settings: Settings) -> None:
        self._token = settings.token
        self._short_calls = threading.Semaphore(settings.short_calls)
        self._streams = threading.Semaphore(_MAX_STREAMS)
        self.threads_needed = settings.short_calls + _MAX_STREAMS + _SPARE_THREADS

    def intercept_service(self, continuation: Callable[..., Any], details: Any) -> Any:
        handler, method = continuation(details), details.method
        headers = dict(details.invocation_metadata)
        if method.startswith(_OPEN_TO_ALL):
            return handler
        if not self._has_token(headers.get("authorization", "")):
            # As a handler of streams, it answers before any request is read.
            return grpc.stream_stream_rpc_method_handler(_refuse_stranger)
        if handler is None or not method.startswith("/coablate."):
            return handler
        run_id = re.sub(r"[^\w.-]", "_", headers.get(RUN_HEADER, "")[:64])

        def answer(request: bytes, context: grpc.ServicerContext) -> Any:
            room = threading.Semaphore() if method in _ALWAYS_ADMITTED else self._short_calls
            IS_WANTED.set(context.is_active)
            timer = CALL_SECONDS.labels(method).time()
            with _accounted(method, run_id, context), _admitted(room), timer:
                return handler.unary_unary(_decoded(handler, request), context)

        def stream(request: bytes, context: grpc.ServicerContext) -> Iterator[Any]:
            with _accounted(method, run_id, context), _admitted(self._streams):
                yield from handler.unary_stream(_decoded(handler, request), context)

        if handler.response_streaming:
            return grpc.unary_stream_rpc_method_handler(stream, None, handler.response_serializer)
        return grpc.unary_unary_rpc_method_handler(answer, None, handler.response_serializer)

    def _has_token(self, header: str) -> bool:
        if self._token is None:
            return True
        scheme, _, given = header.partition(" ")
        expected = self._token.get_secret_value().encode()
        return scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), expected)


def _refuse_stranger(requests: Any, context: grpc.ServicerContext) -> Any:
    status = grpc.StatusCode.UNAUTHENTICATED
    CALLS.labels("", status.name).inc()
    _log.warning("call refused", extra={"status": status.name, "peer": context.peer()})
    context.abort(status, "authorization must be `Bearer` and this server's COABLATE_TOKEN.")


def _decoded(handler: Any, request: bytes) -> Any:
    """Parse a request. Left to gRPC, a malformed one would get the status INTERNAL."""
    try:
        return handler.request_deserializer(request)
    except DecodeError:
        raise InputError("The request is not a message of this method's type.") from None


@contextmanager
def _admitted(room: threading.Semaphore) -> Iterator[None]:
    if not room.acquire(blocking=False):
        raise busy("The server has all the calls that it takes at once. Try again shortly.")
    try:
        yield
    finally:
        room.release()


@contextmanager
def _accounted(method: str, run_id: str, context: grpc.ServicerContext) -> Iterator[None]:
    RUN_ID.set(run_id)
    # A stream that its caller drops ends in neither branch.
    started, status, details = time.monotonic(), grpc.StatusCode.CANCELLED, ""
    try:
        yield
        status = grpc.StatusCode.OK
    except Exception as error:
        known = explain(error, "The call")
        status, details = known.status, str(known)
        context.abort_with_status(to_status(known))
    finally:
        CALLS.labels(method, status.name).inc()
        # Waiting callers cause these twice a second.
        if status != grpc.StatusCode.RESOURCE_EXHAUSTED and method != _LIST_JOBS:
            seconds = round(time.monotonic() - started, 3)
            facts = {"method": method, "status": status.name, "seconds": seconds}
            _log.info("call ended", extra=facts | ({"error": details} if details else {}))

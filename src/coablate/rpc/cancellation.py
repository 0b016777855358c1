"""Lets the work of a short call end once its caller has cancelled it, or its deadline is past."""

from collections.abc import Callable
from contextvars import ContextVar

from grpc import StatusCode

from coablate.errors import CoablateError

# A server sets it for each short call. A long call's job is stopped by ending its process.
IS_WANTED: ContextVar[Callable[[], bool]] = ContextVar("is_wanted", default=lambda: True)


def stop_if_cancelled() -> None:
    if not IS_WANTED.get()():
        raise CoablateError("The call was cancelled.", StatusCode.CANCELLED)

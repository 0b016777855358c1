"""Errors that are shown as one message. Each has the gRPC status under which it travels."""

import errno
import logging

from grpc import StatusCode


class CoablateError(Exception):
    """`blob` is the digest of the blob at fault. `is_busy` says that a server has no room yet."""

    def __init__(
        self,
        message: str,
        status: StatusCode = StatusCode.INTERNAL,
        blob: str = "",
        is_busy: bool = False,
    ) -> None:
        super().__init__(message)
        self.status, self.blob, self.is_busy = status, blob, is_busy

    def about(self, subject: str) -> "CoablateError":
        """The same error, with the subject in front of its message."""
        return CoablateError(f"{subject}: {self}", self.status, self.blob, self.is_busy)

    @property
    def is_bad_input(self) -> bool:
        return self.status in (StatusCode.INVALID_ARGUMENT, StatusCode.FAILED_PRECONDITION)

    @property
    def is_transient(self) -> bool:
        """Whether the same request may well succeed if it is sent again."""
        return self.status in (
            StatusCode.UNAVAILABLE,
            StatusCode.ABORTED,
            StatusCode.DEADLINE_EXCEEDED,
        )

    @property
    def is_lost_blob(self) -> bool:
        return self.status in (StatusCode.NOT_FOUND, StatusCode.DATA_LOSS)


class InputError(CoablateError):
    """A file, an option or a request is wrong. The message names the cause and the mend."""

    def __init__(self, message: str, blob: str = "") -> None:
        super().__init__(message, StatusCode.INVALID_ARGUMENT, blob)


class SetupError(CoablateError):
    """A model, a library or a program is missing. The message says how to get it."""

    def __init__(self, message: str) -> None:
        super().__init__(message, StatusCode.FAILED_PRECONDITION)


def busy(message: str) -> CoablateError:
    return CoablateError(message, StatusCode.RESOURCE_EXHAUSTED, is_busy=True)


def require(condition: object, message: str, blob: str = "") -> None:
    if not condition:
        raise InputError(message, blob)


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def explain(error: Exception, what: str) -> CoablateError:
    """Convert any error to a CoablateError. An unforeseen one is logged with its traceback."""
    if isinstance(error, CoablateError):
        return error
    if is_disk_full(error):
        message = f"{what} failed, because the disk of COABLATE_HOME is full. Make room there."
        return CoablateError(message, StatusCode.ABORTED)
    logging.getLogger("coablate").error("%s failed", what, exc_info=error)
    return CoablateError(f"{what} failed: {type(error).__name__}: {error}")

"""Sets up the process of a command, or of a request from the API. It loads no library at first."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

_USE_WSL = (
    "Error: coablate runs on Linux and macOS. On Windows, install WSL with `wsl --install`, and "
    "then install and run coablate inside it."
)


def _is_unix() -> bool:
    try:
        import fcntl  # noqa: F401
        import resource  # noqa: F401
    except ImportError:
        return False
    return sys.platform != "win32"


@contextmanager
def interruptible_process() -> Iterator[None]:
    """Import the work in here, so that Ctrl-C gives one line even while its libraries load."""
    if not _is_unix():
        print(_USE_WSL, file=sys.stderr)
        sys.exit(2)
    interruptions: list[int] = []

    def interrupt(signum: int, frame: object) -> NoReturn:
        interruptions.append(signum)
        raise KeyboardInterrupt

    def terminate(signum: int, frame: object) -> None:
        # `coablate.api` passes on an interruption that may have come here too. Acting on both
        # would cut the orderly end short.
        if not interruptions:
            sys.exit(128 + signum)

    # Both end the servers in order. A shell starts a background job with SIGINT ignored.
    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, terminate)
    # Before numpy is loaded. Its threads would spin, in `serve` beside every short call.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    try:
        from coablate.libraries import prepare_own_process

        prepare_own_process()
        yield
    except BaseException:
        # A library that is being loaded can turn Ctrl-C into any other error.
        if not interruptions:
            raise
        print("Interrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

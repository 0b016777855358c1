"""The start of the `coablate` command. It takes over the signals before it loads any library."""

import os
import signal
import sys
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


def main() -> None:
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
        from coablate_flows import cli

        cli.main()
    except BaseException:
        # A library that is being loaded can turn Ctrl-C into any other error.
        if not interruptions:
            raise
        print("Interrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


if __name__ == "__main__":
    main()

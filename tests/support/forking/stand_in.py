"""`stand_in.py SOCKET ARGUMENT...`: has the server run one of the programs below, and ends as that
does. For any other arguments it becomes a fresh Python."""

import marshal
import os
import signal
import socket
import sys

PROGRAMS = (
    "coablate_flows",
    "coablate_flows.api_process",
    "coablate_flows.inputs.corpora.helpers",
    "coablate_flows.prefect.lean_server",
    "coablate.rpc.serving",
    "coablate.rpc.worker",
    "prefect",
    "prefect.engine",
    "support.prefect_tables",
)


def status_of_fork(address, arguments):
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"\0"], [0, 1, 2])
        server.sendall(marshal.dumps((arguments, dict(os.environ), os.getcwd())))  # noqa: PTH109
        for passed_on in (signal.SIGINT, signal.SIGTERM):
            signal.signal(passed_on, lambda signum, _: server.send(bytes([signum])))
        return marshal.load(server.makefile("rb"))


def main(address, *arguments):
    match arguments:
        case ["-P", "-m", module, *_] | ["-m", module, *_] if module in PROGRAMS:
            status = status_of_fork(address, arguments)
        case _:
            status = None
    if status is None:
        os.execv(sys.executable, [sys.executable, *arguments])
    if status < 0:
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])

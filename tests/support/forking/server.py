"""`server.py LISTENER PYTHON`: loads the libraries once, and forks a process for each stand-in.

It ends when its standard input is closed.
"""

import atexit
import gc
import importlib
import marshal
import multiprocessing
import os
import runpy
import signal
import socket
import sys
from contextlib import suppress
from multiprocessing.connection import wait

FORK = multiprocessing.get_context("fork")
# No service is among them: a server must know only its own steps.
MODULES = """
    coablate.rpc.gate coablate.rpc.service coablate_flows.cli coablate_flows.execution.run
    coablate_flows.prefect.flows coablate_flows.report.figures coablate_flows.stack.remote
    anyio._backends._asyncio fontTools.subset gensim.models httpcore numba
    matplotlib.backends.backend_pdf matplotlib.backends.backend_svg
    sklearn.linear_model sklearn.model_selection sklearn.svm websockets.asyncio.client
"""


def load_libraries():
    from coablate.libraries import ONE_THREAD, as_if_missing, prepare_own_process

    gc.disable()
    os.environ.update(ONE_THREAD)
    prepare_own_process()
    from coablate.nlp.spacy_pipeline import import_spacy
    from coablate_flows.prefect import server

    import_spacy()
    os.environ.update(server._QUIET_AND_OFFLINE)
    with as_if_missing("pandas"):
        for module in MODULES.split():
            importlib.import_module(module)
    from prefect.context import refresh_global_settings_context

    point_at = server._point_at

    def point_at_and_refresh(*arguments):
        """A fresh process would import Prefect only after this, and read its settings then."""
        point_at(*arguments)
        refresh_global_settings_context()

    server._point_at = point_at_and_refresh
    gc.freeze()
    gc.enable()


def read_at_start(environment):
    """The variables that it is too late to set in a Python that is running."""
    early = ("PYTHON", "LANG", "LC_")
    given = {name: value for name, value in environment.items() if name.startswith(early)}
    return {"PYTHONIOENCODING": "utf-8"} | given


def become(streams, arguments, environment, folder):
    """Runs the module as a new Python would."""
    os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin, sys.stdout = open(0, closefd=False), open(1, "w", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", 1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    if arguments[0] != "-P":
        sys.path.insert(0, folder)
    sys.argv = list(arguments[arguments.index("-m") + 1 :])
    if sys.argv[0] == "prefect.engine":
        sys.modules["prefect.context"].refresh_global_settings_context()
    # runpy warns of a module that has been imported, unless that is a package.
    if not hasattr(sys.modules.get(sys.argv[0]), "__path__"):
        sys.modules.pop(sys.argv[0], None)
    try:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    finally:
        atexit._run_exitfuncs()


def attend(stand_in):
    """Runs a stand-in's process, and gives its status, or None if it must be a fresh one."""
    _, streams, _, _ = socket.recv_fds(stand_in, 1, 3)
    arguments, environment, folder = marshal.load(stand_in.makefile("rb", buffering=0))
    if read_at_start(environment) != read_at_start(os.environ):
        return None
    process = FORK.Process(target=become, args=(streams, arguments, environment, folder))
    process.start()
    for stream in streams:
        os.close(stream)
    while process.sentinel not in wait([stand_in, process.sentinel]):
        # Only a stand-in that has been killed hangs up.
        [signum] = stand_in.recv(1) or [signal.SIGKILL]
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signum)
    process.join()
    return process.exitcode


def answer(stand_in):
    with suppress(ConnectionError, EOFError):
        stand_in.sendall(marshal.dumps(attend(stand_in)))


if __name__ == "__main__":
    listener, sys.executable = socket.socket(fileno=int(sys.argv[1])), sys.argv[2]
    # Tests that start no process do not pay for the libraries.
    if sys.stdin not in wait([sys.stdin, listener]):
        load_libraries()
    while sys.stdin not in wait([sys.stdin, listener]):
        with listener.accept()[0] as connection:
            FORK.Process(target=answer, args=(connection,)).start()
    for attendant in multiprocessing.active_children():
        attendant.join(10)
    os._exit(0)

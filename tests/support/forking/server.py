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
    aiosqlite prefect.cli prefect.server.api.server pyarrow.acero uvicorn
"""
# The parts of spaCy's pipeline that the splitter, the tagger and the parser each leave out.
LEFT_OUT = [
    ("parser", "ner", "tok2vec", "tagger", "morphologizer", "attribute_ruler", "lemmatizer"),
    ("parser", "ner"),
    ("senter", "ner"),
]
LEAN_SERVER = "coablate_flows.prefect.lean_server"


def load_libraries():
    from coablate.libraries import ONE_THREAD, as_if_missing, prepare_own_process

    gc.disable()
    os.environ.update(ONE_THREAD)
    prepare_own_process()
    from coablate.nlp.spacy_pipeline import import_spacy
    from coablate_flows.prefect import server

    load_english(import_spacy())
    os.environ.update(server._QUIET_AND_OFFLINE)
    with as_if_missing("pandas"):
        for module in MODULES.split():
            importlib.import_module(module)
    from numba.core.registry import cpu_target
    from prefect.context import refresh_global_settings_context
    from sqlalchemy.orm import configure_mappers

    # Each would be done at the library's first use.
    cpu_target.target_context.refresh()
    configure_mappers()
    point_at = server._point_at

    def point_at_and_refresh(*arguments):
        """A fresh process would import Prefect only after this, and read its settings then."""
        point_at(*arguments)
        refresh_global_settings_context()

    server._point_at = point_at_and_refresh
    gc.freeze()
    gc.enable()


def load_english(spacy):
    """A process that asks spaCy for one of these pipelines is handed it, once."""
    from thinc.api import NumpyOps, set_current_ops

    from coablate.nlp.languages import LANGUAGES
    from coablate.nlp.models import find_spacy_model

    # As `load_spacy` does first.
    set_current_ops(NumpyOps(use_blis=False))
    folder, load = find_spacy_model(LANGUAGES["en"]), spacy.load
    ready = {(folder, parts): load(folder, exclude=list(parts)) for parts in LEFT_OUT}

    def hand_over(name, **options):
        pipeline = ready.pop((name, tuple(options.get("exclude", ()))), None)
        return pipeline or load(name, **options)

    spacy.load = hand_over


def read_prefects_settings(module):
    """For a program that would read them when it imports Prefect. A command does so later."""
    if module == LEAN_SERVER:
        lean_server = importlib.import_module(module)
        os.environ.update(lean_server.SHORT_START | lean_server._IDLE)
    if module in (LEAN_SERVER, "prefect", "prefect.engine", "support.prefect_tables"):
        sys.modules["prefect.context"].refresh_global_settings_context()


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
    read_prefects_settings(sys.argv[0])
    # runpy warns of a module that has been imported, unless that is a package.
    if not hasattr(sys.modules.get(sys.argv[0]), "__path__"):
        sys.modules.pop(sys.argv[0], None)
    try:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    finally:
        atexit._run_exitfuncs()


def reply(stand_in, status):
    """The status of a stand-in's process, or None if it must be a fresh one."""
    with stand_in, suppress(ConnectionError):
        stand_in.sendall(marshal.dumps(status))


def start(stand_in):
    """Forks a stand-in's process, unless that must be a fresh one or the stand-in has died."""
    streams = []
    try:
        _, streams, _, _ = socket.recv_fds(stand_in, 1, 3)
        arguments, environment, folder = marshal.load(stand_in.makefile("rb", buffering=0))
        if read_at_start(environment) != read_at_start(os.environ):
            return None
        process = FORK.Process(target=become, args=(streams, arguments, environment, folder))
        process.start()
        return process
    except (ConnectionError, EOFError):
        return None
    finally:
        for stream in streams:
            os.close(stream)


def pass_on_signal(stand_in, process):
    # Only a stand-in that has been killed hangs up.
    signum = signal.SIGKILL
    with suppress(ConnectionError):
        [signum] = stand_in.recv(1) or [signum]
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signum)


def serve(listener):
    """One loop attends to all, since each fork of so large a process takes a while."""
    running = {}
    while True:
        ready = wait([sys.stdin, listener, *running, *(p.sentinel for p in running.values())])
        for stand_in, process in list(running.items()):
            if process.sentinel in ready:
                running.pop(stand_in).join()
                reply(stand_in, process.exitcode)
            elif stand_in in ready:
                pass_on_signal(stand_in, process)
        if sys.stdin in ready:
            break
        if listener in ready:
            stand_in, _ = listener.accept()
            if process := start(stand_in):
                running[stand_in] = process
            else:
                reply(stand_in, None)
    for stand_in, process in running.items():
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.join(10)
        reply(stand_in, -signal.SIGKILL)


if __name__ == "__main__":
    listener, sys.executable = socket.socket(fileno=int(sys.argv[1])), sys.argv[2]
    # Tests that start no process do not pay for the libraries.
    if sys.stdin not in wait([sys.stdin, listener]):
        load_libraries()
    serve(listener)
    os._exit(0)

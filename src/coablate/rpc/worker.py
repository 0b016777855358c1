"""The subprocess that runs steps, and the handle by which a server drives it.

A worker runs one step at a time and is kept for the next, so that it loads a model only once.
Jobs go to it and events come back as lines of JSON.
"""

import importlib
import json
import os
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TextIO

import psutil
from google.protobuf.json_format import MessageToDict, ParseDict
from grpc import StatusCode

from coablate.errors import CoablateError, explain
from coablate.libraries import prepare_own_process
from coablate.rpc.gpus import VISIBLE
from coablate.rpc.monitoring import RUN_ID, log_as_json
from coablate.rpc.request_checks import naming_fields
from coablate.settings import Settings, load_settings
from coablate.store.artifacts import Artifacts
from coablate.store.scratch import OwnedFolder
from coablate.store.steps import STEPS, Request, Step, Work
from coablate.v1.jobs_pb2 import Artifact

_SECONDS_BETWEEN_REPORTS = 0.2


class Worker:
    def __init__(self, settings: Settings, service: str, gpu: str | None = None) -> None:
        self.gpu = gpu
        self._scratch = OwnedFolder(settings)
        variables = os.environ | settings.as_environment()
        if gpu is not None:
            variables[VISIBLE] = gpu
        self._process = subprocess.Popen(
            # -P: a file of the user's in the working folder must not shadow a library.
            [sys.executable, "-P", "-m", "coablate.rpc.worker", self._scratch.path, service],
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            # Ctrl-C is for the server, which then ends its workers in order.
            start_new_session=True,
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def cpu_seconds(self) -> float:
        """The worker's CPU time, with that of the programs that a plug-in may have started."""
        total = 0.0
        with suppress(psutil.Error):
            worker = psutil.Process(self._process.pid)
            for process in (worker, *worker.children(recursive=True)):
                total += sum(process.cpu_times()[:4])
        return total

    def run(
        self, step: Step[Request], request: Request, on_progress: Callable[[float], None]
    ) -> Artifact:
        assert self._process.stdin and self._process.stdout
        job = {"module": step.run.__module__, "step": step.name, "request": MessageToDict(request)}
        with suppress(BrokenPipeError):
            _send(self._process.stdin, job | {"run_id": RUN_ID.get()})
        for line in self._process.stdout:
            if not line.endswith("\n"):
                break
            event = json.loads(line)
            if "artifact" in event:
                return ParseDict(event["artifact"], Artifact())
            if "error" in event:
                raise CoablateError(event["error"], StatusCode[event["status"]], event["blob"])
            on_progress(event["progress"])
        raise CoablateError(
            f"The process for the step {step.name!r} ended with status {self._process.wait()}. "
            "If memory ran out, lower COABLATE_WORKERS.",
            StatusCode.ABORTED,
        )

    def stop(self) -> None:
        # With any process that a plug-in has started, which would keep the pipes open.
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._scratch.close()


def _send(stream: Any, message: dict[str, Any]) -> None:
    stream.write(json.dumps(message) + "\n")
    stream.flush()


@cache
def _artifacts() -> Artifacts:
    return Artifacts.from_settings(load_settings())


def _run_job(job: dict[str, Any], scratch: Path, events: TextIO) -> Artifact:
    importlib.import_module(job["module"])
    step = next(step for step in STEPS.values() if step.name == job["step"])
    request = ParseDict(job["request"], step.request_type())
    last_report = 0.0

    def report_progress(share: float) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > _SECONDS_BETWEEN_REPORTS:
            last_report = time.monotonic()
            _send(events, {"progress": share})

    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        recipe = step.recipe(request)
        work = Work(_artifacts(), Path(folder), report_progress, recipe.key)
        with naming_fields(request):
            step.run(request, work)
        return work.publish(recipe)


def _main(scratch: Path, service: str) -> None:
    log_as_json(service)
    # Libraries print, so the events get the pipe to themselves.
    events = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    jobs: queue.Queue[str] = queue.Queue()

    def listen() -> None:
        # Not sys.stdin itself, whose lock a forked process would then wait on for ever.
        for line in os.fdopen(os.dup(sys.stdin.fileno())):
            jobs.put(line)
        # The pipe closes however the server ends, SIGKILL included.
        shutil.rmtree(scratch, ignore_errors=True)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        job = json.loads(jobs.get())
        RUN_ID.set(job["run_id"])
        try:
            _send(events, {"artifact": MessageToDict(_run_job(job, scratch, events))})
        except Exception as error:
            known = explain(error, f"The step {job['step']!r}")
            # The store has been waited for here, so the caller need not wait as long again.
            status = StatusCode.ABORTED if known.is_transient else known.status
            _send(events, {"error": str(known), "status": status.name, "blob": known.blob})


if __name__ == "__main__":
    prepare_own_process()
    _main(Path(sys.argv[1]), sys.argv[2])

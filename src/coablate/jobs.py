"""Runs a replica's long calls in a fixed number of slots."""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import grpc

from coablate.artifacts import Artifacts
from coablate.errors import CoablateError
from coablate.settings import Settings
from coablate.steps import Request, Step
from coablate.v1.jobs_pb2 import Artifact, JobUpdate
from coablate.worker import Worker

_SECONDS_BETWEEN_UPDATES = 0.5
# Long enough to bridge two shards, and short enough to free a model's memory for the next stage.
_IDLE_SECONDS = 15


@dataclass
class _Job:
    worker: Worker
    progress: float = 0.0
    cancelled: bool = False
    outcome: Artifact | CoablateError | None = None
    ended: threading.Event = field(default_factory=threading.Event)


class JobRunner:
    def __init__(self, settings: Settings) -> None:
        self.artifacts = Artifacts.from_settings(settings)
        self._settings = settings
        self._lock = threading.Lock()
        self._running: dict[str, _Job] = {}
        self._idle_since: dict[Worker, float] = {}
        self._closed = threading.Event()
        threading.Thread(target=self._retire_idle_workers, daemon=True).start()

    def stream(self, step: Step[Request], request: Request) -> Iterator[JobUpdate]:
        """Follow the request's job, starting it if need be. It goes on when nobody follows."""
        recipe = step.recipe(request)
        key = recipe.key
        if artifact := self.artifacts.find(recipe):
            yield JobUpdate(key=key, progress=1, artifact=artifact, cached=True)
            return
        job = self._join_or_start(key, step, request)
        yield JobUpdate(key=key, progress=job.progress)
        while not job.ended.wait(_SECONDS_BETWEEN_UPDATES):
            yield JobUpdate(key=key, progress=job.progress)
        if isinstance(job.outcome, CoablateError):
            raise job.outcome
        yield JobUpdate(key=key, progress=1, artifact=job.outcome)

    def cancel(self, key: str) -> bool:
        with self._lock:
            if (job := self._running.get(key)) is None:
                return False
            job.cancelled = True
        job.worker.stop()
        job.ended.wait()
        return True

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            workers = [*self._idle_since, *(job.worker for job in self._running.values())]
        for worker in workers:
            worker.stop()

    def _join_or_start(self, key: str, step: Step[Request], request: Request) -> _Job:
        with self._lock:
            if key in self._running:
                return self._running[key]
            if self._closed.is_set():
                raise CoablateError("The server is stopping.", grpc.StatusCode.UNAVAILABLE)
            if len(self._running) >= self._settings.workers:
                raise CoablateError("Every job slot is taken.", grpc.StatusCode.RESOURCE_EXHAUSTED)
            job = self._running[key] = _Job(self._take_worker())
        threading.Thread(target=self._run, args=(key, job, step, request), daemon=True).start()
        return job

    def _take_worker(self) -> Worker:
        while self._idle_since:
            worker, _ = self._idle_since.popitem()
            if worker.alive:
                return worker
            worker.stop()
        return Worker(self._settings)

    def _run(self, key: str, job: _Job, step: Step[Request], request: Request) -> None:
        try:
            job.outcome = job.worker.run(
                step, request, lambda share: setattr(job, "progress", share)
            )
        except CoablateError as error:
            job.outcome = error
        except Exception as error:
            job.outcome = CoablateError(f"The step {step.name!r} failed: {error!r}")
            job.worker.stop()
        # The slot is freed before the caller hears of it, so that its next call finds room.
        with self._lock:
            del self._running[key]
            if job.cancelled:
                job.outcome = CoablateError("The job was cancelled.", grpc.StatusCode.CANCELLED)
            else:
                self._idle_since[job.worker] = time.monotonic()
        job.ended.set()

    def _retire_idle_workers(self) -> None:
        while not self._closed.wait(1):
            with self._lock:
                for worker, since in list(self._idle_since.items()):
                    if time.monotonic() - since > _IDLE_SECONDS:
                        del self._idle_since[worker]
                        worker.stop()

"""Runs a replica's long calls in a fixed number of slots."""

import logging
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

import grpc

from coablate.errors import CoablateError, busy, explain
from coablate.rpc.gpus import usable_gpus
from coablate.rpc.monitoring import JOB_SECONDS, JOB_SLOTS, JOBS, JOBS_RUNNING, RUN_ID
from coablate.rpc.worker import Worker
from coablate.settings import Settings
from coablate.store.artifacts import Artifacts, check_digest
from coablate.store.steps import Request, Step
from coablate.v1.jobs_pb2 import Artifact, Job, JobUpdate, ListJobsResponse

_log = logging.getLogger(__name__)

_SECONDS_BETWEEN_UPDATES = 0.5
_LOOKS_UNTIL_FROZEN = 10


@dataclass
class _Job:
    worker: Worker
    step: str
    run_id: str
    # The run of each open stream.
    followers: list[str] = field(default_factory=list)
    progress: float = 0.0
    # Its worker's reports and processor time when last looked at, and the looks since they changed.
    reports: int = 0
    signs_of_life: tuple[int, float] = (0, -1)
    still_looks: int = 0
    stopped_with: CoablateError | None = None
    outcome: Artifact | CoablateError | None = None
    ended: threading.Event = field(default_factory=threading.Event)

    def advance(self, share: float) -> None:
        self.progress, self.reports = share, self.reports + 1


def _stopping() -> CoablateError:
    return CoablateError("The server is stopping.", grpc.StatusCode.UNAVAILABLE)


class JobRunner:
    def __init__(self, settings: Settings, service: str) -> None:
        # A call must not hold its thread while the store is away. Its caller waits instead.
        self.artifacts = Artifacts.from_settings(settings, patient=False)
        self._settings = settings
        self._service = service
        self._lock = threading.Lock()
        self._running: dict[str, _Job] = {}
        self._idle_since: dict[Worker, float] = {}
        self._closed = threading.Event()
        JOB_SLOTS.set(settings.workers)
        JOBS_RUNNING.set_function(lambda: len(self._running))
        threading.Thread(target=self._retire_idle_workers, daemon=True).start()
        threading.Thread(target=self._stop_frozen_jobs, daemon=True).start()

    def stream(self, step: Step[Request], request: Request) -> Iterator[JobUpdate]:
        """Follow the request's job, starting it if need be. It goes on when nobody follows."""
        recipe, run_id = step.recipe(request), RUN_ID.get()
        key = recipe.key
        # Taken first: a job that ends during the look-up must not be started again.
        job = self._running.get(key)
        if job is None and (artifact := self.artifacts.find(recipe)):
            yield JobUpdate(key=key, progress=1, artifact=artifact, cached=True)
            return
        job = job or self._join_or_start(key, step, request)
        with self._lock:
            if job.stopped_with:
                raise CoablateError("That job is being stopped.", grpc.StatusCode.UNAVAILABLE)
            job.followers.append(run_id)
        try:
            yield JobUpdate(key=key, progress=job.progress)
            while not job.ended.wait(_SECONDS_BETWEEN_UPDATES):
                yield JobUpdate(key=key, progress=job.progress)
        finally:
            job.followers.remove(run_id)
        if isinstance(job.outcome, CoablateError):
            raise job.outcome
        yield JobUpdate(key=key, progress=1, artifact=job.outcome)

    def listing(self) -> ListJobsResponse:
        with self._lock:
            free = 0 if self._closed.is_set() else self._settings.workers - len(self._running)
            jobs = [
                Job(key=key, step=job.step, progress=job.progress, run_id=job.run_id)
                for key, job in self._running.items()
            ]
        return ListJobsResponse(jobs=jobs, free_slots=free)

    def cancel(self, key: str, unless_shared: bool) -> bool:
        check_digest(key, "key", "a recipe key")
        with self._lock:
            job = self._running.get(key)
            if job is None or (unless_shared and set(job.followers) - {RUN_ID.get()}):
                return False
            job.stopped_with = CoablateError("The job was cancelled.", grpc.StatusCode.CANCELLED)
        job.worker.stop()
        job.ended.wait()
        return True

    def close(self, drain_seconds: float) -> None:
        """Take no more jobs, and stop those that do not end in time."""
        deadline = time.monotonic() + drain_seconds
        with self._lock:
            self._closed.set()
            jobs = list(self._running.values())
        for job in jobs:
            if not job.ended.wait(max(deadline - time.monotonic(), 0)):
                job.stopped_with = _stopping()
                job.worker.stop()
                job.ended.wait()
        with self._lock:
            for worker in self._idle_since:
                worker.stop()

    def _join_or_start(self, key: str, step: Step[Request], request: Request) -> _Job:
        gpus = usable_gpus() if step.wants_gpu(request) else []
        with self._lock:
            if key in self._running:
                return self._running[key]
            if self._closed.is_set():
                raise _stopping()
            if len(self._running) >= self._settings.workers:
                raise busy("Every job slot is taken.")
            worker = self._take_worker(self._free_gpu(gpus) if gpus else None)
            job = self._running[key] = _Job(worker, step.name, RUN_ID.get())
        threading.Thread(target=self._run, args=(key, job, step, request), daemon=True).start()
        return job

    def _free_gpu(self, gpus: list[str]) -> str:
        taken = {job.worker.gpu for job in self._running.values()}
        for gpu in gpus:
            if gpu not in taken:
                return gpu
        raise busy("Every GPU is taken.")

    def _take_worker(self, gpu: str | None) -> Worker:
        for worker in reversed([idle for idle in self._idle_since if idle.gpu == gpu]):
            del self._idle_since[worker]
            if worker.alive:
                return worker
            worker.stop()
        return Worker(self._settings, self._service, gpu)

    def _run(self, key: str, job: _Job, step: Step[Request], request: Request) -> None:
        RUN_ID.set(job.run_id)
        started, facts = time.monotonic(), {"step": step.name, "key": key}
        _log.info("job started", extra=facts)
        try:
            job.outcome = job.worker.run(step, request, job.advance)
        except CoablateError as error:
            job.outcome = error
        except Exception as error:
            job.outcome = explain(error, f"The step {step.name!r}")
            job.worker.stop()
        # The slot is freed before the caller hears of it, so that its next call finds room.
        with self._lock:
            del self._running[key]
            if job.stopped_with:
                job.outcome = job.stopped_with
            else:
                self._idle_since[job.worker] = time.monotonic()
        status = job.outcome.status.name if isinstance(job.outcome, CoablateError) else "OK"
        seconds = round(time.monotonic() - started, 3)
        JOBS.labels(step.name, status).inc()
        JOB_SECONDS.labels(step.name).inc(seconds)
        _log.info("job ended", extra={**facts, "status": status, "seconds": seconds})
        job.ended.set()

    def _retire_idle_workers(self) -> None:
        while not self._closed.wait(1):
            with self._lock:
                for worker, since in list(self._idle_since.items()):
                    if time.monotonic() - since > self._settings.idle_seconds:
                        del self._idle_since[worker]
                        worker.stop()

    def _stop_frozen_jobs(self) -> None:
        """Stop the jobs that show no sign of life.

        Looks are counted, not timed, so that a machine that has slept condemns no job.
        """
        seconds = self._settings.frozen_seconds
        while not self._closed.wait(seconds / _LOOKS_UNTIL_FROZEN):
            with self._lock:
                jobs = dict(self._running)
            for key, job in jobs.items():
                signs = job.reports, job.worker.cpu_seconds()
                job.still_looks = job.still_looks + 1 if signs == job.signs_of_life else 0
                job.signs_of_life = signs
                if job.still_looks < _LOOKS_UNTIL_FROZEN:
                    continue
                with self._lock:
                    if self._running.get(key) is not job or job.stopped_with:
                        continue
                    job.stopped_with = CoablateError(
                        f"The step {job.step!r} froze: it did nothing for {seconds} seconds, and "
                        "was stopped. If it has reason to wait, raise COABLATE_FROZEN_SECONDS.",
                        grpc.StatusCode.ABORTED,
                    )
                job.worker.stop()

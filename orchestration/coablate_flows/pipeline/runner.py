"""Runs a stage's steps side by side, and keeps account of them."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import NamedTuple, TypeVar

from google.protobuf.message import Message

from coablate.errors import CoablateError
from coablate.rpc.client import Client
from coablate.rpc.embedded import open_services
from coablate.settings import Settings
from coablate.store.artifacts import Artifacts, Recipe, manifest_key
from coablate.store.runs import RunRecorder
from coablate.store.steps import Work
from coablate.v1.jobs_pb2 import Artifact, JobUpdate
from coablate_flows.outputs.outcome import RunLog, StageRecord, StepRecord
from coablate_flows.pipeline.stage_records import StageRecords
from coablate_flows.terminal import Bar, progress_bar, show_warnings, stderr

# What a step is about, such as (corpus, dataset, rule).
Subject = TypeVar("Subject", bound=tuple[str | int, ...])
Shard = TypeVar("Shard")

BATCH_SHARDS = 8


class LongCall(NamedTuple):
    stage: str
    run: Callable[[], JobUpdate]


# Makes a stage's calls and gives their results in order. A failure calls `cancel` and is raised.
Executor = Callable[[Sequence[LongCall], Callable[[], None]], list[JobUpdate]]


def on_threads(
    workers: int, tasks: Sequence[LongCall], cancel: Callable[[], None]
) -> list[JobUpdate]:
    """The plain executor, of which Prefect sees nothing."""
    with ThreadPoolExecutor(workers) as pool:
        try:
            # The context has the run's id, for the logs.
            futures = [pool.submit(copy_context().run, task.run) for task in tasks]
            for future in as_completed(futures):
                future.result()
        except BaseException:
            cancel()
            pool.shutdown(cancel_futures=True)
            raise
    return [future.result() for future in futures]


def _name(subject: tuple[str | int, ...]) -> str:
    return "/".join(map(str, subject))


def in_batches(shards: Sequence[Shard]) -> list[Sequence[Shard]]:
    """For a step whose results are later joined, and would be too many for single shards."""
    return [shards[n : n + BATCH_SHARDS] for n in range(0, len(shards), BATCH_SHARDS)]


class Runner:
    """Makes a run's long calls, shows their progress, and logs them."""

    def __init__(
        self, settings: Settings, client: Client, executor: Executor, quiet: bool = False
    ) -> None:
        self.settings = settings
        self.client = client
        self.artifacts = Artifacts.from_settings(settings)
        self.log = RunLog(self.artifacts)
        self.records = StageRecords(self.artifacts, client)
        self._executor = executor
        self._quiet = quiet

    def notify(self, subject: str, notice: str, may_bias: bool = False) -> None:
        """Say something now, and in the report. What may bias a result is said at its top."""
        if (text := f"{subject}: {notice}.") not in self.log.notices:
            self.log.notices.append(text)
            if may_bias:
                self.log.cautions.append(text)
            if not self._quiet:
                stderr.print(f"Notice: {text}")

    def run_stage(self, stage: str, requests: Mapping[Subject, Message]) -> dict[Subject, Artifact]:
        """Make the long calls, and give their artifacts under the same subjects."""
        if not requests:
            return {}
        started = time.monotonic()
        with progress_bar(stage, len(requests), self._quiet) as bar:
            recorded, unrecorded = self.recorded(requests)
            bar.skip(len(recorded))
            left = [subject for subject in requests if subject not in recorded]
            tasks = [
                LongCall(stage, partial(self._call, _name(subject), requests[subject], number, bar))
                for number, subject in enumerate(left)
            ]
            answers = self._executor(tasks, self.client.cancel) if tasks else []
        updates = dict(zip(left, answers, strict=True))
        done = {s: recorded[s] if s in recorded else updates[s].artifact for s in requests}
        for recipe, subjects in unrecorded:
            self.records.write(recipe, [done[subject] for subject in subjects])
        for subject, artifact in done.items():
            cached = subject in recorded or updates[subject].cached
            self._record(stage, StepRecord(_name(subject), artifact, cached))
        self.log.stages[stage].seconds += time.monotonic() - started
        return done

    def recorded(
        self, requests: Mapping[Subject, Message]
    ) -> tuple[dict[Subject, Artifact], list[tuple[Recipe, list[Subject]]]]:
        """The artifacts of the long series that have a record, and the series that lack one."""
        found: dict[Subject, Artifact] = {}
        unrecorded = []
        for recipe, subjects in self.records.series(requests):
            if steps := self.records.read(recipe):
                found.update(zip(subjects, steps, strict=True))
            else:
                unrecorded.append((recipe, subjects))
        for artifact in found.values():
            self.artifacts.on_use(manifest_key(artifact.key))
        return found, unrecorded

    def run_here(
        self, stage: str, subject: str, recipe: Recipe, step: Callable[[Work], None]
    ) -> Artifact:
        """Run a step that needs the user's files, which no service may read."""
        started = time.monotonic()
        with progress_bar(stage, 1, self._quiet) as bar:
            artifact = self.records.find_step(recipe)
            cached = artifact is not None
            if artifact is None:
                work = Work(self.artifacts, self.settings.scratch(), partial(bar.advance, 0))
                step(work)
                artifact = work.publish(recipe)
            bar.finish(0, cached)
        self._record(stage, StepRecord(subject, artifact, cached))
        self.log.stages[stage].seconds += time.monotonic() - started
        return artifact

    def _call(self, subject: str, request: Message, number: int, bar: Bar) -> JobUpdate:
        try:
            update = self.client.run(request, partial(bar.advance, number))
        except CoablateError as error:
            raise error.about(subject) from None
        self.artifacts.on_use(manifest_key(update.key))
        bar.finish(number, update.cached)
        return update

    def _record(self, stage: str, step: StepRecord) -> None:
        steps = self.log.stages.setdefault(stage, StageRecord()).steps
        if step.artifact.key not in steps or not step.cached:
            steps[step.artifact.key] = step


@contextmanager
def recorded_runner(
    settings: Settings,
    name: str,
    client: Client,
    executor: Callable[..., list[JobUpdate]] = on_threads,
) -> Iterator[Runner]:
    """A runner for one run, which `store ls` lists under the name."""
    show_warnings()
    with RunRecorder(settings, client.run_id, name) as recorder:
        runner = Runner(settings, client, partial(executor, settings.workers))
        runner.artifacts.on_use = recorder.use
        with runner.records.on_trust():
            yield runner


@contextmanager
def open_runner(settings: Settings, name: str) -> Iterator[Runner]:
    """A runner with services of its own, for a command that needs no Prefect."""
    with open_services(settings) as client, recorded_runner(settings, name, client) as runner:
        yield runner

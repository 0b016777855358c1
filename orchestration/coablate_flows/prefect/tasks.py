"""Runs each stage of a flow as a Prefect task."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import TypeVar

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from coablate.errors import CoablateError
from coablate.rpc.client import Client
from coablate.settings import load_settings
from coablate.v1.jobs_pb2 import JobUpdate
from coablate_flows.pipeline.runner import LongCall, Runner, on_threads, recorded_runner
from coablate_flows.terminal import stderr

Result = TypeVar("Result")

_MAX_LOSSES_OF_ONE_BLOB = 2
_MAX_LOSSES = 20


# The client retries, so Prefect does not.
@task(name="stage", task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False)
def _stage(name: str, work: Callable[[], None]) -> None:
    work()


def as_prefect_task(
    workers: int, calls: Sequence[LongCall], cancel: Callable[[], None]
) -> list[JobUpdate]:
    """Run a stage's calls as one task. A task for each would cost more than a short step does."""
    # Not the task's result, which Prefect would search for its own objects.
    updates: list[JobUpdate] = []
    _stage(calls[0].stage, lambda: updates.extend(on_threads(workers, calls, cancel)))
    return updates


def run_in_flow(name: str, services: Client, work: Callable[[Runner], Result]) -> Result:
    """Do a flow's work with a runner, and start it over if a blob is lost or damaged.

    Only the flow knows which step made a blob. That step is then repeated; the others are cached.
    """
    losses: Counter[str] = Counter()
    while True:
        try:
            with (
                closing(services.for_run(str(flow_run.id))) as client,
                recorded_runner(load_settings(), name, client, as_prefect_task) as runner,
            ):
                return work(runner)
        except CoablateError as error:
            losses[error.blob] += 1
            is_hopeless = error.blob and losses[error.blob] > _MAX_LOSSES_OF_ONE_BLOB
            if not error.is_lost_blob or is_hopeless or losses.total() > _MAX_LOSSES:
                raise
            problem = str(error).removesuffix(" Run again.")
            stderr.print(f"Notice: {problem} The step that made it is repeated.")

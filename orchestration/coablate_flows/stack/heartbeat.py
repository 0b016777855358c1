"""Starts a run again whose worker has died. Prefect would show it as running for ever."""

import logging
import os
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

import httpx
import psutil
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.filters import DeploymentFilter, FlowFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.exceptions import ObjectNotFound
from prefect.states import AwaitingRetry, Cancelled, Crashed

from coablate_flows.prefect import names

_log = logging.getLogger("coablate.worker")

_LABEL = "coablate.heartbeat"
_SECONDS_BETWEEN_BEATS = 10
# The time that Prefect's runner gets to end a cancelled run itself.
_SECONDS_OF_GRACE = 3
# Rounds are counted, not timed, so that a Prefect server that was down condemns no run.
_SILENT_ROUNDS = 6
_MAX_STARTS = 5
_LONGEST_START_SECONDS = 1800


def runs_in(client: SyncPrefectClient, *states: StateType) -> list[FlowRun]:
    """The runs of coablate's deployments that are in one of the states."""
    flows = [names.ABLATION, names.ATTRIBUTES, names.EXPLANATION]
    return client.read_flow_runs(
        deployment_filter=DeploymentFilter.model_validate({"name": {"any_": [names.DEPLOYMENT]}}),
        flow_filter=FlowFilter.model_validate({"name": {"any_": flows}}),
        flow_run_filter=FlowRunFilter.model_validate({"state": {"type": {"any_": states}}}),
    )


@contextmanager
def beating(run_id: str) -> Iterator[threading.Event]:
    """Send a run's heartbeats, and end its process if it is cancelled or its worker dies.

    The event is set before the SIGTERM that a cancellation causes.
    """
    ended, cancelled, worker = threading.Event(), threading.Event(), os.getppid()

    def beat() -> None:
        is_wanted = True
        with get_client(sync_client=True) as client:
            while is_wanted and not ended.wait(_SECONDS_BETWEEN_BEATS):
                with suppress(httpx.HTTPError):
                    is_wanted = _is_wanted(client, UUID(run_id))
        # Prefect's runner hears of no cancellation once its server has been restarted.
        if not ended.wait(_SECONDS_OF_GRACE):
            cancelled.set()
            os.kill(os.getpid(), signal.SIGTERM)

    def end_with_worker() -> None:
        while not ended.wait(1):
            if os.getppid() != worker:
                os._exit(1)

    for target in (beat, end_with_worker):
        threading.Thread(target=target, daemon=True).start()
    try:
        yield cancelled
    finally:
        ended.set()


def _is_wanted(client: SyncPrefectClient, run_id: UUID) -> bool:
    """Whether the run still exists and is not cancelled. If so, record a heartbeat."""
    try:
        state = client.read_flow_run(run_id).state_type
    except ObjectNotFound:
        return False
    if state in (StateType.CANCELLING, StateType.CANCELLED):
        return False
    _record_heartbeat(client, run_id)
    return True


def _record_heartbeat(client: SyncPrefectClient, run_id: UUID) -> None:
    client.update_flow_run_labels(run_id, {_LABEL: time.time()})


def _is_starting_here(run: FlowRun) -> bool:
    """Whether this worker has a process for a pending run, and it does not seem to hang."""
    if run.state_type != StateType.PENDING:
        return False
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            is_young = time.time() - child.create_time() < _LONGEST_START_SECONDS
            # Prefect names the run in the environment of its process.
            if is_young and child.environ().get("PREFECT__FLOW_RUN_ID") == str(run.id):
                return True
    return False


class Watch:
    """Finds the runs whose heartbeats have stopped, and has them started again."""

    def __init__(self) -> None:
        self._rounds_unchanged: Counter[tuple[UUID, object, object]] = Counter()

    def forever(self) -> None:
        with get_client(sync_client=True) as client:
            while True:
                try:
                    self.one_round(client)
                except Exception as error:  # The watch must outlive whatever Prefect suffers.
                    self._rounds_unchanged.clear()
                    _log.warning("Prefect does not answer: %s", type(error).__name__)
                time.sleep(_SECONDS_BETWEEN_BEATS)

    def one_round(self, client: SyncPrefectClient) -> None:
        runs = runs_in(client, StateType.PENDING, StateType.RUNNING, StateType.CANCELLING)
        for run in runs:
            # It sends none until its libraries are loaded, which can take a slow machine minutes.
            if _is_starting_here(run):
                _record_heartbeat(client, run.id)
        signs = {(run.id, run.state_id, run.labels.get(_LABEL)): run for run in runs}
        self._rounds_unchanged = Counter({sign: self._rounds_unchanged[sign] + 1 for sign in signs})
        for sign, run in signs.items():
            if self._rounds_unchanged[sign] > _SILENT_ROUNDS:
                state = _after_death(run)
                client.set_flow_run_state(run.id, state, force=True)
                _log.warning("run went silent", extra={"flow_run_id": run.id, "now": state.name})


def _after_death(run: FlowRun) -> State[None]:
    if run.state_type == StateType.CANCELLING:
        return Cancelled()
    if run.run_count >= _MAX_STARTS:
        return Crashed(message=f"Its worker died {_MAX_STARTS} times. Check the worker's memory.")
    return AwaitingRetry(message="Its worker died. It goes on from the steps that it finished.")

"""`run --remote`: uploads a study, follows its run on the stack, and fetches the results."""

import time
import uuid
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx
from grpc import StatusCode
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.filters import LogFilter
from prefect.client.schemas.objects import DeploymentStatus, FlowRun, StateType
from prefect.exceptions import ObjectNotFound

from coablate.errors import CoablateError, InputError, SetupError
from coablate.settings import Settings
from coablate.store.artifacts import Artifacts, manifest_key
from coablate.store.runs import RunRecorder, record_queued
from coablate_flows.inputs.fields import below
from coablate_flows.outputs.folder import replace_files
from coablate_flows.prefect import names
from coablate_flows.report.summary import Summary
from coablate_flows.stack.bundles import SUMMARY, blocks_of, results_recipe
from coablate_flows.stack.heartbeat import runs_in
from coablate_flows.stack.upload import upload_study
from coablate_flows.study.discrimination import AttributeStudy
from coablate_flows.study.inquiry import Query
from coablate_flows.study.keys import Study
from coablate_flows.terminal import show_warnings, stderr

_SECONDS_BETWEEN_LOOKS = 2


def run_remotely(
    settings: Settings, study: Study | AttributeStudy, out: Path, query: Query | None = None
) -> Summary:
    """Run a study on the stack or, with a query, explain it there."""
    show_warnings()
    artifacts = Artifacts.from_settings(settings)
    flow = names.ABLATION if isinstance(study, Study) else names.ATTRIBUTES
    flow = names.EXPLANATION if query else flow
    with (
        get_client(sync_client=True) as client,
        RunRecorder(settings, str(uuid.uuid4()), f"upload of {study.name}") as recorder,
    ):
        try:
            deployment = client.read_deployment_by_name(f"{flow}/{names.DEPLOYMENT}")
        except ObjectNotFound:
            raise SetupError(
                f"The Prefect server at {settings.prefect_url} has no deployment of {flow}. Start "
                "the stack's worker."
            ) from None
        artifacts.on_use = recorder.use
        stderr.print(f"Uploading the inputs of the study {study.name}")
        parameters = upload_study(artifacts, study)
        if query:
            del parameters["order"]
            parameters["query"] = query.model_dump()
        run = None if _reads_a_bucket(study) else _same_run(client, deployment.id, parameters)
        run = run or _start(client, deployment.id, study.name, parameters)
        if upload := parameters["upload"]:
            record_queued(artifacts, str(run.id), study.name, [manifest_key(upload)])
        try:
            run = _Follower(client, run, settings.patience_seconds).until_ended()
        except BaseException:
            stderr.print(
                "The run is left on the stack. The same command follows it again, and "
                f"`prefect flow-run cancel {run.id}` or its page stops it"
            )
            raise
    assert run.state
    if run.state.name == names.BAD_INPUT:
        raise InputError(str(run.state.message))
    if not run.state.is_completed():
        reason = f" {run.state.message}" if run.state.message else ""
        raise CoablateError(f"The run ended as {run.state.name}.{reason}")
    return _download(artifacts, str(run.id), out)


def _reads_a_bucket(study: Study | AttributeStudy) -> bool:
    """Whether a corpus is at `s3://`. Then the same parameters need not mean the same text."""
    return isinstance(study, Study) and any(
        isinstance(location, str)
        for corpus in study.corpora.values()
        for location in (*corpus.path, *corpus.pageviews)
    )


def _same_run(
    client: SyncPrefectClient, deployment: uuid.UUID, parameters: dict[str, Any]
) -> FlowRun | None:
    for run in runs_in(client, StateType.SCHEDULED, StateType.PENDING, StateType.RUNNING):
        if (run.deployment_id, run.parameters) == (deployment, parameters):
            stderr.print(f"Following the run {run.id}, which has the same study and inputs")
            return run
    return None


def _start(
    client: SyncPrefectClient, deployment: uuid.UUID, name: str, parameters: dict[str, Any]
) -> FlowRun:
    try:
        run = client.create_flow_run_from_deployment(deployment, parameters=parameters, name=name)
    except httpx.HTTPStatusError as error:
        raise CoablateError(
            f"The stack refused the study: {error.response.text[:500]} Check that it has this "
            "version of coablate."
        ) from None
    stderr.print(f"Starting the run {run.id}")
    return run


class _Follower:
    def __init__(self, client: SyncPrefectClient, run: FlowRun, patience: float) -> None:
        self._client = client
        self._run = run
        self._patience = patience
        self._lines_read = 0
        self._shown: set[tuple[datetime, str]] = set()

    def until_ended(self) -> FlowRun:
        last_well = time.monotonic()
        while not (self._run.state and self._run.state.is_final()):
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            try:
                problem = None if self._look() else "The stack's worker is not running."
            except httpx.HTTPError as error:
                problem = f"The stack's Prefect server does not answer ({type(error).__name__})."
            except ObjectNotFound:
                raise CoablateError("The run has been deleted from Prefect.") from None
            if problem is None:
                last_well = time.monotonic()
            elif time.monotonic() - last_well > self._patience:
                raise CoablateError(problem, StatusCode.UNAVAILABLE)
        return self._run

    def _look(self) -> bool:
        """Prints what is new. Says whether the run is over or has a worker."""
        before, self._run = self._run, self._client.read_flow_run(self._run.id)
        of_this_run = LogFilter.model_validate({"flow_run_id": {"any_": [self._run.id]}})
        while lines := self._client.read_logs(of_this_run, offset=self._lines_read):
            self._lines_read += len(lines)
            for line in lines:
                # A slow Prefect is sent the same lines again, and keeps every copy.
                is_new = (line.timestamp, line.message) not in self._shown
                if is_new and line.name.endswith(f".{names.PROGRESS}"):
                    self._shown.add((line.timestamp, line.message))
                    stderr.print(line.message)
        state = self._run.state
        assert state and self._run.deployment_id
        if state.is_scheduled() and state.name != before.state_name:
            stderr.print(f"Waiting for the worker. {state.message or ''}".strip())
        deployment = self._client.read_deployment(self._run.deployment_id)
        return state.is_final() or deployment.status == DeploymentStatus.READY


def _download(artifacts: Artifacts, run_id: str, out: Path) -> Summary:
    if (results := artifacts.find(results_recipe(run_id))) is None:
        raise CoablateError("The results are not in the store. Check COABLATE_S3_URL.")
    files = {name: blocks_of(artifacts, digest) for name, digest in results.files.items()}
    summary = Summary.from_json(b"".join(files.pop(SUMMARY)))
    try:
        for name in files:
            below(out, Path(name))
    except ValueError as error:
        raise CoablateError(f"The results have a file whose name {error}.") from None
    replace_files(out, files)
    return summary

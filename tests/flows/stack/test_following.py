"""What `run --remote` prints of a run's log."""

from datetime import UTC, datetime
from types import SimpleNamespace
from uuid import uuid4

from prefect.client.schemas.objects import DeploymentStatus, FlowRun, Log
from prefect.states import Completed, Running

from coablate_flows.prefect import names
from coablate_flows.stack import remote


def test_a_line_that_prefect_stored_twice_is_shown_once(monkeypatch):
    run = FlowRun(flow_id=uuid4(), deployment_id=uuid4(), state=Running())
    written = [(1, "train"), (1, "train"), (2, "evaluate"), (3, "train")]
    log = [
        Log(
            name=f"flow.{names.PROGRESS}",
            level=20,
            message=message,
            timestamp=datetime.fromtimestamp(second, UTC),
        )
        for second, message in written
    ]
    prefect = SimpleNamespace(
        read_flow_run=lambda _: run.model_copy(update={"state": Completed()}),
        read_logs=lambda _, offset: log[offset:],
        read_deployment=lambda _: SimpleNamespace(status=DeploymentStatus.READY),
    )
    shown = []
    monkeypatch.setattr(remote, "stderr", SimpleNamespace(print=shown.append))
    monkeypatch.setattr(remote, "_SECONDS_BETWEEN_LOOKS", 0)
    remote._Follower(prefect, run, patience=1).until_ended()
    assert shown == ["train", "evaluate", "train"]

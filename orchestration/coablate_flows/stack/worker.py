"""The stack's worker: it deploys the flows, and gives each run a process."""

import asyncio
import logging
import os
import threading
from typing import Any

from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import DeploymentUpdate
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.types.entrypoint import EntrypointType

from coablate import __version__
from coablate.addresses import Place
from coablate.rpc.monitoring import log_as_json
from coablate.settings import Settings
from coablate.store.scratch import sweep
from coablate_flows.prefect import names
from coablate_flows.stack.deployments import ablation_study, discriminative_attributes, explanation
from coablate_flows.stack.form import fit_to_form
from coablate_flows.stack.heartbeat import Watch
from coablate_flows.stack.results_pages import serve_results

_log = logging.getLogger("coablate.worker")

_SECONDS_BETWEEN_POLLS = 2


class _Runner(Runner):
    def handle_sigterm(self, *arguments: Any, **options: Any) -> None:
        """Exit without cancelling the runs, so that the next worker takes them up again."""
        _log.info("stopping")
        os._exit(0)


def _deploy(runner: Runner, flow: Any) -> None:
    deployment = RunnerDeployment.from_flow(
        flow, names.DEPLOYMENT, version=__version__, entrypoint_type=EntrypointType.MODULE_PATH
    )
    deployed: Any = runner.add_deployment(deployment)
    schema = flow.parameters.model_copy(deep=True)
    fit_to_form(schema.definitions)
    with get_client(sync_client=True) as client:
        update = DeploymentUpdate(parameter_openapi_schema=schema.model_dump_for_openapi())
        client.update_deployment(deployed, update)


def work(settings: Settings, place: Place) -> None:
    log_as_json("worker")
    sweep(settings)
    runner = _Runner("coablate", _SECONDS_BETWEEN_POLLS, pause_on_shutdown=False)
    bound = serve_results(settings, place, is_ready=lambda: runner.last_polled is not None)
    # The runs' processes link to it.
    os.environ["COABLATE_RESULTS_URL"] = (settings.results_url or f"http://{bound}").rstrip("/")
    for flow in (ablation_study, discriminative_attributes, explanation):
        _deploy(runner, flow)
    threading.Thread(target=Watch().forever, daemon=True).start()
    _log.info("serving", extra={"address": str(bound)})
    asyncio.run(runner.start())

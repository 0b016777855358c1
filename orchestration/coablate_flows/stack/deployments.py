"""The flows as the stack's worker runs them: inputs from an upload, and results to the store."""

import io
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from prefect import flow, get_run_logger
from prefect.artifacts import create_link_artifact
from prefect.client.schemas.objects import State
from prefect.exceptions import TerminationSignal
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Failed

from coablate.errors import CoablateError, InputError, explain
from coablate.libraries import prepare_own_process
from coablate.rpc.client import Client
from coablate.rpc.embedded import open_services
from coablate.rpc.monitoring import RUN_ID, log_as_json
from coablate.settings import Settings, load_settings
from coablate.store.artifacts import Artifacts, check_digest
from coablate.store.runs import RunRecorder
from coablate.store.scratch import OwnedFolder
from coablate_flows.prefect import names
from coablate_flows.prefect.flows import run_and_write, send_logs, show_in_prefect
from coablate_flows.stack.bundles import SUMMARY, put_results, unpack
from coablate_flows.stack.heartbeat import beating
from coablate_flows.stack.upload import in_order
from coablate_flows.study.checks import checked_plan
from coablate_flows.study.discrimination import AttributeStudy, Problem
from coablate_flows.study.file import study_from_parameter
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.inquiry import Inquiry, Query, inquire, narrowed
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import Plan
from coablate_flows.study.plugins import Catalogue
from coablate_flows.terminal import stderr

Kind = TypeVar("Kind", Study, AttributeStudy)


def _run_name() -> str:
    study = flow_run.parameters.get("study")
    return str((isinstance(study, dict) and study.get("name")) or "study")


# A study's paths are relative to a folder that only the run knows, so it validates them itself.
_OPTIONS: dict[str, Any] = {
    "flow_run_name": _run_name,
    "validate_parameters": False,
    "persist_result": False,
}


@flow(name=names.ABLATION, **_OPTIONS)
def ablation_study(study: Study, upload: str = "", order: list[str] | None = None) -> State[Any]:
    """Removes co-occurrences from a corpus, retrains word embeddings, and measures the loss.

    Args:
        study: The keys of a study file. Paths are below the worker's folder of inputs.
        upload: `coablate run --remote` sets this. The paths are then below that upload.
        order: Of the tables' rows, such as `datasets.colour`. Postgres loses that of `study`.
    """

    def plan(study: Study, services: Client) -> Plan:
        study = in_order(study, order or [])
        return checked_plan(load_settings(), study, Inputs.load(study), Catalogue(services))

    return _run(Study, study, upload, plan)


@flow(name=names.EXPLANATION, **_OPTIONS)
def explanation(study: Study, query: Query | None = None, upload: str = "") -> State[Any]:
    """Finds the sentences that taught a model, and retrains without them.

    Args:
        study: The keys of a study file. Paths are below the worker's folder of inputs.
        query: The flags of `coablate explain`.
        upload: `coablate explain --remote` sets this. The paths are then below that upload.
    """

    def resolve(study: Study, services: Client) -> Inquiry:
        asked = study_from_parameter(Query, query or {}, Path(), "query")
        study = narrowed(study, asked)
        plan = checked_plan(load_settings(), study, Inputs.load(study), Catalogue(services))
        return inquire(plan, asked)

    return _run(Study, study, upload, resolve)


@flow(name=names.ATTRIBUTES, **_OPTIONS)
def discriminative_attributes(study: AttributeStudy, upload: str = "") -> State[Any]:
    """Scores systems for discriminative attributes on pretrained vectors.

    Args:
        study: The keys of a study file. Paths are below the worker's folder of inputs.
        upload: `coablate run --remote` sets this. The paths are then below that upload.
    """
    return _run(AttributeStudy, study, upload, lambda study, _: Problem.load(study.discriminate))


def _run(
    kind: type[Kind],
    given: Any,
    upload: str,
    resolve: Callable[[Kind, Client], Plan | Problem | Inquiry],
) -> State[Any]:
    settings, run_id = load_settings(), str(flow_run.id)
    prepare_own_process()
    RUN_ID.set(run_id)
    log_as_json("worker")
    log: Any = get_run_logger()
    stderr.file = _Progress(log.getChild(names.PROGRESS))  # type: ignore[assignment]
    with beating(run_id) as cancelled, closing(OwnedFolder(settings)) as folder:
        inputs, out = folder.path / "upload", folder.path / "out"
        try:
            with _recorded_artifacts(settings, run_id) as artifacts:
                _fetch(artifacts, upload, inputs)
                root = inputs if upload else settings.inputs or inputs
                study = study_from_parameter(kind, given, root)
                with open_services(settings, run_id) as services:
                    summary = run_and_write(resolve(study, services), study.name, services, out)
            (out / SUMMARY).write_text(summary.as_json(), "utf-8")
            _drop_folder(out, inputs)
            with _recorded_artifacts(settings, run_id) as artifacts:
                put_results(artifacts, run_id, out)
        except TerminationSignal:
            if not cancelled.is_set():
                raise
            return Cancelled()
        except Exception as error:
            known = explain(error, "The run")
            message = str(known).replace(f"{inputs}/", "")
            return Failed(name=names.BAD_INPUT if known.is_bad_input else "Failed", message=message)
        show_in_prefect(summary)
        page = f"{settings.results_url}/runs/{run_id}/"
        if (out / "report.html").exists():
            create_link_artifact(f"{page}report.html", "report.html", "report", "The report")
        create_link_artifact(page, "All files", "files", "The tables, figures and provenance")
        stderr.print(f"The results are at {page}")
    # Whoever follows the log stops once the run has ended.
    send_logs()
    return Completed(message=summary.headline or None)


@contextmanager
def _recorded_artifacts(settings: Settings, run_id: str) -> Iterator[Artifacts]:
    artifacts = Artifacts.from_settings(settings)
    with RunRecorder(settings, run_id, _run_name()) as recorder:
        artifacts.on_use = recorder.use
        yield artifacts


def _drop_folder(out: Path, upload: Path) -> None:
    """Make the records' paths relative to the upload, whose folder is about to be deleted."""
    for file in (*out.glob("*.json"), *out.glob("*.html")):
        file.write_bytes(file.read_bytes().replace(os.fsencode(upload), b"."))


def _fetch(artifacts: Artifacts, upload: str, folder: Path) -> None:
    if not upload:
        return
    check_digest(upload, "`upload`", "the key of an upload")
    gone = "The upload is not in the store, or is damaged. Run `coablate run --remote` again."
    if (bundle := artifacts.find_key(upload)) is None:
        raise CoablateError(gone)
    try:
        unpack(artifacts, bundle, folder)
    except ValueError as error:
        raise InputError(f"The upload has a file whose name {error}.") from None


class _Progress(io.TextIOBase):
    """What the command would print goes to the run's log, where `run --remote` reads it."""

    def __init__(self, log: logging.Logger) -> None:
        self._log = log

    def write(self, text: str) -> int:
        for line in filter(None, text.splitlines()):
            self._log.info("%s", line)
        return len(text)

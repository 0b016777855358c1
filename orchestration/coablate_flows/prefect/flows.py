"""The studies as Prefect flows. Prefect schedules, the client retries, and the store caches."""

import re
import textwrap
from pathlib import Path
from typing import Any

from prefect import flow
from prefect.artifacts import create_link_artifact, create_markdown_artifact
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker

from coablate.rpc.client import Client
from coablate_flows.outputs import discrimination as attribute_outputs
from coablate_flows.outputs.explanation.files import write_explanation
from coablate_flows.outputs.files import write_outputs
from coablate_flows.outputs.tables.discrimination import score_rows, score_tables
from coablate_flows.pipeline.discrimination import compare_systems
from coablate_flows.pipeline.explanation import explain
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.study import run_study
from coablate_flows.prefect import names
from coablate_flows.prefect.tasks import run_in_flow
from coablate_flows.report.markdown import markdown, plain_markdown
from coablate_flows.report.summary import Summary, summarize
from coablate_flows.study.discrimination import AttributeStudy, Problem
from coablate_flows.study.inquiry import Inquiry
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import Plan

_SECONDS_TO_DRAIN = 10


def run_and_write(
    work: Plan | Problem | Inquiry, name: str, services: Client, out: Path
) -> Summary:
    """Inside a flow: run either kind of study or an explanation, and write its files."""

    def run(runner: Runner) -> Summary:
        if isinstance(work, Plan):
            return summarize(write_outputs(out, run_study(work, runner)))
        if isinstance(work, Inquiry):
            return write_explanation(out, explain(work, runner), runner.settings.scratch())
        outcome = compare_systems(work, runner)
        attribute_outputs.write_outputs(out, outcome)
        return Summary(score_tables(score_rows(outcome)))

    return run_in_flow(name, services, run)


def show_in_prefect(summary: Summary) -> None:
    if summary.headline:
        # Indented, it is shown as it stands, with its picture and with no markup in users' names.
        create_markdown_artifact(textwrap.indent(summary.headline, "    "), "finding", "Finding")
    for table in (table for table in summary.tables if table.rows):
        key = "-".join(re.findall("[a-z0-9]+", table.caption.lower())[:8])
        create_markdown_artifact(markdown(table), key, plain_markdown(table.caption))


def send_logs() -> None:
    APILogWorker.drain_all(timeout=_SECONDS_TO_DRAIN)


def run_flow(
    study: Study | AttributeStudy, work: Plan | Problem, services: Client, out: Path
) -> Summary:
    # The study is a parameter only so that Prefect's pages show it.
    @flow(
        name=names.ABLATION if isinstance(work, Plan) else names.ATTRIBUTES,
        flow_run_name="{study.name}",
        validate_parameters=False,
        persist_result=False,
    )
    def run(study: Any, out: Path) -> Summary:
        show_in_prefect(summary := run_and_write(work, study.name, services, out))
        if isinstance(work, Plan):
            create_link_artifact((out / "report.html").absolute().as_uri(), "report.html", "report")
        return summary

    try:
        return run(study, out)
    finally:
        # Left to the interpreter's exit, they would wait on a private server that is gone.
        send_logs()
        EventsWorker.drain_all(timeout=_SECONDS_TO_DRAIN)

"""Studies of language models, in a language where only the reflexives tell a noun's gender."""

from types import SimpleNamespace

import pytest

from coablate import api
from coablate_flows.outputs.files import write_outputs
from coablate_flows.pipeline.round_trip import export_arms
from coablate_flows.pipeline.study import run_study
from coablate_flows.report.summary import summarize
from support import grammar
from support.pipeline import plan_of, runner_of


@pytest.fixture(scope="session")
def planned(tmp_path_factory, client):
    folder = tmp_path_factory.mktemp("grammar")
    return lambda study: (plan_of(grammar.write_study(folder, study), client), runner_of(client))


@pytest.fixture(scope="session")
def study(planned, tmp_path_factory):
    (plan, runner), out = planned(grammar.STUDY), tmp_path_factory.mktemp("out")
    said = summarize(write_outputs(out / "own", run_study(plan, runner)))
    export_arms(plan, runner, out / "arms", "jsonl")
    return SimpleNamespace(
        plan=plan, runner=runner, results=api.load(out / "own"), said=said, arms=out / "arms"
    )

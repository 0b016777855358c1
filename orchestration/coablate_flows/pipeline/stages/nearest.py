"""Nearest: the traits and the words that each arm's models put nearest to a dataset's terms."""

from collections.abc import Iterable

from coablate.v1.evaluator_pb2 import FindNearestRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.design.experiment import LIFTS, Group, Measurement
from coablate_flows.design.steps import Extent, Scale, Steps
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.measurements.lifts import questions_task
from coablate_flows.pipeline.stages.feasible import feasible_design
from coablate_flows.pipeline.stages.measure import group_models, measure
from coablate_flows.pipeline.stages.terms import analyze_datasets
from coablate_flows.study.plan import CorpusPlan, Plan

_STEP = "nearest"


def _of_relations(plan: Plan, measurements: Iterable[Measurement]) -> list[Measurement]:
    """The measurements whose datasets have concepts with traits to rank."""
    related = {name for name, d in plan.datasets.items() if d.questions and d.loaded.has_traits}
    return [measured for measured in measurements if measured.group.dataset in related]


def _steps(plan: Plan, corpus: CorpusPlan, extent: Extent) -> list[Steps]:
    groups = len(_of_relations(plan, plan.design.measurements))
    return [Steps(_STEP, groups, Scale.NOTHING, load=len(plan.design.seeds))]


@stage(measure, steps=_steps)
def find_nearest(walk: Walk) -> dict[Group, Artifact]:
    requests = {}
    for group, kind in _of_relations(walk.plan, walk[feasible_design].measurements):
        dataset, terms = walk.plan.datasets[group.dataset], walk[analyze_datasets][group.dataset]
        requests[group] = FindNearestRequest(
            models=walk[group_models][group],
            task=questions_task(dataset, terms.words),
            # Once is enough, since a dataset's groups share the model of the full text.
            in_full_text=kind == LIFTS,
        )
    return walk.runner.run_stage(_STEP, requests)

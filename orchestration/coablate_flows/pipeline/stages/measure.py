"""Measure and judge: the evaluator scores each group's models, and then judges all the results."""

from collections.abc import Iterator
from itertools import product

from coablate.v1.evaluator_pb2 import Model
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.design.experiment import Condition, Group, ModelRef
from coablate_flows.design.steps import Extent, Scale, Steps
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.measurements import WAYS
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.feasible import feasible_design
from coablate_flows.pipeline.stages.train import read_models
from coablate_flows.study.plan import CorpusPlan, Plan


def _steps(plan: Plan, corpus: CorpusPlan, extent: Extent) -> Iterator[Steps]:
    for kind, way in WAYS.items():
        treatments = plan.design.measured_by(kind)
        if groups := len({treatment.group for treatment in treatments}):
            edited = sum(len(treatment.arms) - 1 for treatment in treatments)
            models = len(plan.design.seeds) * (1 + edited / groups)
            yield Steps(way.step, groups, Scale.NOTHING, load=models * way.scorings(plan))


@stage(read_models)
def group_models(walk: Walk) -> dict[Group, list[Model]]:
    """Each group's models as the evaluator takes them, with their arms and seeds."""
    readings = walk[read_models].models
    models: dict[Group, dict[tuple[str, int], Model]] = {}
    for (treatment, made), seed in product(walk[make_arms].items(), walk.plan.design.seeds):
        for condition in (Condition(treatment, arm) for arm in made.arms):
            model = Model(arm=condition.label, seed=seed)
            model.MergeFrom(readings[ModelRef(condition, seed)])
            models.setdefault(treatment.group, {})[condition.label, seed] = model
    return {group: list(of_group.values()) for group, of_group in models.items()}


@stage(group_models, steps=_steps)
def measure(walk: Walk) -> dict[str, dict[Group, Artifact]]:
    """By the kind of measurement, and by group."""
    measured = {}
    for kind, way in WAYS.items():
        requests = {
            group: way.request(walk, group, walk[group_models][group])
            for group, measured_by in walk[feasible_design].measurements
            if measured_by == kind
        }
        measured[kind] = walk.runner.run_stage(way.step, requests)
        way.notify(walk, measured[kind])
    return measured


@stage(measure)
def judge(walk: Walk) -> dict[str, Artifact]:
    """By the kind of measurement, its estimates and verdicts, if the study has any."""
    judged, subject = {}, (walk.plan.study.name,)
    for kind, way in WAYS.items():
        if (request := way.test_request(walk, walk[measure][kind])) is not None:
            judged[kind] = walk.runner.run_stage(way.test_step, {subject: request})[subject]
    return judged

"""Lifts: each item's score above chance, from which the three questions are answered."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from google.protobuf.message import Message

from coablate.data import tables
from coablate.data.decoys import Decoys
from coablate.v1.evaluator_pb2 import (
    AnswerQuestionsRequest,
    LadderStep,
    MeasureLiftsRequest,
    Model,
    ProbeTask,
)
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.design.experiment import Group
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.measurements.base import Way
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.decoys import choose_decoys
from coablate_flows.pipeline.stages.feasible import feasible_design
from coablate_flows.pipeline.stages.terms import analyze_datasets
from coablate_flows.study.dataset_plan import DatasetPlan
from coablate_flows.study.plan import Plan

_LEAST_SHUFFLES = 100
# Holm's correction multiplies the smallest p by the number of datasets. It must stay under 0.05.
_SHUFFLES_FOR_A_DATASET = 25


class ByLifts(Way):
    step: ClassVar[str] = "lifts"
    test_step: ClassVar[str] = "answer"

    def request(self, walk: Walk, group: Group, models: Sequence[Model]) -> Message:
        plan, words = walk.plan, walk[analyze_datasets][group.dataset].words
        decoys = walk[choose_decoys][group]
        return lifts_request(
            plan.datasets[group.dataset], words, models, decoys, plan.question_family
        )

    def notify(self, walk: Walk, measured: Mapping[Group, Artifact]) -> None:
        for (corpus, dataset, _), lifts in measured.items():
            subject = f"{corpus}/{dataset}"
            if not lifts.counts["probes"]:
                notice = f"the three questions cannot be answered. {'; '.join(lifts.notices)}"
                walk.runner.notify(subject, notice, may_bias=True)
            # Under a rule, the same probes have given much the same notices already.
            elif walk.plan.datasets[dataset].has_only_questions:
                for notice in lifts.notices:
                    walk.runner.notify(subject, notice)

    def test_request(self, walk: Walk, measured: Mapping[Group, Artifact]) -> Message | None:
        request = AnswerQuestionsRequest(equivalence=walk.plan.study.equivalence)
        design, made = walk[feasible_design], walk[make_arms]
        for treatment in design.questions:
            _ask(request, measured[treatment.group], no_share=not made[treatment].allows_share)
            if walk.plan.study.has_ladder:
                request.datasets[-1].ladder.extend(
                    LadderStep(name=step.label, no_share=not made[step].allows_share)
                    for step in design.ladder(treatment.group)
                )
        return request if request.datasets else None

    def scorings(self, plan: Plan) -> int:
        return count_shuffles(plan.question_family)


def _ask(request: AnswerQuestionsRequest, lifts: Artifact, no_share: bool) -> None:
    request.datasets.add(
        lifts=lifts.files["lifts"],
        tests=lifts.files["tests"],
        resamples=lifts.files.get("resamples"),
        no_share=no_share,
    )


def answers_outside_a_study(
    runner: Runner, name: str, measured: Sequence[Artifact], equivalence: Mapping[str, float]
) -> list[list[dict[str, Any]]]:
    """For each dataset's lifts, its rows of `tables.KNOWLEDGE`. They are corrected together."""
    if not measured:
        return []
    request = AnswerQuestionsRequest(equivalence=equivalence)
    for lifts in measured:
        _ask(request, lifts, no_share=False)
    [done] = runner.run_stage(ByLifts.test_step, {(name,): request}).values()
    rows = runner.artifacts.read_table(done.files["knowledge"], tables.KNOWLEDGE).to_pylist()
    return [[row for row in rows if row["number"] == number] for number in range(len(measured))]


def count_shuffles(family: int) -> int:
    """`family` counts the datasets whose p-values are corrected together."""
    # It doubles, so that one more dataset seldom changes the others' requests.
    shuffles = _LEAST_SHUFFLES
    while shuffles < _SHUFFLES_FOR_A_DATASET * family:
        shuffles *= 2
    return shuffles - 1


def questions_task(dataset: DatasetPlan, words: Mapping[str, str]) -> ProbeTask:
    task = ProbeTask(words=words)
    task.MergeFrom(dataset.loaded.as_task())
    task.MergeFrom(dataset.questions or ProbeTask())
    return task


def lifts_request(
    dataset: DatasetPlan,
    words: Mapping[str, str],
    models: Sequence[Model],
    decoys: Decoys,
    family: int,
) -> MeasureLiftsRequest:
    task = questions_task(dataset, words)
    request = MeasureLiftsRequest(models=models, task=task, shuffles=count_shuffles(family))
    for trait, standing_in in sorted(decoys.items()):
        request.decoys.add(trait=trait, words=standing_in)
    return request

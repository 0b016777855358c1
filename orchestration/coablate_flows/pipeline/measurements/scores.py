"""Scores: each arm's score of each item, and the contrasts between the arms."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from google.protobuf.message import Message

from coablate.v1.evaluator_pb2 import EstimateEffectsRequest, Model, ProbeTask
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.design.experiment import Group
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.measurements.base import Way
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.feasible import feasible_design
from coablate_flows.pipeline.stages.nouns import list_nouns
from coablate_flows.pipeline.stages.terms import analyze_datasets
from coablate_flows.study.dataset_plan import DatasetPlan


class ByScores(Way):
    step: ClassVar[str] = "evaluate"
    test_step: ClassVar[str] = "effects"

    def request(self, walk: Walk, group: Group, models: Sequence[Model]) -> Message:
        name = group.dataset
        words, nouns = walk[analyze_datasets][name].words, walk[list_nouns][name]
        return evaluation_request(walk.runner, walk.plan.datasets[name], words, nouns, models)

    def notify(self, walk: Walk, measured: Mapping[Group, Artifact]) -> None:
        """A notice that holds under every rule is given once."""
        rules_by_notice: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        for (corpus, dataset, rule), evaluation in measured.items():
            for notice in evaluation.notices:
                rules_by_notice[corpus, dataset, notice].append(rule)
        for (corpus, dataset, notice), rules in rules_by_notice.items():
            every = [group.intervention for group in measured if group[:2] == (corpus, dataset)]
            which = "" if rules == every else f"/{','.join(rules)}"
            walk.runner.notify(f"{corpus}/{dataset}{which}", notice)

    def test_request(self, walk: Walk, measured: Mapping[Group, Artifact]) -> Message | None:
        plan = walk.plan
        request = EstimateEffectsRequest(equivalence=plan.study.equivalence)
        for contrast in walk[feasible_design].contrasts:
            treatment = contrast.first.treatment
            counts = walk[make_arms][treatment].first.counts
            is_by_word = plan.datasets[treatment.dataset].is_of_single_words
            over_items = plan.family.has_luck_by_item and not is_by_word
            request.comparisons.add(
                items=measured[treatment.group].files["items"],
                selection_luck=plan.interventions[treatment.group].luck(
                    contrast, counts, over_items
                ),
                first=contrast.first.label,
                second=contrast.second.label,
                contrast=contrast.name,
            )
        return request if request.comparisons else None


def evaluation_request(
    runner: Runner,
    dataset: DatasetPlan,
    words: Mapping[str, str],
    nouns: str,
    models: Sequence[Model],
) -> Message:
    task = ProbeTask(words=words)
    task.MergeFrom(dataset.task)
    request: Any = dataset.loaded.evaluation(task, runner.artifacts)
    request.models.extend(models)
    if nouns:
        request.nouns = nouns
    return request  # type: ignore[no-any-return]

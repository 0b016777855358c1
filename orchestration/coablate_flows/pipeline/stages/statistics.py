"""Statistics: the evaluator answers the three questions, and estimates differences between arms."""

from collections.abc import Mapping

from coablate.data.arms import PLACEBO
from coablate.v1 import evaluator_pb2 as evaluator
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.inputs.edits.base import selection_luck
from coablate_flows.outputs.outcome import Removal, Scored
from coablate_flows.pipeline.runner import Runner
from coablate_flows.study.cells import Cell, arm_label
from coablate_flows.study.plan import Plan


def estimate_effects(
    runner: Runner,
    plan: Plan,
    scored: Scored,
) -> Artifact | None:
    name, comparisons = plan.study.name, plan.comparisons
    request = evaluator.EstimateEffectsRequest(equivalence=plan.equivalence)
    for cell, contrast, (first, second) in comparisons:
        luck = 0.0
        if plan.removals[cell].is_selection and first == PLACEBO:
            over_items = not plan.datasets[cell.dataset].is_of_single_words
            luck = selection_luck(scored.removals[cell].first.counts, cell.dose, over_items)
        request.comparisons.add(
            items=scored.evaluations[cell.group].files["items"],
            selection_luck=luck,
            first=arm_label(cell, first),
            second=arm_label(cell, second),
            contrast=contrast,
        )
    return runner.run_stage("effects", {(name,): request})[name,] if comparisons else None


def answer_questions(
    runner: Runner,
    name: str,
    equivalence: Mapping[str, float],
    lifts: Mapping[Cell, Artifact],
    removals: Mapping[Cell, Removal],
) -> Artifact | None:
    request = evaluator.AnswerQuestionsRequest(equivalence=equivalence)
    for cell, measured in lifts.items():
        request.datasets.add(
            lifts=measured.files["lifts"],
            tests=measured.files["tests"],
            resamples=measured.files.get("resamples"),
            no_share=cell in removals and not removals[cell].allows_share,
        )
    return runner.run_stage("answer", {(name,): request})[name,] if lifts else None

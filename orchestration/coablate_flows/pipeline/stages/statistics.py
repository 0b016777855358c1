"""Statistics: the evaluator answers the three questions, and estimates differences between arms."""

from collections.abc import Mapping, Sequence

from coablate.v1 import evaluator_pb2 as evaluator
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.outputs.outcome import Removal
from coablate_flows.pipeline.runner import Runner
from coablate_flows.study.cells import Cell, Group, arm_label
from coablate_flows.study.plan import Comparison


def estimate_effects(
    runner: Runner,
    name: str,
    comparisons: Sequence[Comparison],
    equivalence: Mapping[str, float],
    evaluations: Mapping[Group, Artifact],
) -> Artifact | None:
    request = evaluator.EstimateEffectsRequest(equivalence=equivalence)
    for cell, contrast, (first, second) in comparisons:
        request.comparisons.add(
            items=evaluations[cell.group].files["items"],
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

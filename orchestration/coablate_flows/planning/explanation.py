"""What `explain` would cost for one seed, from what a training does."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from coablate.data import attribution
from coablate_flows.families.base import ModelFamily
from coablate_flows.pipeline.explanation.explainers.base import EXPLAINERS, TrainingSize


class TrainingCost(NamedTuple):
    cpu_seconds: float
    memory_bytes: float
    size: TrainingSize


class ExplanationCost(NamedTuple):
    corpus: str
    cpu_seconds: float
    memory_bytes: int
    # For its snapshots, which are deleted when it ends.
    disk_bytes: int
    # What each concept or paradigm adds that is explained beside a whole dataset.
    part_cpu_seconds: float


def estimate_explanation(
    corpus: str, family: ModelFamily, settings: Mapping[str, Any], training: TrainingCost
) -> ExplanationCost:
    """The ordinary training that comes first is included. `settings` are those of `embedding`."""
    explainer = EXPLAINERS[family.explainer]
    size = explainer.pass_size(settings, training.size)
    snapshots = attribution.snapshots(size.state_bytes)
    work = sum(leg.work(1) for leg in attribution.legs(size.segments, snapshots)) / size.segments
    at_once = attribution.scores_at_once(size.score_bytes)
    further = attribution.taped_work(2) - attribution.taped_work(1) if at_once > 1 else work
    held = min(1 + explainer.default_parts, at_once) * size.score_bytes
    return ExplanationCost(
        corpus,
        training.cpu_seconds * (1 + work),
        int(training.memory_bytes + size.tape_bytes + held),
        size.state_bytes * min(size.segments, snapshots + 1),
        training.cpu_seconds * further,
    )

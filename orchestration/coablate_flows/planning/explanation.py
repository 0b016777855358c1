"""What `explain` would cost for one seed, from what a training does."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from coablate.data import attribution
from coablate_flows.pipeline.explanation.explainers.word_vectors import VectorExplainer


class TrainingCost(NamedTuple):
    cpu_seconds: float
    memory_bytes: float
    vocabulary: float
    sentences: float
    words: float


class ExplanationCost(NamedTuple):
    corpus: str
    cpu_seconds: float
    memory_bytes: int
    # For its snapshots, which are deleted when it ends.
    disk_bytes: int
    # What each concept adds that is explained beside a whole dataset.
    part_cpu_seconds: float


def estimate_explanation(
    corpus: str, settings: Mapping[str, Any], training: TrainingCost
) -> ExplanationCost:
    """The ordinary training that comes first is included. `settings` are those of `embedding`."""
    dimensions = settings["dimensions"]
    weights = attribution.weight_bytes(math.ceil(training.vocabulary), dimensions)
    predictions = settings["window"] + 1 if settings["architecture"] == "skipgram" else 1
    size = attribution.segment_words(weights, dimensions, settings["negatives"], predictions)
    segments = settings["epochs"] * math.ceil(training.words / size)
    snapshots = attribution.snapshots(weights)
    work = sum(leg.work(1) for leg in attribution.legs(segments, snapshots)) / segments
    at_once = attribution.scores_at_once(weights, int(training.sentences))
    further = attribution.taped_work(2) - attribution.taped_work(1) if at_once > 1 else work
    scores = min(1 + VectorExplainer.default_parts, at_once)
    held = scores * attribution.score_bytes(weights, int(training.sentences))
    tape = attribution.tape_bytes(weights) * min(1, training.words / size)
    return ExplanationCost(
        corpus,
        training.cpu_seconds * (1 + work),
        int(training.memory_bytes + tape + held),
        weights * min(segments, snapshots + 1),
        training.cpu_seconds * further,
    )

"""What `explain` would cost for one seed, from what a training does."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from coablate.data import attribution

# The sums, the marks, the lengths and the ids of a sentence, and their copies at the end.
_BYTES_PER_SENTENCE = 100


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
    work = sum(leg.work(1) for leg in attribution.legs(segments, snapshots))
    tape = attribution.tape_bytes(weights) * min(1, training.words / size)
    return ExplanationCost(
        corpus,
        training.cpu_seconds * (1 + work / segments),
        int(training.memory_bytes + weights + tape + _BYTES_PER_SENTENCE * training.sentences),
        weights * min(segments, snapshots + 1),
    )

"""Judges whether word vectors have learnt enough to be asked about a dataset."""

from coablate.data import tables
from coablate.store.artifacts import Artifacts
from coablate.v1.jobs_pb2 import Artifact

# docs/measurements.md has these measures for models that have learnt more and less.
_LEAST_PAIRS = 200
_LEAST_NEARER = 0.6
_MOST_CROWDING = 0.5


def lack_of_learning(artifacts: Artifacts, measured: Artifact) -> str:
    """A sentence on what shows that they have not, from the result of MeasureLearning, or ""."""
    [(pairs, nearer, crowding)] = tables.to_rows(
        artifacts.read_table(measured.files["learning"], tables.LEARNING)
    )
    if pairs < _LEAST_PAIRS:
        return "The text is so short that hardly a word of a new sentence has a vector."
    if crowding > _MOST_CROWDING:
        return (
            "It has hardly begun to tell words apart: two random words have a cosine of "
            f"{crowding:.2f} on average, where a trained model has about 0."
        )
    if nearer < _LEAST_NEARER:
        return (
            "In sentences that it has not seen, it puts neighbouring words nearer than random ones "
            f"only {nearer:.0%} of the time, where chance is 50% and a trained model has over 70%."
        )
    return ""

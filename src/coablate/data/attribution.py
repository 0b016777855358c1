"""How much memory and disk the differentiation of a training takes. The trainer and `plan` agree.

The training is cut into segments. Going back through one needs a tape of its predictions, which is
made by training it again from a snapshot of the weights.
"""

from collections.abc import Iterator
from math import comb
from typing import NamedTuple

# In one request to the trainer.
MAX_SCORES = 100
# For each sentence, the words with the largest parts of its influence.
MARKED_WORDS = 3
# What going back through a segment costs for one score, in ordinary trainings of it.
_BACKWARD_WORK = 2
# Copying the weights must cost little beside a segment's training, so the tape grows with them.
_TAPE_IN_WEIGHTS, _LEAST_TAPE_BYTES = 3, 2**28
# The sums, the marks, the lengths and the ids of a sentence, and their copies at the end.
_BYTES_PER_SENTENCE = 100
# The scores that share one replay hold no more than this together.
_SHARED_BYTES = 2**30
_SNAPSHOT_BYTES, _LEAST_SNAPSHOTS = 2**32, 12


def weight_bytes(words: int, dimensions: int) -> int:
    return 2 * words * _row_bytes(dimensions)


def _row_bytes(dimensions: int) -> int:
    return -(-dimensions // 16) * 64


def score_bytes(weights: int, sentences: int) -> int:
    """The memory that each score holds while it is carried backwards."""
    return weights + _BYTES_PER_SENTENCE * sentences


def scores_at_once(bytes_for_a_score: int) -> int:
    return min(max(_SHARED_BYTES // bytes_for_a_score, 1), MAX_SCORES)


def tape_bytes(weights: int) -> int:
    return max(_TAPE_IN_WEIGHTS * weights, _LEAST_TAPE_BYTES)


def segment_words(weights: int, dimensions: int, negatives: int, predictions_a_word: float) -> int:
    """The words of a segment whose tape has `tape_bytes`. Results depend on it in the 7th digit."""
    prediction_bytes = _row_bytes(dimensions) + 16 * (negatives + 1) + 44
    return max(1, int(tape_bytes(weights) / prediction_bytes / predictions_a_word))


def state_bytes(parameters: int) -> int:
    """A transformer's weights, and the running means of their gradients."""
    return 2 * 4 * parameters


def segment_steps(parameters: int) -> int:
    """The steps of a transformer's segment. Its tape has each one's state and gradient."""
    state = state_bytes(parameters)
    return tape_bytes(state) // (state + 4 * parameters)


def snapshots(weights: int) -> int:
    """The most snapshots on disk at once, beside that of the start. No result depends on it."""
    return max(_SNAPSHOT_BYTES // weights, _LEAST_SNAPSHOTS)


def taped_work(scores: int) -> int:
    """What taping a segment and going back through it costs, in ordinary trainings of it."""
    return 1 + _BACKWARD_WORK * scores


class Leg(NamedTuple):
    """The way to one segment: load a snapshot, and train on, saving one at each stop."""

    start: int
    stops: list[int]
    segment: int

    def work(self, scores: int) -> int:
        """The leg's cost, in ordinary trainings of a segment."""
        return self.segment - self.start + taped_work(scores)


def legs(segments: int, snapshots: int) -> Iterator[Leg]:
    """Reach each segment, from the last to the first, with the least training over again.

    This is Griewank's binomial checkpointing. The start of segment 0 is saved already.
    """
    saved = [0]
    for segment in reversed(range(segments)):
        while saved[-1] > segment:
            saved.pop()
        leg = Leg(saved[-1], [], segment)
        while (stop := _next_stop(saved[-1], segment, snapshots + 2 - len(saved))) < segment:
            saved.append(stop)
            leg.stops.append(stop)
        yield leg


def _next_stop(start: int, segment: int, snapshots: int) -> int:
    """The segment at which to save the next snapshot.

    With s snapshots, `start`'s among them, r sweeps can reverse (s + r choose r) segments.
    """
    length, sweeps = segment + 1 - start, 1
    while comb(snapshots + sweeps, sweeps) < length:
        sweeps += 1
    reached_sooner = comb(snapshots + sweeps - 2, snapshots)
    return start + max(1, reached_sooner, length - comb(snapshots - 1 + sweeps, sweeps))

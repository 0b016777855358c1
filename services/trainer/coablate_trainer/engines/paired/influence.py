"""Differentiates a whole training, segment by segment from its end."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coablate.data import attribution
from coablate.plugins.engines import Influence, Model
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.paired.backward import Sums, walk_back
from coablate_trainer.engines.paired.kernel import Predictions, Tape
from coablate_trainer.engines.paired.training import PairedRun, aligned_zeros

# One score's adjoints, which have the shape of the weights, and its sums.
ScoreState = tuple[NDArray[np.float32], Sums]
# Each score's part of the state begins at a cache line, which holds so many numbers.
_LINE = 16


def differentiate(
    run: PairedRun,
    gradients: Sequence[Model],
    folder: Path,
    report_progress: Callable[[float], None],
    checkpoint: Checkpoint,
) -> list[Influence]:
    """Each sentence's influence on each score. The scores share the snapshots and the tapes.

    `run` has not trained yet. The snapshots go in `folder`.
    """
    bounds, tape = _segments(run)
    segments = [
        (epoch, start, end)
        for epoch in range(run.options.epochs)
        for start, end in pairwise(bounds)
    ]
    state, by_score = _new_state(run, gradients)
    # After a break, the snapshots are made again on the way to the first segment that is left.
    left = len(segments) - checkpoint.restore(state)
    legs = list(attribution.legs(left, attribution.snapshots(run.weights.nbytes)))
    done, total = 0, sum(leg.work(len(gradients)) for leg in legs)

    def learn(segment: int, tape: Tape | None = None) -> None:
        nonlocal done
        report_progress(done / total)
        epoch, start, end = segments[segment]
        for batch in run.text.batches(start, end):
            run.learn(batch, epoch, tape)
        done += attribution.taped_work(len(gradients)) if tape else 1

    run.weights.tofile(folder / "0")
    for leg in legs:
        with (folder / str(leg.start)).open("rb") as snapshot:
            snapshot.readinto(run.weights.data)
        for segment in range(leg.start, leg.segment):
            learn(segment)
            if segment + 1 in leg.stops:
                run.weights.tofile(folder / str(segment + 1))
        (folder / str(leg.segment)).unlink(missing_ok=True)
        tape.filled[:] = 0
        learn(leg.segment, tape)
        _walk_back_for_each(run, tape, by_score)
        checkpoint.save_if_due(state, len(segments) - leg.segment)
    checkpoint.discard()
    return [Influence(*sums) for _, sums in by_score]


def _walk_back_for_each(run: PairedRun, tape: Tape, by_score: Sequence[ScoreState]) -> None:
    # A walk undoes the output vectors, and the next must start where the segment ended too.
    outputs = run.weights[1]
    at_the_end = outputs.copy() if len(by_score) > 1 else outputs
    for number, (adjoints, sums) in enumerate(by_score):
        if number:
            outputs[:] = at_the_end
        walk_back(run.plan, tape, adjoints.ctypes.data - run.weights.ctypes.data, sums)


def _segments(run: PairedRun) -> tuple[list[int], Tape]:
    """The slots at which an epoch's segments begin and end, and a tape that holds any of them."""
    options, width = run.options, run.weights.shape[2]
    lengths = np.concatenate([np.diff(batch.offsets) for batch in run.text.batches()])
    usual, most = 1.0, 1
    if options.architecture == "skipgram":
        usual, most = (
            min(options.window + 1, lengths.mean()),
            min(2 * options.window, lengths.max()),
        )
    size = attribution.segment_words(run.weights.nbytes, width, options.negatives, usual)
    before = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    starts = np.searchsorted(before, np.arange(0, before[-1], size))
    bounds = np.unique([0, *starts, len(lengths)])
    # Room for the most predictions that there can be. Memory that is never written costs none.
    words = int(np.diff(before[bounds]).max())
    count, targets = words * most + 1, options.negatives + 1
    drawn = Predictions(
        np.zeros(words, np.int64),
        np.zeros((count, 3), np.int64),
        np.zeros(count, np.float32),
        np.zeros((count, targets), np.int64),
    )
    errors, slopes = np.zeros((2, count, targets), np.float32)
    slots, hidden = np.zeros(count, np.int64), aligned_zeros((count, width))
    return bounds.tolist(), Tape(drawn, slots, hidden, errors, slopes, np.zeros(2, np.int64))


def _new_state(
    run: PairedRun, gradients: Sequence[Model]
) -> tuple[NDArray[np.float32], list[ScoreState]]:
    """One array, which a checkpoint can save, and each score's parts of it."""
    sentences, marks = run.text.sentences, attribution.MARKED_WORDS
    sizes = [run.weights.size, 2 * sentences, 2 * len(run.words), *[sentences * marks] * 2]
    state = aligned_zeros((len(gradients), -(-sum(sizes) // _LINE) * _LINE))
    ids = {word: number for number, word in enumerate(run.words)}
    by_score = []
    for row, gradient in zip(state, gradients, strict=True):
        flat, by_sentence, by_word, words, parts, _ = np.split(row, np.cumsum(sizes))
        adjoints = flat.reshape(run.weights.shape)
        for adjoint, slopes in zip(adjoints, (gradient.vectors, gradient.contexts), strict=True):
            adjoint[[ids[word] for word in gradient.words], : run.options.dimensions] = slopes
        sums = Sums(
            by_sentence.view(np.float64),
            by_word.view(np.float64),
            words.view(np.int32).reshape(-1, marks),
            parts.reshape(-1, marks),
        )
        by_score.append((adjoints, sums))
    return state, by_score

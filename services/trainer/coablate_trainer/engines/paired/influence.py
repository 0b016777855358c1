"""Differentiates a whole training, segment by segment from its end."""

from collections.abc import Callable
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


def differentiate(
    run: PairedRun,
    gradient: Model,
    folder: Path,
    report_progress: Callable[[float], None],
    checkpoint: Checkpoint,
) -> Influence:
    """Each sentence's influence on a score.

    `run` has not trained yet. The snapshots go in `folder`.
    """
    bounds, tape = _segments(run)
    segments = [
        (epoch, start, end)
        for epoch in range(run.options.epochs)
        for start, end in pairwise(bounds)
    ]
    state, adjoints, sums = _new_state(run, gradient)
    # After a break, the snapshots are made again on the way to the first segment that is left.
    left = len(segments) - checkpoint.restore(state)
    legs = list(attribution.legs(left, attribution.snapshots(run.weights.nbytes)))
    done, total = 0, sum(leg.work for leg in legs)

    def learn(segment: int, tape: Tape | None = None) -> None:
        nonlocal done
        report_progress(done / total)
        epoch, start, end = segments[segment]
        for batch in run.text.batches(start, end):
            run.learn(batch, epoch, tape)
        done += attribution.TAPED_WORK if tape else 1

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
        walk_back(run.plan, tape, adjoints.ctypes.data - run.weights.ctypes.data, sums)
        checkpoint.save_if_due(state, len(segments) - leg.segment)
    checkpoint.discard()
    return Influence(*sums)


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
    run: PairedRun, gradient: Model
) -> tuple[NDArray[np.float32], NDArray[np.float32], Sums]:
    """One array, which a checkpoint can save, and its parts: the adjoints and the sums."""
    sentences, marks = run.text.sentences, attribution.MARKED_WORDS
    ends = np.cumsum([run.weights.size, 2 * sentences, 2 * len(run.words), sentences * marks])
    state = aligned_zeros((ends[-1] + sentences * marks,))
    flat, by_sentence, by_word, words, parts = np.split(state, ends)
    adjoints = flat.reshape(run.weights.shape)
    ids = {word: number for number, word in enumerate(run.words)}
    for adjoint, slopes in zip(adjoints, (gradient.vectors, gradient.contexts), strict=True):
        adjoint[[ids[word] for word in gradient.words], : run.options.dimensions] = slopes
    sums = Sums(
        by_sentence.view(np.float64),
        by_word.view(np.float64),
        words.view(np.int32).reshape(-1, marks),
        parts.reshape(-1, marks),
    )
    return state, adjoints, sums

"""Goes back through a tape of predictions, and finds each one's influence on a score.

A row's adjoint is the derivative of the score with respect to that row, at the moment that the pass
has reached. docs/explain.md has the derivation.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from coablate_trainer.engines.paired import kernel, rows
from coablate_trainer.engines.paired.compiling import cached_njit
from coablate_trainer.engines.paired.kernel import KernelPlan, Tape
from coablate_trainer.engines.paired.rows import (
    LINE_BYTES,
    add_into,
    descend,
    pass_back,
    plus,
    prefetch,
    times,
    undo,
    zeros,
)


class Sums(NamedTuple):
    """The parts of an `Influence`, while they are added up."""

    by_sentence: NDArray[np.float64]
    by_word: NDArray[np.float64]
    marked_words: NDArray[np.int32]
    marked_parts: NDArray[np.float32]


@cached_njit(kernel, rows, nogil=True, error_model="numpy")
def walk_back(plan: KernelPlan, tape: Tape, shift: int, sums: Sums) -> None:
    """Go through a tape backwards, and add up the influences.

    A row's adjoint lies `shift` bytes from it. The output rows are put back as they were.
    """
    inputs, spans, _, outputs = tape.drawn
    lines, size, targets = plan.lines, len(plan.lines) * LINE_BYTES, plan.negatives + 1
    changes = np.empty(targets, np.float32)
    # The predicted words of the sentence in hand, and their parts. A sentence has few.
    words, parts, held = np.empty(64, np.int32), np.empty(64, np.float32), 0
    for signed in range(tape.filled[1] - 1, -1, -1):
        number, previous = np.uint64(signed), np.uint64(max(signed - 1, 0))
        start, end, centre = spans[number, 0], spans[number, 1], spans[number, 2]
        hidden = np.int64(tape.hidden.ctypes.data) + signed * size
        prefetch(inputs[max(centre - plan.window - 1, 0)] + shift, lines)
        prefetch(hidden - 2 * size, lines)
        pull, count = zeros(lines), 0
        for place in range(start, end):
            if place != centre:
                pull = plus(pull, inputs[np.uint64(place)] + shift)
                count += 1
        # A row can be among the targets twice, so they are undone in the reverse order.
        push, influence = zeros(lines), np.float32(0)
        for step in range(targets):
            target = np.uint64(targets - 1 - step)
            row, error = outputs[number, target], tape.errors[number, target]
            upcoming = outputs[previous, target] + shift
            derivative = undo(row, row + shift, error, hidden, pull, upcoming)
            push = descend(row + shift, error, pull, push, upcoming)
            influence += derivative * error
            changes[target] = derivative * tape.slopes[number, target]
        for column in range(targets):
            row, upcoming = outputs[number, column], outputs[previous, column]
            push = pass_back(row, row + shift, changes[column], hidden, push, upcoming)
        push = times(push, np.float32(1) / np.float32(count))
        for place in range(start, end):
            if place != centre:
                add_into(inputs[np.uint64(place)] + shift, push)

        slot, word = tape.slots[number], (outputs[number, 0] - plan.outputs) // size
        sums.by_sentence[slot] += influence
        sums.by_word[word] += influence
        if not held or words[held - 1] != word:
            words[held], parts[held] = word, 0
            held += 1
        parts[held - 1] += influence
        if held == len(words) or signed == 0 or tape.slots[previous] != slot:
            _mark(sums.marked_words[slot], sums.marked_parts[slot], words[:held], parts[:held])
            held = 0


@njit(inline="always", error_model="numpy")
def _mark(
    marked: NDArray[np.int32],
    sizes: NDArray[np.float32],
    words: NDArray[np.int32],
    parts: NDArray[np.float32],
) -> None:
    """Add to the marked words' parts. Another word takes the place of one with a smaller part."""
    for n in range(len(words)):
        for place in range(len(marked)):
            if marked[place] == words[n]:
                sizes[place] += parts[n]
                parts[n] = 0
    for n in range(len(words)):
        least = 0
        for place in range(len(marked)):
            if marked[place] == words[n]:
                least = place
                parts[n] += sizes[place]
                sizes[place] = 0
                break
            if abs(sizes[place]) < abs(sizes[least]):
                least = place
        if abs(parts[n]) > abs(sizes[least]):
            marked[least], sizes[least] = words[n], parts[n]

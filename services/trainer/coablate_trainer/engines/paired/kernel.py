"""Trains on a batch of sentences, one prediction after another, as word2vec does.

A sentence's slot is its place in the training order. Every draw for it comes from the epoch's key
and its slot, so no other sentence can change them.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from coablate_trainer.engines.paired import draws, rows
from coablate_trainer.engines.paired.compiling import cached_njit
from coablate_trainer.engines.paired.draws import below, draw, low_half, noise_word
from coablate_trainer.engines.paired.rows import (
    LINE_BYTES,
    add_into,
    bytes_of,
    last_zero_tile,
    learn_tile,
    plus,
    prefetch,
    put,
    stream,
    times,
    two_dots,
    zero_tile,
)

_SENTENCE, _POOL = 0, 1
# Predictions are drawn ahead of the arithmetic, so that their rows can be fetched in time.
_PREDICTIONS_AHEAD = 256
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)


class KernelPlan(NamedTuple):
    """The kernel's fixed parameters: the weight matrices, sampling tables and window."""

    # The addresses of the two matrices, and a zero for each cache line of a row.
    inputs: int
    outputs: int
    lines: tuple[int, ...]
    keep: NDArray[np.int64]
    aliases: NDArray[np.uint32]
    skipgram: bool
    window: int
    negatives: int
    # So many neighbouring slots take their negatives from one sample of so many noise words,
    # whose rows then stay in the cache.
    pool_slots: int
    pool_words: int


class Predictions(NamedTuple):
    """Predictions that have been drawn, in their order."""

    # The input rows of the words that survived subsampling.
    inputs: NDArray[np.int64]
    # For each prediction: its context's start and end in `inputs`, and its own word's place there.
    spans: NDArray[np.int64]
    rates: NDArray[np.float32]
    # For each prediction: the output row of its word, and those of its negatives.
    outputs: NDArray[np.int64]


class Tape(NamedTuple):
    """All that the backward pass needs of some predictions."""

    drawn: Predictions
    # For each prediction: its sentence's slot, and its mean context, on whole cache lines.
    slots: NDArray[np.int64]
    hidden: NDArray[np.float32]
    # For each of its output rows: the error, and the error's derivative with respect to the score.
    errors: NDArray[np.float32]
    slopes: NDArray[np.float32]
    # The numbers of `drawn.inputs` and of predictions so far.
    filled: NDArray[np.int64]


class _Room(NamedTuple):
    """Working memory for one prediction."""

    errors: NDArray[np.float32]
    # The input rows of its context, and bytes enough to hold their mean on whole cache lines.
    context: NDArray[np.int64]
    hidden: NDArray[np.uint8]


@cached_njit(draws, rows, nogil=True, error_model="numpy")
def train_sentences(
    plan: KernelPlan,
    words: NDArray[np.int32],
    offsets: NDArray[np.int32],
    rates: NDArray[np.float32],
    first_slot: int,
    epoch_key: int,
    tape: Tape | None,
) -> None:
    """Train on some sentences.

    Sentence n is `words[offsets[n]:offsets[n + 1]]`. Ids past the vocabulary are passed over.

    numba compiles it apart for a tape of None, with none of the recording.
    """
    keep, aliases, size = plan.keep, plan.aliases, len(plan.lines) * LINE_BYTES
    longest = 0
    for sentence in range(len(rates)):
        longest = max(longest, offsets[sentence + 1] - offsets[sentence])
    most = _PREDICTIONS_AHEAD + longest * (min(2 * plan.window, longest) if plan.skipgram else 1)
    inputs, spans = np.empty(most, np.int64), np.empty((most, 3), np.int64)
    steps, outputs = np.empty(most, np.float32), np.zeros((most + 1, plan.negatives + 1), np.int64)
    kept, keys = np.empty(longest, np.int64), np.empty(longest, np.int64)
    errors, context = np.empty(plan.negatives + 1, np.float32), np.empty(longest, np.int64)
    room = _Room(errors, context, np.empty(size + LINE_BYTES, np.uint8))
    pool, pool_number = np.empty(plan.pool_words, np.int64), -1
    known = drawn = np.int64(0)
    if tape is not None:
        inputs, spans, steps, outputs = tape.drawn
        known, drawn = tape.filled
    learnt = drawn
    for sentence in range(len(rates)):
        slot = first_slot + sentence
        sentence_key = draw(draw(epoch_key, _SENTENCE), slot)
        if pool_number != slot // plan.pool_slots:
            pool_number = slot // plan.pool_slots
            pool_key = draw(draw(epoch_key, _POOL), pool_number)
            for member in range(len(pool)):
                pool[member] = plan.outputs + noise_word(draw(pool_key, member), aliases) * size
        length = 0
        for position in range(offsets[sentence + 1] - offsets[sentence]):
            word, key = words[offsets[sentence] + position], draw(sentence_key, position)
            if word < len(keep):
                kept[length], keys[length] = word, key
                length += low_half(key) < keep[word]
        if length < 2:
            length = 0
        for centre in range(length):
            inputs[known + centre] = plan.inputs + kept[centre] * size
            reach = 1 + below(keys[centre], plan.window)
            start, end = max(centre - reach, 0), min(centre + reach + 1, length)
            # CBOW predicts the word once from its context; skip-gram once from each word of it.
            for source in range(start, end if plan.skipgram else start + 1):
                if plan.skipgram and source == centre:
                    continue
                spans[drawn, 0] = known + source
                spans[drawn, 1] = known + (source + 1 if plan.skipgram else end)
                spans[drawn, 2] = known + centre
                steps[drawn] = rates[sentence]
                if tape is not None:
                    tape.slots[drawn] = slot
                outputs[drawn, 0] = plan.outputs + kept[centre] * size
                key = draw(keys[centre], source - start)
                for negative in range(1, plan.negatives + 1):
                    chosen = np.uint64(below(draw(key, negative), plan.pool_words))
                    outputs[np.uint64(drawn), np.uint64(negative)] = pool[chosen]
                drawn += 1
        known += length
        if drawn - learnt >= _PREDICTIONS_AHEAD or sentence == len(rates) - 1:
            ahead = Predictions(inputs[:known], spans[:drawn], steps, outputs)
            _learn(ahead, learnt, room, plan.lines, plan.window, tape)
            if tape is None:
                known = drawn = np.int64(0)
            learnt = drawn
    if tape is not None:
        tape.filled[0], tape.filled[1] = known, drawn


@njit(inline="always", error_model="numpy")
def sigmoid(score: np.float32) -> np.float32:
    """The logistic function, within 0.0002.

    It is smooth: a table's steps would magnify two arms' small differences.
    """
    step = min(max(score, np.float32(-16)), np.float32(16)) * np.float32(-1 / 64)
    power = _ONE + step * (_ONE + step * _HALF)
    for _ in range(6):
        power *= power
    return _ONE / (_ONE + power)


@njit(inline="always", error_model="numpy")
def _sigmoid_slope(score: np.float32, chance: np.float32) -> np.float32:
    """The derivative of `sigmoid` itself, which has given `chance` for this score."""
    step = score * np.float32(-1 / 64)
    slope = chance * (_ONE - chance) * (_ONE + step) / (_ONE + step * (_ONE + step * _HALF))
    return slope if abs(score) < np.float32(16) else _ZERO


@njit(error_model="numpy")
def _learn(
    ahead: Predictions,
    first: int,
    room: _Room,
    lines: tuple[int, ...],
    window: int,
    tape: Tape | None,
) -> None:
    inputs, spans, rates, outputs = ahead
    errors, context, size = room.errors, room.context, len(lines) * LINE_BYTES
    hidden = (np.int64(room.hidden.ctypes.data) + LINE_BYTES - 1) & -LINE_BYTES
    tile, last_tile = zero_tile(lines), last_zero_tile(lines)
    last = size - bytes_of(last_tile)
    for number in range(np.uint64(first), np.uint64(len(spans))):
        following = number + np.uint64(1)
        start, end, centre = spans[number, 0], spans[number, 1], spans[number, 2]
        prefetch(inputs[min(centre + window + 1, len(inputs) - 1)], lines)
        count = np.uint64(0)
        for place in range(start, end):
            context[count] = inputs[np.uint64(place)]
            count += np.uint64(place != centre)
        for offset in range(0, last, bytes_of(tile)):
            _average(tile, offset, context, count, hidden)
        _average(last_tile, last, context, count, hidden)
        if tape is not None:
            stream(np.int64(tape.hidden.ctypes.data) + np.int64(number) * size, hidden, lines)
        # The scores, which the errors then replace.
        for one in range(0, len(errors), 2):
            other = min(one + 1, len(errors) - 1)
            targets = outputs[number, one], outputs[number, other]
            upcoming = outputs[following, one], outputs[following, other]
            errors[one], errors[other] = two_dots(hidden, targets, upcoming, lines)
        for target in range(len(errors)):
            row, score = outputs[number, target], errors[target]
            chance = sigmoid(score)
            # A negative that happens to be the word itself teaches nothing.
            wrong = _ZERO if row == outputs[number, 0] else -chance
            errors[target] = rates[number] * (_ONE - chance if target == 0 else wrong)
            if tape is not None:
                teaches = target == 0 or row != outputs[number, 0]
                tape.errors[number, target] = errors[target]
                tape.slopes[number, target] = (
                    -rates[number] * _sigmoid_slope(score, chance) if teaches else _ZERO
                )
        for offset in range(0, last, bytes_of(tile)):
            _update(tile, offset, context, count, hidden, outputs, number, errors)
        _update(last_tile, last, context, count, hidden, outputs, number, errors)


@njit(inline="always", error_model="numpy")
def _average(
    total: Any, offset: int, context: NDArray[np.int64], count: np.uint64, hidden: int
) -> None:
    """Write one tile of the context's mean. `total` is a zero tile."""
    for place in range(count):
        total = plus(total, context[place] + offset)
    put(hidden + offset, times(total, _ONE / np.float32(count)))


@njit(inline="always", error_model="numpy")
def _update(
    gradient: Any,
    offset: int,
    context: NDArray[np.int64],
    count: np.uint64,
    hidden: int,
    outputs: NDArray[np.int64],
    number: int,
    errors: NDArray[np.float32],
) -> None:
    """Move one tile of a prediction's output and input rows. `gradient` is a zero tile."""
    for target in range(len(errors)):
        row = outputs[number, target] + offset
        upcoming = outputs[number + np.uint64(1), target] + offset
        gradient = learn_tile(row, errors[target], hidden + offset, gradient, upcoming)
    for place in range(count):
        add_into(context[place] + offset, gradient)

"""The paired engine's training loop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from math import prod

import numpy as np
from numpy.typing import NDArray

from coablate.plugins.engines import Model, SentenceBatch, TrainingText
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.paired import draws
from coablate_trainer.engines.paired.kernel import KernelPlan, Tape, train_sentences
from coablate_trainer.engines.paired.rows import LANES, LINE_BYTES
from coablate_trainer.word2vec import Word2VecOptions

# A pool of noise words fits the second-level cache. It is replaced after about this many draws:
# at four times as many, analogies suffer.
_POOL_WORDS = 256
_POOL_DRAWS = 2560


class PairedRun:
    """A training's weights and draws. The vocabulary and its tables come from the unedited text."""

    def __init__(self, text: TrainingText, options: Word2VecOptions, seed: int) -> None:
        self.text, self.options, self._seed = text, options, seed
        self.words = text.vocabulary(options.min_count)
        size = len(self.words)
        self.weights = aligned_zeros((2, size, -(-options.dimensions // LANES) * LANES))
        draws.fill_starting_vectors(
            self.model.vectors, text.shared_vocabulary(options.min_count), seed
        )
        self.plan = _plan(self.weights, text.shared_counts[:size], text.sentences, options)

    @property
    def model(self) -> Model:
        return Model(self.words, *self.weights[:, :, : self.options.dimensions])

    def rates(self, epoch: int, slots: NDArray[np.int64]) -> NDArray[np.float32]:
        options = self.options
        done = (epoch + slots / self.text.sentences) / options.epochs
        return (options.alpha - (options.alpha - options.min_alpha) * done).astype("f4")

    def learn(self, batch: SentenceBatch, epoch: int, tape: Tape | None = None) -> None:
        first, words, offsets = batch
        rates = self.rates(epoch, first + np.arange(len(offsets) - 1))
        key = draws.draw(self._seed, epoch)
        train_sentences(self.plan, words, offsets, rates, first, key, tape)


def train(
    text: TrainingText,
    options: Word2VecOptions,
    seed: int,
    report_progress: Callable[[float], None],
    checkpoint: Checkpoint,
) -> Model:
    run = PairedRun(text, options, seed)

    def train_part(batch: SentenceBatch, epoch: int, part: int) -> None:
        count = len(batch.offsets) - 1
        start, end = (count * number // options.threads for number in (part, part + 1))
        share = SentenceBatch(batch.first_slot + start, batch.words, batch.offsets[start : end + 1])
        run.learn(share, epoch)

    with ThreadPoolExecutor(options.threads) as threads:
        spread = threads.map if options.threads > 1 else map
        for epoch in range(checkpoint.restore(run.weights), options.epochs):
            for batch in text.batches():
                list(spread(partial(train_part, batch, epoch), range(options.threads)))
                report_progress((epoch + batch.first_slot / text.sentences) / options.epochs)
            if epoch + 1 < options.epochs:
                checkpoint.save_if_due(run.weights, epoch + 1)
    checkpoint.discard()
    return run.model


def aligned_zeros(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """An array that begins a cache line."""
    memory = np.zeros(prod(shape) + LANES, np.float32)
    skipped = -memory.ctypes.data % LINE_BYTES // memory.itemsize
    return memory[skipped : skipped + prod(shape)].reshape(shape)


def _plan(
    weights: NDArray[np.float32],
    counts: NDArray[np.int64],
    sentences: int,
    options: Word2VecOptions,
) -> KernelPlan:
    skipgram = options.architecture == "skipgram"
    length = counts.sum() / sentences
    predictions = length * (min(options.window, length) if skipgram else 1)
    return KernelPlan(
        inputs=weights[0].ctypes.data,
        outputs=weights[1].ctypes.data,
        lines=(0,) * (weights.shape[2] // LANES),
        keep=draws.keep_thresholds(counts, options.sample),
        aliases=draws.noise_aliases(counts),
        skipgram=skipgram,
        window=options.window,
        negatives=options.negatives,
        pool_slots=max(1, int(_POOL_DRAWS / (predictions * options.negatives))),
        pool_words=_POOL_WORDS,
    )

"""The transformer's training loop. Every random choice comes from the seed and the step alone."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor

from coablate.errors import require
from coablate.plugins import LanguageModel, Snapshot, Training
from coablate.plugins.engines import checkpoint_shares
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.transformer.hardware import Hardware, repeatable_hardware
from coablate_trainer.engines.transformer.new_model import NewModel
from coablate_trainer.engines.transformer.pretrained_model import PretrainedModel
from coablate_trainer.engines.transformer.sizes import TransformerOptions
from coablate_trainer.engines.transformer.tokens import TokenText, train_tokenizer
from coablate_trainer.engines.transformer.trainee import Trainee

_WARMING_SHARE = 0.02
_STEPS_BETWEEN_CHECKS = 50
# A shorter training, in weights times tokens, would not win back the time that compiling takes.
_LEAST_WORK_TO_COMPILE = 5e11


def train(job: Training, options: TransformerOptions, checkpoint: Checkpoint) -> LanguageModel:
    """Train a model, and leave it with its tokeniser in the job's folder."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    (job.scratch / "text").mkdir()
    with repeatable_hardware(options.threads) as hardware:
        if job.start:
            # Some pretrained models, such as Pythia, get wrong gradients in bf16.
            hardware = hardware._replace(precision=torch.float32)
        trainee, text = _prepare(job, options, hardware)
        trained = _Loop(job, options, trainee, text, checkpoint).run()
    job.statistics.update(
        hardware.statistics,
        vocabulary=len(trainee.tokenizer),
        tokens=text.size,
        parameters=_parameters(trainee),
    )
    if text.longest > trainee.longest:
        job.notices.append(f"sentences of over {trainee.longest} tokens are cut there in training")
    return trained


def _prepare(
    job: Training, options: TransformerOptions, hardware: Hardware
) -> tuple[Trainee, TokenText]:
    size, file = options.resolved, job.scratch / "text" / "tokens"
    require(
        bool(job.start) == bool(options.start),
        "start must have a model's files if the option `start` names one, and only then.",
    )
    if job.start:
        pretrained = PretrainedModel(job.start, options.start, hardware.device)
        return pretrained, TokenText.sentence_by_sentence(job.text, pretrained.tokenizer, file)
    tokenizer = train_tokenizer(job.text, size.vocabulary)
    text = TokenText.word_by_word(job.text, tokenizer, file)
    model = NewModel(tokenizer, size, options.dropout, job.seed, hardware)
    tokens = options.epochs * job.text.sentences * text.usual_length
    if tokens * _parameters(model) >= _LEAST_WORK_TO_COMPILE:
        job.statistics["compiled"] = int(model.compile())
    return model, text


def _parameters(trainee: Trainee) -> int:
    return sum(matrix.numel() for matrix in trainee.weights())


class _Loop:
    def __init__(
        self,
        job: Training,
        options: TransformerOptions,
        trainee: Trainee,
        text: TokenText,
        checkpoint: Checkpoint,
    ) -> None:
        self._job, self._options, self._trainee, self._text = job, options, trainee, text
        self._checkpoint = checkpoint
        self._batch = options.batch_sentences(text.usual_length)
        batches = math.ceil(job.text.sentences / self._batch)
        self._order = list(_batch_numbers(batches, options.epochs, job.seed))
        # The step after which each unfinished model of a learning curve is taken.
        shares = checkpoint_shares(job.checkpoints)[:-1]
        self._stops = [max(round(share * len(self._order)), 1) for share in shares]

    def run(self) -> LanguageModel:
        job, trainee, steps = self._job, self._trainee, len(self._order)
        resumed = self._resume()
        for step in range(resumed + 1, steps + 1):
            job.report_progress((step - 1) / steps)
            self._learn(step)
            if step in self._stops:
                self._save(self._folder(step))
                self._checkpoint.part(step).save(_flat(trainee.weights()), step)
            if self._checkpoint.is_due:
                self._checkpoint.save_if_due(_flat(trainee.weights() + trainee.moments()), step)
        self._save(job.scratch)
        self._checkpoint.discard()
        job.statistics.update(steps=steps, resumed_steps=resumed, batch=self._batch)
        words = job.text.shared_size * self._options.epochs
        earlier = [Snapshot(words * step // steps, self._folder(step)) for step in self._stops]
        return LanguageModel(job.scratch, earlier, words)

    def _learn(self, step: int) -> None:
        number, steps = self._order[step - 1], len(self._order)
        if self._options.dropout:
            # torch keeps only 32 bits of a seed.
            torch.manual_seed(np.random.SeedSequence([self._job.seed, step]).generate_state(1)[0])
        self._trainee.learn(
            self._text.sentences(number * self._batch, (number + 1) * self._batch),
            # A constant, so that a longer sentence takes no weight from its neighbours.
            scale=1 / (self._batch * self._text.usual_length),
            rate=self._options.resolved.learning_rate * _rate((step - 0.5) / steps),
            step=step,
        )
        if step % _STEPS_BETWEEN_CHECKS == 0 or step == steps:
            require(
                all(matrix.isfinite().all() for matrix in self._trainee.weights()),
                "training diverged. Lower the option `learning_rate`.",
            )

    def _folder(self, step: int) -> Path:
        return self._job.scratch / f"step-{step}"

    def _save(self, folder: Path) -> None:
        self._trainee.save(folder)
        self._trainee.tokenizer.save_pretrained(folder)

    def _resume(self) -> int:
        """Take up an earlier attempt with its unfinished models, and return its number of steps."""
        weights, moments = self._trainee.weights(), self._trainee.moments()
        state = _flat(weights + moments)
        steps = self._checkpoint.restore(state)
        earlier = np.empty(_parameters(self._trainee), np.float32)
        stops = [stop for stop in self._stops if stop <= steps]
        if not all(self._checkpoint.part(stop).restore(earlier) for stop in stops):
            return 0
        for stop in stops:
            self._checkpoint.part(stop).restore(earlier)
            _fill(weights, earlier)
            self._save(self._folder(stop))
        _fill(weights + moments, state)
        return steps


def _batch_numbers(count: int, epochs: int, seed: int) -> Iterator[int]:
    """The batches' numbers in training order.

    A batch keeps its sentences' places, and each epoch takes the batches in a new order.
    """
    for epoch in range(epochs):
        yield from np.random.default_rng([seed, epoch]).permutation(count).tolist()


def _rate(done: float) -> float:
    """The share of the learning rate at a step.

    It rises, and then falls to nothing, so that the last batches leave little noise.
    """
    return min(done / _WARMING_SHARE, (1 - done) / (1 - _WARMING_SHARE))


def _flat(tensors: Sequence[Tensor]) -> NDArray[np.float32]:
    return np.concatenate([tensor.cpu().numpy() for tensor in tensors], axis=None)


def _fill(tensors: Sequence[Tensor], values: NDArray[np.float32]) -> None:
    parts = torch.from_numpy(values).split([tensor.numel() for tensor in tensors])
    for tensor, part in zip(tensors, parts, strict=True):
        tensor.copy_(part.view_as(tensor))

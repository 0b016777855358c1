"""The transformer's training loop. Every random choice comes from the seed and the step alone."""

from pathlib import Path

import numpy as np
import torch
import transformers

from coablate.errors import require
from coablate.plugins import LanguageModel, Snapshot, Training
from coablate.plugins.engines import checkpoint_shares
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.transformer.batches import Sentence
from coablate_trainer.engines.transformer.hardware import Hardware, repeatable_hardware
from coablate_trainer.engines.transformer.new_model import NewModel
from coablate_trainer.engines.transformer.pretrained_model import PretrainedModel
from coablate_trainer.engines.transformer.schedule import Schedule
from coablate_trainer.engines.transformer.sizes import TransformerOptions
from coablate_trainer.engines.transformer.tokens import TokenText, train_tokenizer
from coablate_trainer.engines.transformer.trainee import Trainee, fill, flattened

_STEPS_BETWEEN_CHECKS = 50
# A shorter training, in weights times tokens, would not win back the time that compiling takes.
_LEAST_WORK_TO_COMPILE = 5e11


def train(job: Training, options: TransformerOptions, checkpoint: Checkpoint) -> LanguageModel:
    """Train a model, and leave it with its tokeniser in the job's folder."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    require(
        bool(job.start) == bool(options.start),
        "start must have a model's files if the option `start` names one, and only then.",
    )
    with repeatable_hardware(options.threads) as hardware:
        trainee: Trainee
        if job.start:
            # Some pretrained models, such as Pythia, get wrong gradients in bf16.
            hardware = hardware._replace(precision=torch.float32)
            trainee = PretrainedModel(job.start, options.start, hardware.device)
            text = TokenText.sentence_by_sentence(job.text, trainee.tokenizer, _token_file(job))
        else:
            trainee, text = new_model_and_text(job, options, hardware)
        trained = _Loop(job, options, trainee, text, checkpoint).run()
    job.statistics.update(
        hardware.statistics(is_compiled=bool(job.statistics["compiled"])),
        vocabulary=len(trainee.tokenizer),
        tokens=text.size,
        parameters=_parameters(trainee),
    )
    if text.longest > trainee.longest:
        job.notices.append(f"sentences of over {trainee.longest} tokens are cut there in training")
    return trained


def _token_file(job: Training) -> Path:
    """It lies in a subfolder, which is not stored with the model."""
    (job.scratch / "text").mkdir()
    return job.scratch / "text" / "tokens"


def new_model_and_text(
    job: Training, options: TransformerOptions, hardware: Hardware
) -> tuple[NewModel, TokenText]:
    """An untrained model, and the text in its tokens."""
    size = options.resolved
    tokenizer = train_tokenizer(job.text, size.vocabulary)
    text = TokenText.word_by_word(job.text, tokenizer, _token_file(job))
    model = NewModel(tokenizer, size, options.dropout, job.seed, hardware)
    # For `plan`, whose trial has too little text to fill the vocabulary.
    unused = 2 * size.width * max(size.vocabulary - len(tokenizer), 0)
    job.statistics["most_parameters"] = _parameters(model) + unused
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
        self._schedule = Schedule(job, options, text.usual_length)
        # The step after which each unfinished model of a learning curve is taken.
        shares = checkpoint_shares(job.checkpoints)[:-1]
        self._stops = [max(round(share * self._schedule.steps), 1) for share in shares]

    def run(self) -> LanguageModel:
        job, trainee, steps = self._job, self._trainee, self._schedule.steps
        resumed = self._resume()
        for step in range(resumed + 1, steps + 1):
            job.report_progress((step - 1) / steps)
            self._learn(step)
            if step in self._stops:
                self._save(self._folder(step))
                self._checkpoint.part(step).save(flattened(trainee.weights()), step)
            if self._checkpoint.is_due:
                self._checkpoint.save_if_due(flattened(trainee.weights() + trainee.moments()), step)
        self._save(job.scratch)
        self._checkpoint.discard()
        job.statistics.update(steps=steps, resumed_steps=resumed, batch=self._schedule.batch)
        words = job.text.shared_size * self._options.epochs
        earlier = [Snapshot(words * step // steps, self._folder(step)) for step in self._stops]
        return LanguageModel(job.scratch, earlier, words)

    def _learn(self, step: int) -> None:
        schedule = self._schedule
        if self._options.dropout:
            # torch keeps only 32 bits of a seed.
            torch.manual_seed(np.random.SeedSequence([self._job.seed, step]).generate_state(1)[0])
        self._trainee.learn(self._by_weight(step), schedule.rate(step), step)
        if step % _STEPS_BETWEEN_CHECKS == 0 or step == schedule.steps:
            require(
                all(matrix.isfinite().all() for matrix in self._trainee.weights()),
                "training diverged. Lower the option `learning_rate`.",
            )

    def _by_weight(self, step: int) -> dict[float, list[Sentence]]:
        places, weights = np.array(self._schedule.places(step)), self._job.sentence_weights
        if weights is None or step not in self._schedule.last_part:
            return {1: self._text.sentences(places)}
        kept = np.unique(weights[places])
        return {w: self._text.sentences(places[weights[places] == w]) for w in kept.tolist() if w}

    def _folder(self, step: int) -> Path:
        return self._job.scratch / f"step-{step}"

    def _save(self, folder: Path) -> None:
        self._trainee.save(folder)
        self._trainee.tokenizer.save_pretrained(folder)

    def _resume(self) -> int:
        """Take up an earlier attempt with its unfinished models, and return its number of steps."""
        weights, moments = self._trainee.weights(), self._trainee.moments()
        state = flattened(weights + moments)
        steps = self._checkpoint.restore(state)
        earlier = np.empty(_parameters(self._trainee), np.float32)
        stops = [stop for stop in self._stops if stop <= steps]
        # All are checked before any weight changes, and together they might not fit in memory.
        if not all(self._checkpoint.part(stop).restore(earlier) for stop in stops):
            return 0
        for stop in stops:
            self._checkpoint.part(stop).restore(earlier)
            fill(weights, earlier)
            self._save(self._folder(stop))
        fill(weights + moments, state)
        return steps

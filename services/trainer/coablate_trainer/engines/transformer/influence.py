"""Differentiates a transformer's training, segment by segment from its end."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from coablate.data import attribution
from coablate.plugins import SentenceModel, Training
from coablate.plugins.engines import Influence
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.transformer.backward import Reversal, TapedStep, tensors_of
from coablate_trainer.engines.transformer.hardware import repeatable_hardware
from coablate_trainer.engines.transformer.new_model import NewModel
from coablate_trainer.engines.transformer.optimizer import State, starting_state, stepped
from coablate_trainer.engines.transformer.schedule import Schedule
from coablate_trainer.engines.transformer.score_gradient import SentenceSum
from coablate_trainer.engines.transformer.sizes import TransformerOptions
from coablate_trainer.engines.transformer.tokens import TokenText, word_sizes
from coablate_trainer.engines.transformer.trainee import fill, flattened
from coablate_trainer.engines.transformer.training import new_model_and_text
from coablate_trainer.word_influences import by_word_and_sentence


def differentiate(
    job: Training,
    scores: Sequence[SentenceModel],
    options: TransformerOptions,
    checkpoint: Checkpoint,
) -> list[Influence]:
    """Each sentence's influence on each score, through the last `job.last_share` of the steps."""
    with repeatable_hardware(options.threads) as hardware:
        model, text = new_model_and_text(job, options, hardware)
        sums = [SentenceSum(model, score) for score in scores]
        by_token = _Pass(job, options, model, text, sums, checkpoint).run()
    sizes = word_sizes(model.tokenizer, job.text.vocabulary())
    return [by_word_and_sentence(job.text, sizes, of_score) for of_score in by_token]


class _Pass:
    def __init__(
        self,
        job: Training,
        options: TransformerOptions,
        model: NewModel,
        text: TokenText,
        scores: Sequence[SentenceSum],
        checkpoint: Checkpoint,
    ) -> None:
        self._job, self._model, self._text, self._scores = job, model, text, scores
        self._schedule, self._checkpoint = Schedule(job, options, text.usual_length), checkpoint
        parameters = sum(matrix.numel() for matrix in model.weights())
        self._snapshots = attribution.snapshots(attribution.state_bytes(parameters))
        steps, length = self._schedule.last_part, attribution.segment_steps(parameters)
        self._segments = [steps[start : start + length] for start in range(0, len(steps), length)]
        self._adjoints = [_zeros_like(model.state) for _ in scores]
        self._by_token = torch.zeros(len(scores), text.size)
        self._work_done, self._work = 0, 1

    def run(self) -> NDArray[np.float32]:
        """By score and token, the influences."""
        segments, scores = self._segments, len(self._scores)
        # After a break, the snapshots are made again on the way to the first segment that is left.
        resumed = self._resume()
        legs = list(attribution.legs(len(segments) - resumed, self._snapshots))
        before = range(1, self._schedule.last_part.start)
        self._work = len(before) + sum(
            sum(map(len, segments[leg.start : leg.segment]))
            + len(segments[leg.segment]) * attribution.taped_work(scores)
            for leg in legs
        )
        self._train(before)
        self._save_snapshot(0)
        for leg in legs:
            self._reach(leg)
            tape = [self._take(step) for step in segments[leg.segment]]
            if leg.segment == len(segments) - 1:
                self._start_from_the_scores()
            while tape:
                self._go_back(tape.pop())
            if self._checkpoint.is_due:
                self._checkpoint.save(flattened(self._found()), len(segments) - leg.segment)
        self._checkpoint.discard()
        self._job.statistics.update(steps=len(self._schedule.last_part), resumed_segments=resumed)
        return np.asarray(self._by_token)

    def _found(self) -> list[torch.Tensor]:
        """All that a later attempt needs."""
        return [self._by_token, *(m for adjoint in self._adjoints for m in tensors_of(adjoint))]

    def _resume(self) -> int:
        found = flattened(self._found())
        segments = self._checkpoint.restore(found)
        fill(self._found(), found)
        return segments

    def _save_snapshot(self, segment: int) -> None:
        flattened(tensors_of(self._model.state)).tofile(self._job.scratch / str(segment))

    def _reach(self, leg: attribution.Leg) -> None:
        """Bring the model to the start of the leg's segment."""
        folder = self._job.scratch
        fill(tensors_of(self._model.state), np.fromfile(folder / str(leg.start), np.float32))
        for segment in range(leg.start, leg.segment):
            self._train(self._segments[segment])
            if segment + 1 in leg.stops:
                self._save_snapshot(segment + 1)
        (folder / str(leg.segment)).unlink(missing_ok=True)

    def _train(self, steps: range) -> None:
        for step in steps:
            self._take(step)

    def _take(self, step: int) -> TapedStep:
        self._advance()
        model, rate = self._model, self._schedule.rate(step)
        sentences = self._text.sentences(np.array(self._schedule.places(step)))
        taped = TapedStep(step, rate, sentences, model.state, model.gradients(sentences))
        model.state = stepped(model.state, taped.gradients, rate, step)
        return taped

    def _start_from_the_scores(self) -> None:
        for adjoint, score in zip(self._adjoints, self._scores, strict=True):
            adjoint.weights.update(score.gradient())

    def _go_back(self, step: TapedStep) -> None:
        reversal = Reversal(self._model, step)
        tokens = self._text.token_numbers(self._schedule.places(step.number))
        for number, by_token in enumerate(self._by_token.numpy()):
            self._advance(attribution.taped_work(1) - 1)
            self._adjoints[number], by_target = reversal.carry(self._adjoints[number])
            np.add.at(by_token, tokens, by_target)

    def _advance(self, work: int = 1) -> None:
        self._job.report_progress(self._work_done / self._work)
        self._work_done += work


def _zeros_like(state: State) -> State:
    return starting_state({name: torch.zeros_like(m) for name, m in state.weights.items()})

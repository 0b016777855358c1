"""A pretrained model whose training is continued, with its own architecture and tokeniser."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from coablate.nlp.language_models import load_causal_model
from coablate_trainer.engines.transformer.batches import PADDING, Sentence
from coablate_trainer.engines.transformer.sizes import CONTEXT

# Its predictions take this many times the vocabulary, in floats.
_TOKENS_IN_A_PASS = 1024
_MOMENTS = ("exp_avg", "exp_avg_sq", "step")


class PretrainedModel:
    """The `Trainee` of any causal model that `transformers` loads. It is trained with Adam."""

    def __init__(self, folder: Path, name: str, device: torch.device) -> None:
        loaded = load_causal_model(folder, name)
        # It stays in the mode for scoring, which turns its dropout off.
        self._model, self.tokenizer = loaded.model.to(device), loaded.tokenizer
        self._start, self._device = loaded.start, device
        end = self.tokenizer.eos_token_id
        self._end = [] if end is None else [end]
        self.longest = min(loaded.context, CONTEXT) - len(self._start)
        self._optimizer = torch.optim.Adam(self._model.parameters(), betas=(0.9, 0.99), fused=True)
        # It would make its state only in its first step, which is too late to restore one.
        for matrix in self._model.parameters():
            matrix.grad = torch.zeros_like(matrix)
            state = torch.zeros_like(matrix), torch.zeros_like(matrix), matrix.new_zeros(())
            self._optimizer.state[matrix] = dict(zip(_MOMENTS, state, strict=True))

    def learn(self, by_weight: Mapping[float, Sequence[Sentence]], rate: float, step: int) -> None:
        self._optimizer.zero_grad(set_to_none=False)
        for weight, sentences in by_weight.items():
            self._add_gradient(sentences, weight)
        self._optimizer.param_groups[0]["lr"] = rate
        self._optimizer.step()

    def _add_gradient(self, sentences: Sequence[Sentence], weight: float) -> None:
        for rows in self._passes(sentences):
            logits = self._model(rows[:, :-1].clamp(min=0), use_cache=False).logits
            # The tokens of the start are given, and so are not learnt.
            given = len(self._start)
            predicted, true = logits[:, given - 1 :].flatten(0, 1), rows[:, given:].flatten()
            losses = functional.cross_entropy(
                predicted, true, ignore_index=PADDING, reduction="none"
            )
            (losses.sum() * weight).backward()

    def _passes(self, sentences: Sequence[Sentence]) -> Iterator[Tensor]:
        """Rows of like length, a sentence each: not every architecture can keep two apart."""
        waiting = [
            torch.tensor([*self._start, *[*sentence.tolist(), *self._end][: self.longest + 1]])
            for sentence in sorted(sentences, key=len, reverse=True)
        ]
        while waiting:
            count = max(_TOKENS_IN_A_PASS // len(waiting[0]), 1)
            rows = pad_sequence(waiting[:count], batch_first=True, padding_value=PADDING)
            waiting = waiting[count:]
            yield rows.to(self._device)

    def weights(self) -> list[Tensor]:
        return [matrix.detach() for matrix in self._model.parameters()]

    def moments(self) -> list[Tensor]:
        return [state[name] for state in self._optimizer.state.values() for name in _MOMENTS]

    def save(self, folder: Path) -> None:
        self._model.save_pretrained(folder)

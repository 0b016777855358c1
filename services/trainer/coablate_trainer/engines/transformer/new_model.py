"""A model that is trained from scratch."""

import logging
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from coablate_trainer.engines.transformer import network
from coablate_trainer.engines.transformer.batches import PADDING, Sentence, in_parts, pack
from coablate_trainer.engines.transformer.hardware import Hardware
from coablate_trainer.engines.transformer.network import HEAD, Kernels, Weights
from coablate_trainer.engines.transformer.optimizer import starting_state, stepped
from coablate_trainer.engines.transformer.sizes import CONTEXT, Size

_TOKENS_IN_A_PASS = 8192
# On a processor, the head's predictions for so many tokens still fit the cache.
_TOKENS_AT_THE_HEAD = 192


class Slope(NamedTuple):
    """The loss of some sentences, at some weights."""

    # Of their summed loss.
    gradients: Weights
    # By target, as `Rows.numbers` counts them, its probability. It is 1 for one that is cut off.
    probabilities: NDArray[np.float64]


class NewModel:
    """The `Trainee` of `network` and `optimizer`."""

    longest = CONTEXT - 1

    def __init__(
        self, tokenizer: Any, size: Size, dropout: float, seed: int, hardware: Hardware
    ) -> None:
        self.tokenizer, self.size, self._dropout = tokenizer, size, dropout
        self._hardware, self._kernels = hardware, Kernels()
        weights = network.starting_weights(size, len(tokenizer), seed)
        self.state = starting_state({name: m.to(hardware.device) for name, m in weights.items()})

    def compile(self) -> bool:
        """Use compiled kernels from now on, if this machine can make them."""
        self._kernels = _compiled_kernels(self.size, self._dropout, self._hardware)
        return self._kernels != Kernels()

    def learn(self, by_weight: Mapping[float, Sequence[Sentence]], rate: float, step: int) -> None:
        total = {name: torch.zeros_like(matrix) for name, matrix in self.state.weights.items()}
        for weight, sentences in by_weight.items():
            for name, gradient in self.gradients(sentences).items():
                total[name].add_(gradient, alpha=weight)
        self.state = stepped(self.state, total, rate, step)

    def gradients(self, sentences: Sequence[Sentence]) -> Weights:
        """Of their summed loss, at the model's weights and in the training's arithmetic."""
        weights, dropout = self.state.weights, self._dropout
        return slope(
            weights, self.size, sentences, self._kernels, dropout, self._hardware
        ).gradients

    def precise_slope(self, weights: Weights, sentences: Sequence[Sentence]) -> Slope:
        """At any weights, with as many bits as they have, whatever the training's arithmetic is."""
        precise = self._hardware._replace(precision=weights[HEAD].dtype)
        # Compiling anew for a few steps of 64 bits would not pay.
        kernels = self._kernels if precise.precision == torch.float32 else Kernels()
        return slope(weights, self.size, sentences, kernels, self._dropout, precise)

    def weights(self) -> list[Tensor]:
        return list(self.state.weights.values())

    def moments(self) -> list[Tensor]:
        return [*self.state.means.values(), *self.state.squares.values()]

    def save(self, folder: Path) -> None:
        network.save(self.state.weights, self.size, folder)


def slope(
    weights: Weights,
    size: Size,
    sentences: Sequence[Sentence],
    kernels: Kernels,
    dropout: float,
    hardware: Hardware,
) -> Slope:
    leaves = {name: matrix.detach().requires_grad_() for name, matrix in weights.items()}
    of_head, by_part = torch.zeros_like(weights[HEAD]), [np.ones(0)]
    for part in in_parts(sentences, _TOKENS_IN_A_PASS):
        blocks = pack(part)
        with hardware.computing():
            states = network.final_states(leaves, size, blocks, kernels, dropout)
        targets = network.end_to_end([rows.targets for rows in blocks], hardware.device)
        head = weights[HEAD].to(hardware.precision)
        of_states, probabilities = _through_head(states.detach(), targets, head, of_head)
        states.backward(of_states)
        # The padding goes to a last, spare place.
        by_target = np.ones(sum(map(len, part)) + len(part) + 1)
        by_target[np.concatenate([rows.numbers for rows in blocks], None)] = probabilities.cpu()
        by_part.append(by_target[:-1])
    found = {n: torch.zeros_like(m) if m.grad is None else m.grad for n, m in leaves.items()}
    return Slope(found | {HEAD: of_head}, np.concatenate(by_part))


def _through_head(
    states: Tensor, targets: Tensor, head: Tensor, of_head: Tensor
) -> tuple[Tensor, Tensor]:
    """The loss's gradient at the states, and each target's probability.

    The gradient at the head is added to `of_head`.

    The head is most of a small model's work. At its output, the gradient is the predicted
    probabilities minus 1 at the true token, so the loss itself need never be worked out.
    """
    is_padding = (targets == PADDING)[:, None]
    states, targets = states.masked_fill(is_padding, 0).to(head.dtype), targets.clamp(min=0)
    at_once = len(states) if states.is_cuda else _TOKENS_AT_THE_HEAD
    found, probabilities = [], []
    # One buffer serves every part, and so stays in the processor's cache.
    buffer, turned = head.new_empty(at_once, len(head)), head.T.contiguous()
    minus_one, summed = head.new_full((at_once, 1), -1), of_head.new_zeros(turned.shape)
    for some, true in zip(states.split(at_once), targets.split(at_once), strict=True):
        errors = torch.mm(some, turned, out=buffer[: len(some)])
        probabilities.append(torch.softmax(errors, 1, out=errors).gather(1, true[:, None]))
        errors.scatter_add_(1, true[:, None], minus_one)
        if head.dtype == summed.dtype:
            summed.addmm_(some.T, errors)
        else:
            summed += some.T @ errors
        found.append(errors @ head)
    of_head += summed.T
    of_states = torch.cat(found).type_as(of_head).masked_fill(is_padding, 0)
    return of_states, torch.cat(probabilities).double().flatten()


@cache
def _compiled_kernels(size: Size, dropout: float, hardware: Hardware) -> Kernels:
    """The compiled kernels or, where they cannot be made, the plain ones.

    The compiler tunes them to the first input that it sees. That is a made-up one, so that every
    arm, and a resumed training, gets the same kernels.
    """
    torch.compiler.reset()
    # torch's cache would give kernels made for other instructions, which compute nonsense.
    torch.compiler.config.cache_key_tag = torch.backends.cpu.get_cpu_capability()
    # Timing its candidates, as it would on a GPU, might choose other kernels on another run.
    settings = {"compile_threads": 1, "deterministic": True}
    drawn = network.starting_weights(size, 2, 0)
    weights = {name: matrix.to(hardware.device) for name, matrix in drawn.items()}
    try:
        kernels = Kernels(*(_for_any_tokens(kernel, settings) for kernel in Kernels()))
        sentences = [np.ones(31, np.int32)] * (size.batch_tokens // 32 - 1)
        slope(weights, size, sentences, kernels, dropout, hardware)
    except Exception as error:  # Each missing tool of the compiler has an error of its own.
        said = str(error).strip().partition("\n")[0]
        logging.getLogger("coablate").warning("Training goes on without compiling: %s", said)
        return Kernels()
    return kernels


def _for_any_tokens(kernel: Any, settings: dict[str, Any]) -> Any:
    """Compile a kernel once for any number of tokens. Every other size is fixed."""
    compiled = torch.compile(kernel, dynamic=False, options=settings)

    def run(*arguments: Any) -> Any:
        for argument in arguments:
            if isinstance(argument, Tensor):
                torch._dynamo.mark_dynamic(argument, 0)
        return compiled(*arguments)

    return run

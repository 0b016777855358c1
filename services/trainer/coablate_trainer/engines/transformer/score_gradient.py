"""How a weighted sum of sentences' log-probabilities and words' surprisals changes with a model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from coablate.data.word_surprisals import TokenLayout, TokenScores, token_weights, tokens_with_space
from coablate.errors import InputError
from coablate.plugins import SentenceModel
from coablate_trainer.engines.transformer import network
from coablate_trainer.engines.transformer.batches import Sentence, in_parts, pack
from coablate_trainer.engines.transformer.network import HEAD, Kernels, Weights
from coablate_trainer.engines.transformer.new_model import NewModel

# Its predictions take this many times the vocabulary, in floats.
_TOKENS_IN_A_PASS = 1024


class SentenceSum:
    """A score in the model's tokens, as the evaluator works it out."""

    def __init__(self, model: NewModel, weights: SentenceModel) -> None:
        """`weights` has a weight in the place of each log-probability and surprisal."""
        self._model, tokenizer = model, model.tokenizer
        self._has_space = tokens_with_space(tokenizer.backend_tokenizer, len(tokenizer))
        texts = sorted({*weights.log_probabilities, *weights.surprisals})
        self._sentences, tokens = self._encode(tokenizer, texts)
        of_words = [weights.surprisals.get(text, np.zeros(len(text.split()))) for text in texts]
        of_tokens = token_weights(texts, tokens, np.concatenate(of_words))
        of_sentences = [weights.log_probabilities.get(text, 0) for text in texts]
        self._by_target = _by_target(of_tokens, of_sentences)

    def _encode(self, tokenizer: Any, texts: list[str]) -> tuple[list[Sentence], TokenLayout]:
        encoded = tokenizer(texts, add_special_tokens=False, return_attention_mask=False)
        sentences = [np.array(ids, np.int32) for ids in encoded["input_ids"]]
        for text, sentence in zip(texts, sentences, strict=True):
            if not 0 < len(sentence) <= self._model.longest:
                raise InputError(f"{text[:80]!r} is empty, or too long for the model.")
        starts = np.array([start for text in encoded.encodings for start, _ in text.offsets])
        sizes = np.array([len(sentence) for sentence in sentences])
        return sentences, TokenLayout(sizes, starts, self._has_space[np.concatenate(sentences)])

    def gradient(self) -> Weights:
        """At the model's weights as they are now."""
        leaves = {n: m.detach().requires_grad_() for n, m in self._model.state.weights.items()}
        done = 0
        for part in in_parts(self._sentences, _TOKENS_IN_A_PASS):
            self._of_part(leaves, part, self._by_target[done:]).backward()
            done += sum(map(len, part)) + len(part)
        return {n: torch.zeros_like(m) if m.grad is None else m.grad for n, m in leaves.items()}

    def _of_part(self, weights: Weights, part: Sequence[Sentence], by_target: Tensor) -> Tensor:
        blocks, device = pack(part), weights[HEAD].device
        numbers = network.end_to_end([rows.numbers for rows in blocks], device)
        targets = network.end_to_end([rows.targets for rows in blocks], device)
        is_filled = numbers >= 0
        states = network.final_states(weights, self._model.size, blocks, Kernels())[is_filled]
        logs = (states @ weights[HEAD].T).log_softmax(1)
        on_token, *on_classes = by_target[numbers[is_filled].cpu()].to(device).T
        total = on_token @ logs.gather(1, targets[is_filled, None])[:, 0]
        is_boundary = self._has_space.copy()
        is_boundary[self._model.tokenizer.eos_token_id] = True
        for on_class, members in zip(on_classes, (is_boundary, ~self._has_space), strict=True):
            if on_class.any():
                total = total + on_class @ logs[:, torch.from_numpy(members)].logsumexp(1)
        return total


def _by_target(weights: TokenScores, of_sentences: list[float]) -> Tensor:
    """By target, the weights on three log-probabilities.

    They are those of the target itself, of a space or the end in its place, and of no space there.
    """
    sizes = weights.sizes
    # Each sentence's end is a target too.
    targets = np.arange(sizes.sum()) + np.repeat(np.arange(len(sizes)), sizes)
    by_target = np.zeros((sizes.sum() + len(sizes), 3), np.float32)
    by_target[targets, 0] = weights.log_probabilities + np.repeat(of_sentences, sizes)
    by_target[targets, 1] += weights.boundary_before
    by_target[targets + 1, 1] += weights.boundary_after
    # The first prediction is the same for every sentence.
    by_target[0, 2] = weights.no_space_first
    return torch.from_numpy(by_target)

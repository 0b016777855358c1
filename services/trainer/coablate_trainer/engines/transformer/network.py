"""The network, as plain functions of its weights.

It has rotary positions, RMS norms without weights, normed queries and keys, a squared ReLU and a
head of its own. `transformers` knows this architecture as NanoChat, and the weights have its names.
"""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from coablate_trainer.engines.transformer.batches import Rows
from coablate_trainer.engines.transformer.sizes import CONTEXT, Size

Weights = dict[str, Tensor]

EMBEDDINGS, HEAD = "model.embed_tokens.weight", "lm_head.weight"
_NORM_FLOOR = 1e-6
_ROTARY_BASE = 10_000.0
_EXPANSION = 4


def _name(layer: int, matrix: str) -> str:
    return f"model.layers.{layer}.{matrix}.weight"


_INTO_ATTENTION = ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj")
_AFTER_ATTENTION = ("self_attn.o_proj", "mlp.fc1", "mlp.fc2")


def starting_weights(size: Size, vocabulary: int, seed: int) -> Weights:
    """What writes to a token's state starts at 0, so each layer starts by doing nothing."""
    generator, width = torch.Generator().manual_seed(seed), size.width

    def drawn(rows: int, spread: float) -> Tensor:
        return torch.randn(rows, width, generator=generator) * spread

    weights = {EMBEDDINGS: drawn(vocabulary, 1), HEAD: torch.zeros(vocabulary, width)}
    for layer in range(size.layers):
        matrices = [
            *(drawn(width, width**-0.5) for _ in _INTO_ATTENTION),
            torch.zeros(width, width),
            drawn(_EXPANSION * width, width**-0.5),
            torch.zeros(width, _EXPANSION * width),
        ]
        for name, matrix in zip(_INTO_ATTENTION + _AFTER_ATTENTION, matrices, strict=True):
            weights[_name(layer, name)] = matrix
    return weights


def _normed(states: Tensor) -> Tensor:
    states = states.to(torch.promote_types(states.dtype, torch.float32))
    return states * torch.rsqrt(states.square().mean(-1, keepdim=True) + _NORM_FLOOR)


def _before_attention(
    states: Tensor, matrices: list[Tensor], turns: Tensor, heads: int
) -> list[Tensor]:
    """Each token's query, key and value, by head."""
    normed, (cosines, sines) = _normed(states), turns[:, :, None].unbind(1)
    queries, keys, values = (
        functional.linear(normed, matrix).unflatten(1, (heads, -1)) for matrix in matrices
    )

    def turned(vectors: Tensor) -> Tensor:
        first, second = _normed(vectors).chunk(2, -1)
        halves = first * cosines + second * sines, second * cosines - first * sines
        return torch.cat(halves, -1).type_as(values)

    return [turned(queries), turned(keys), values]


def _after_attention(
    states: Tensor, attended: Tensor, matrices: list[Tensor], dropout: float
) -> Tensor:
    mixing, widening, narrowing = matrices
    states = states + functional.dropout(functional.linear(attended, mixing), dropout)
    hidden = functional.linear(_normed(states), widening).relu().square()
    return states + functional.dropout(functional.linear(hidden, narrowing), dropout)


class Kernels(NamedTuple):
    """The two halves of a layer. They work token by token, whatever the rows are."""

    before_attention: Callable[..., list[Tensor]] = _before_attention
    after_attention: Callable[..., Tensor] = _after_attention


@cache
def _turns(head_width: int, device: torch.device) -> Tensor:
    """By position, the cosines and the sines of the angles by which a vector is turned."""
    speeds = _ROTARY_BASE ** -(torch.arange(0, head_width, 2) / head_width)
    angles = torch.arange(CONTEXT)[:, None] * speeds
    return torch.stack([angles.cos(), angles.sin()], 1).to(device)


def final_states(
    weights: Weights, size: Size, blocks: Sequence[Rows], kernels: Kernels, dropout: float = 0
) -> Tensor:
    """By token of the rows laid end to end, the state from which the head predicts the next."""
    device = weights[HEAD].device
    inputs = end_to_end([rows.inputs for rows in blocks], device)
    positions = end_to_end([rows.positions for rows in blocks], device)
    masks = [torch.from_numpy(rows.visible()).to(device) for rows in blocks]
    turns = _turns(size.width // size.heads, device)[positions]
    states = _normed(functional.embedding(inputs, weights[EMBEDDINGS]))
    for layer in range(size.layers):
        before, after = (
            [weights[_name(layer, matrix)] for matrix in matrices]
            for matrices in (_INTO_ATTENTION, _AFTER_ATTENTION)
        )
        attended = _attend(kernels.before_attention(states, before, turns, size.heads), masks)
        states = kernels.after_attention(states, attended, after, dropout)
    return _normed(states)


def end_to_end(arrays: Sequence[NDArray[np.int64]], device: torch.device) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays, axis=None)).to(device)


def _attend(vectors: list[Tensor], masks: list[Tensor]) -> Tensor:
    """What each token takes from those that it may see. `masks` has one for each block of rows."""
    tokens, attended = [len(mask) * mask.shape[-1] for mask in masks], []
    by_block = (torch.split(whole, tokens) for whole in vectors)
    for mask, *parts in zip(masks, *by_block, strict=True):
        queries, keys, values = (p.unflatten(0, (len(mask), -1)).transpose(1, 2) for p in parts)
        mixed = functional.scaled_dot_product_attention(queries, keys, values, attn_mask=mask)
        attended.append(mixed.transpose(1, 2).flatten(2).flatten(0, 1))
    return torch.cat(attended)


def save(weights: Weights, size: Size, folder: Path) -> None:
    """Write the files that `from_pretrained` reads."""
    from safetensors.torch import save_file
    from transformers import NanoChatConfig

    NanoChatConfig(
        architectures=["NanoChatForCausalLM"],
        vocab_size=len(weights[HEAD]),
        hidden_size=size.width,
        intermediate_size=_EXPANSION * size.width,
        num_hidden_layers=size.layers,
        num_attention_heads=size.heads,
        num_key_value_heads=size.heads,
        max_position_embeddings=CONTEXT,
        hidden_act="relu2",
        rms_norm_eps=_NORM_FLOOR,
        rope_parameters={"rope_type": "default", "rope_theta": _ROTARY_BASE},
        final_logit_softcapping=None,
        tie_word_embeddings=False,
        bos_token_id=0,
        eos_token_id=0,
        pad_token_id=None,
    ).save_pretrained(folder)
    stored = {name: matrix.detach().cpu().contiguous() for name, matrix in weights.items()}
    save_file(stored, folder / "model.safetensors", {"format": "pt"})

"""The transformer's training loop. Every random choice comes from the seed and the step alone."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from coablate.errors import require
from coablate.plugins import Training
from coablate_trainer.checkpoint import Checkpoint
from coablate_trainer.engines.transformer.batches import PADDING, Batch, pack
from coablate_trainer.engines.transformer.sizes import CONTEXT, Size, TransformerOptions
from coablate_trainer.engines.transformer.tokens import TokenText, train_tokenizer

_WARMING_SHARE = 0.05
_WEIGHT_DECAY = 0.1
_MOMENTS = ("exp_avg", "exp_avg_sq")


def new_model(size: Size, vocabulary: int, dropout: float, seed: int) -> Any:
    config = transformers.GPT2Config(
        vocab_size=vocabulary,
        n_positions=CONTEXT,
        n_embd=size.width,
        n_layer=size.layers,
        n_head=size.heads,
        activation_function="gelu",
        # GPT-2's 0.02 is for its own width. A narrow model would be slow to tell words apart.
        initializer_range=0.02 * math.sqrt(768 / size.width),
        **dict.fromkeys(("resid_pdrop", "embd_pdrop", "attn_pdrop"), dropout),
        bos_token_id=0,
        eos_token_id=0,
    )
    torch.manual_seed(seed)
    return transformers.GPT2LMHeadModel(config)


def summed_loss(model: Any, batch: Batch) -> Any:
    inputs, targets, positions, visible = (
        torch.from_numpy(array).to(model.device) for array in (*batch, batch.visible())
    )
    states = model.transformer(
        inputs, position_ids=positions, attention_mask=visible, use_cache=False
    ).last_hidden_state
    real = targets != PADDING
    logits = model.lm_head(states[real])
    return torch.nn.functional.cross_entropy(logits, targets[real], reduction="sum")


def train(job: Training, options: TransformerOptions, checkpoint: Checkpoint) -> None:
    """Train a model, and leave it with its tokeniser in the job's folder."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(options.threads)
    size, device = options.resolved, "cuda" if torch.cuda.is_available() else "cpu"
    tokenizer = train_tokenizer(job.text, size.vocabulary)
    (job.scratch / "text").mkdir()
    text = TokenText(job.text, tokenizer, job.scratch / "text" / "tokens")
    model = new_model(size, len(tokenizer), options.dropout, job.seed).to(device).train()
    optimizer = _optimizer(model)
    order = list(_batch_numbers(math.ceil(job.text.sentences / size.batch), options, job.seed))
    first = _restore(checkpoint, optimizer)
    for step, number in enumerate(order[first:], first):
        job.report_progress(step / len(order))
        torch.manual_seed(job.seed << 32 | step)
        optimizer.zero_grad(set_to_none=False)
        if sentences := text.sentences(number * size.batch, (number + 1) * size.batch):
            # By a constant, so that a longer sentence takes no weight from its neighbours.
            (summed_loss(model, pack(sentences)) / (size.batch * text.usual_length)).backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 1, foreach=True)
        require(norm.isfinite(), "training diverged. Lower the option `learning_rate`.")
        for group in optimizer.param_groups:
            group["lr"] = size.learning_rate * _rate((step + 0.5) / len(order))
        optimizer.step()
        if checkpoint.is_due:
            checkpoint.save_if_due(_flat(optimizer), step + 1)
    model.save_pretrained(job.scratch)
    tokenizer.save_pretrained(job.scratch)
    checkpoint.discard()
    job.statistics.update(
        vocabulary=len(tokenizer),
        tokens=text.size,
        parameters=model.num_parameters(),
        steps=len(order),
        resumed_steps=first,
        on_gpu=int(device == "cuda"),
    )
    if text.too_long:
        job.notices.append(f"sentences of over {CONTEXT - 1} tokens are cut there in training")


def _batch_numbers(count: int, options: TransformerOptions, seed: int) -> Iterator[int]:
    """The batches' numbers in training order.

    A batch keeps its sentences' places, and each epoch takes the batches in a new order.
    """
    for epoch in range(options.epochs):
        yield from np.random.default_rng([seed, epoch]).permutation(count).tolist()


def _rate(done: float) -> float:
    """The learning rate at a step.

    It rises, and then falls to nothing, so that the last batches leave little noise.
    """
    return min(done / _WARMING_SHARE, (1 - done) / (1 - _WARMING_SHARE))


def _optimizer(model: Any) -> Any:
    """The optimiser with its state, which it would otherwise make only in its first step."""
    groups = [
        {"params": [p for p in model.parameters() if (p.dim() > 1) == decays], "weight_decay": rate}
        for decays, rate in [(True, _WEIGHT_DECAY), (False, 0)]
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    for weights in model.parameters():
        weights.grad = torch.zeros_like(weights)
        optimizer.state[weights] = {name: torch.zeros_like(weights) for name in _MOMENTS}
        optimizer.state[weights]["step"] = torch.zeros((), device=weights.device)
    return optimizer


def _tensors(optimizer: Any) -> list[Any]:
    """The tensors that a step changes."""
    return [
        t for weights, state in optimizer.state.items() for t in (weights.data, *state.values())
    ]


def _flat(optimizer: Any) -> NDArray[np.float32]:
    return np.concatenate([tensor.cpu().numpy().ravel() for tensor in _tensors(optimizer)])


def _restore(checkpoint: Checkpoint, optimizer: Any) -> int:
    """Load a checkpoint, and return the number of steps that an earlier attempt has made."""
    saved, tensors = _flat(optimizer), _tensors(optimizer)
    steps = checkpoint.restore(saved)
    parts = torch.from_numpy(saved).split([tensor.numel() for tensor in tensors])
    for tensor, part in zip(tensors, parts, strict=True):
        tensor.copy_(part.view_as(tensor))
    return steps

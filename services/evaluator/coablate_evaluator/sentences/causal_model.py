"""Asks a causal language model how probable sentences are."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from coablate.errors import InputError, require
from coablate.nlp.language_models import load_tokenizer

# The logits of a batch take this many times the vocabulary, in floats.
_TOKENS_AT_ONCE = 1024


def _start_of(tokenizer: Any) -> list[int]:
    """The tokens that begin a text: the tokeniser's own, or else its mark of a start or end."""
    marked = tokenizer("a", return_special_tokens_mask=True)
    prefix: list[int] = marked["input_ids"][: [*marked["special_tokens_mask"], 0].index(0)]
    named = [id_ for id_ in (tokenizer.bos_token_id, tokenizer.eos_token_id) if id_ is not None]
    return prefix or named[:1]


class CausalModel:
    def __init__(self, folder: Path, name: str) -> None:
        """Load the model. `name` is what an error calls it."""
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        # Cores are filled with steps.
        torch.set_num_threads(1)
        try:
            model, loading = transformers.AutoModelForCausalLM.from_pretrained(
                folder,
                dtype=torch.float32,
                use_safetensors=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
        except Exception as error:  # Its readers of weights and of tokenisers raise plain ones.
            said = str(error).replace(str(folder), name).splitlines()[0][:300]
            raise InputError(
                f"{name} cannot be loaded as a causal language model: {said}"
            ) from None
        self._tokenizer = tokenizer = load_tokenizer(folder, name)
        self._model = model.to("cuda" if torch.cuda.is_available() else "cpu").eval()
        self._longest = getattr(model.config, "max_position_embeddings", None) or 2**31
        self._start = _start_of(tokenizer)
        # Weights that the files lack would be random, and a masked model would read ahead.
        require(
            not loading["missing_keys"] and self._start and self._is_causal(),
            f"{name} is no causal language model, which predicts each token from a start token and "
            "those before it. Choose one such as distilbert/distilgpt2.",
        )

    def _is_causal(self) -> bool:
        import torch

        inputs = torch.tensor([[self._start[0], 1], [self._start[0], 2]], device=self._model.device)
        with torch.inference_mode():
            first, second = self._model(inputs).logits[:, 0]
        return bool(torch.allclose(first, second, atol=1e-3))

    def score(self, texts: Sequence[str]) -> Iterator[tuple[str, float | None, int]]:
        """Rows of `tables.SENTENCE_SCORES`. Batches have one length, to avoid padding."""
        import torch

        by_length = defaultdict(list)
        # The tokens of the start are given, and so are not scored.
        skipped = len(self._start) - 1
        # A word such as `</s>` is text, and no mark.
        encoded = self._tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True)
        known = self._model.get_input_embeddings().num_embeddings
        for text, tokens in zip(texts, encoded["input_ids"], strict=True):
            require(
                tokens and max(tokens) < known,
                f"The model's tokeniser turns {text[:80]!r} into no token, or into one that the "
                "model lacks. Check that the tokeniser is the model's own.",
            )
            by_length[len(tokens)].append((text, [*self._start, *tokens]))
        for length, alike in sorted(by_length.items()):
            if length + skipped > self._longest:
                yield from ((text, None, length) for text, _ in alike)
                continue
            at_once = max(_TOKENS_AT_ONCE // length, 1)
            for start in range(0, len(alike), at_once):
                batch, rows = zip(*alike[start : start + at_once], strict=True)
                tokens = torch.tensor(rows, device=self._model.device)
                with torch.inference_mode():
                    logits = self._model(tokens[:, :-1], use_cache=False).logits
                    chosen = logits.gather(2, tokens[:, 1:, None])[:, :, 0] - logits.logsumexp(2)
                sums = chosen[:, skipped:].double().sum(dim=1).tolist()
                yield from ((text, total, length) for text, total in zip(batch, sums, strict=True))

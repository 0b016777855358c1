"""Asks a model of textual entailment whether words have attributes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from coablate.data.pairs import Pair
from coablate.errors import SetupError
from coablate_evaluator.attributes.own_systems import Reading

# A premise and a hypothesis.
_TEMPLATE = ("A {word}.", "It has to do with {attribute}.")
# Before the last layer has settled on a label, the states say more about the pair.
_DEPTHS = (2 / 3, 1)
_BATCH = 64


class PromptedModel:
    def __init__(self, folder: Path) -> None:
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        # Cores are filled with steps.
        torch.set_num_threads(1)
        # 16 bits are three times as fast where the processor has them, and slower elsewhere.
        self.bits = 16 if torch.cpu.get_capabilities().get("avx512_bf16") else 32
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
            self._model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
                folder,
                dtype=torch.bfloat16 if self.bits == 16 else torch.float32,
                use_safetensors=True,
                output_loading_info=True,
            )
        except (OSError, ValueError) as error:
            raise SetupError(f"Cannot load {folder}: {str(error).splitlines()[0]}") from None
        labels = {name.lower(): at for at, name in self._model.config.id2label.items()}
        # A classifier that the files lack would be filled with random numbers.
        if loading["missing_keys"] or not (len(labels) == 1 or "entailment" in labels):
            raise SetupError(
                f"{folder} does not score pairs of texts. Choose a model that has the label "
                "`entailment`, or a cross-encoder with one score."
            )
        self._yes = labels.get("entailment", 0)
        self._no = labels.get("contradiction", labels.get("not_entailment"))

    def read(self, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, Reading]]:
        """Each pair with the model's reading of it. Batches have one length, to avoid padding."""
        by_length = defaultdict(list)
        for pair in pairs:
            texts = [text.format(word=pair.concept, attribute=pair.trait) for text in _TEMPLATE]
            # A word such as `</s>` is text, and no mark.
            encoded = self._tokenizer(*texts, truncation=True, split_special_tokens=True)
            by_length[len(encoded["input_ids"])].append((pair, encoded))
        for alike in by_length.values():
            for start in range(0, len(alike), _BATCH):
                batch, encodings = zip(*alike[start : start + _BATCH], strict=True)
                yield from zip(batch, self._ask(encodings), strict=True)

    def _ask(self, encodings: Sequence[Any]) -> Iterator[Reading]:
        import torch

        inputs = {
            name: torch.tensor([encoding[name] for encoding in encodings]) for name in encodings[0]
        }
        with torch.inference_mode():
            output = self._model(**inputs, output_hidden_states=True)
        # The token that the classifier reads: a decoder's last, and an encoder's first.
        if self._model.config.is_encoder_decoder:
            layers = [layer[:, -1] for layer in output.decoder_hidden_states]
        else:
            layers = [layer[:, 0] for layer in output.hidden_states]
        states = torch.hstack([layers[round(depth * (len(layers) - 1))] for depth in _DEPTHS])
        logits = output.logits.float()
        yes = logits[:, self._yes] - (0 if self._no is None else logits[:, self._no])
        return map(Reading, yes.tolist(), states.float().numpy())


@lru_cache(maxsize=1)
def load_language_model(folder: Path) -> PromptedModel:
    return PromptedModel(folder)

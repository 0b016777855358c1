"""The tokeniser that a seed's arms share, and an arm's text as its tokens."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from coablate.plugins import TrainingText
from coablate_trainer.engines.transformer.sizes import CONTEXT

# It starts and ends a sentence, and has the id 0.
BOUNDARY = "<|endoftext|>"
# A larger text's counts are scaled down to this, which hardly changes the merges.
_MOST_WORDS = 20_000_000
_WORDS_AT_ONCE = 100_000


def train_tokenizer(text: TrainingText, size: int) -> Any:
    """Train a tokeniser on the unedited text's word counts, so that no edit can change it."""
    counts = text.shared_counts * min(1, _MOST_WORDS / text.shared_counts.sum())

    def repeated() -> Iterator[str]:
        for word, count in zip(text.vocabulary(), counts.round().astype(int).tolist(), strict=True):
            yield f" {word}" * count

    tokenizer = Tokenizer(models.BPE())
    # With a space before the first word too, a word has the same tokens wherever it stands.
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=[BOUNDARY],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(filter(None, repeated()), trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        bos_token=BOUNDARY,
        eos_token=BOUNDARY,
        model_max_length=CONTEXT,
        # A corpus may quote the token's name.
        split_special_tokens=True,
    )


class TokenText:
    """An arm's sentences as tokens, by their places in the training order. They lie on disk."""

    def __init__(self, text: TrainingText, tokenizer: Any, file: Path) -> None:
        words = text.vocabulary()
        spellings = pa.concat_arrays(
            pa.array(_spell(tokenizer, words[n : n + _WORDS_AT_ONCE]), pa.large_list(pa.int32()))
            for n in range(0, len(words), _WORDS_AT_ONCE)
        )
        sizes = pc.list_value_length(spellings).to_numpy()
        # In the unedited text, with each sentence's end.
        self.usual_length = float(text.shared_counts @ sizes) / text.sentences + 1
        lengths = [np.zeros(1, np.int64)]
        with file.open("wb") as out:
            for _, ids, offsets in text.batches():
                word_ids = ids[offsets[0] : offsets[-1]]
                spellings.take(word_ids).flatten().to_numpy().tofile(out)
                lengths.append(
                    np.diff(np.append(0, sizes[word_ids].cumsum())[offsets - offsets[0]])
                )
        self._starts = np.concatenate(lengths).cumsum()
        self._tokens = np.memmap(file, np.int32, "r").view(np.ndarray)
        self.size = len(self._tokens)
        self.too_long = int((np.diff(self._starts) >= CONTEXT).sum())

    def sentences(self, start: int, end: int) -> list[NDArray[np.int32]]:
        """The tokens of the sentences at these places, without the empty ones."""
        edges = self._starts[start : end + 1].tolist()
        return [self._tokens[a:b] for a, b in pairwise(edges) if b > a]


def _spell(tokenizer: Any, words: list[str]) -> list[list[int]]:
    backend = tokenizer.backend_tokenizer
    backend.encode_special_tokens = True
    return [encoding.ids for encoding in backend.encode_batch_fast(words, add_special_tokens=False)]

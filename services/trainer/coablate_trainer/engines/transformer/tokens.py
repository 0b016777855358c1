"""The tokeniser that a seed's arms share, and an arm's text as its tokens."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from coablate.plugins import TrainingText
from coablate_trainer.engines.transformer.sizes import CONTEXT

# It starts and ends a sentence, and has the id 0.
BOUNDARY = "<|endoftext|>"
# A larger text's counts are scaled down to this, which hardly changes the merges.
_MOST_WORDS = 20_000_000
# A rarer token could hardly be learnt, and would only slow the head down.
_LEAST_COUNT = 30
_TEXTS_AT_ONCE = 100_000
_SPELLINGS = pa.large_list(pa.int32())
_MARKS = ".,;:?!"
_BEFORE_MARKS = rf"(?=[{_MARKS}]+(\s|\z))"


def train_tokenizer(text: TrainingText, size: int) -> Any:
    """Train a tokeniser on the unedited text's word counts, so that no edit can change it."""
    counts = text.shared_counts * min(1, _MOST_WORDS / text.shared_counts.sum())
    words = text.shared_vocabulary()

    def repeated() -> Iterator[str]:
        for word, count in zip(words, counts.round().astype(int).tolist(), strict=True):
            yield f" {word}" * count

    tokenizer = Tokenizer(models.BPE())
    # "rug." becomes "rug .". Corpora and benchmarks differ in this, and a model that has met only
    # the one spelling would score the other at random.
    tokenizer.normalizer = normalizers.Replace(Regex(rf"(?<=[^\s{_MARKS}]){_BEFORE_MARKS}"), " ")
    # With a space before the first word too, a word has the same tokens wherever it stands.
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.Sequence(
        [decoders.ByteLevel(), decoders.Replace(Regex(f" {_BEFORE_MARKS}"), "")]
    )
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=_LEAST_COUNT,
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

    def __init__(
        self, batches: Iterable[pa.LargeListArray], usual_length: float, file: Path
    ) -> None:
        # The tokens of a sentence of the unedited text, with its end.
        self.usual_length = usual_length
        lengths = [np.zeros(1, np.int64)]
        with file.open("wb") as out:
            for sentences in batches:
                sentences.flatten().to_numpy().tofile(out)
                lengths.append(pc.list_value_length(sentences).to_numpy())
        self._starts = np.concatenate(lengths).cumsum()
        self._tokens = np.memmap(file, np.int32, "r").view(np.ndarray)
        self.size = len(self._tokens)
        self.longest = int(np.diff(self._starts).max())

    @classmethod
    def word_by_word(cls, text: TrainingText, tokenizer: Any, file: Path) -> Self:
        """For `train_tokenizer`, under which a word has the same tokens wherever it stands."""
        words, shared = text.vocabulary(), text.shared_vocabulary()
        spellings = _spell(tokenizer, words)
        sizes = pc.list_value_length(spellings).to_numpy()

        def batches() -> Iterator[pa.LargeListArray]:
            for _, ids, offsets in text.batches():
                word_ids = ids[offsets[0] : offsets[-1]]
                ends = np.append(0, sizes[word_ids].cumsum())[offsets - offsets[0]]
                yield pa.LargeListArray.from_arrays(ends, spellings.take(word_ids).flatten())

        unedited = spellings if shared == words else _spell(tokenizer, shared)
        return cls(batches(), _usual_length(text, unedited), file)

    @classmethod
    def sentence_by_sentence(cls, text: TrainingText, tokenizer: Any, file: Path) -> Self:
        """For any tokeniser. It gets each sentence whole, as it does when the model is scored."""
        words = pa.array(text.vocabulary(), pa.string())

        def batches() -> Iterator[pa.LargeListArray]:
            for _, ids, offsets in text.batches():
                sentences = pa.ListArray.from_arrays(offsets, words.take(ids))
                yield _spell(tokenizer, pc.binary_join(sentences, " ").to_pylist())

        unedited = _spell(tokenizer, [f" {word}" for word in text.shared_vocabulary()])
        return cls(batches(), _usual_length(text, unedited), file)

    def sentences(self, places: NDArray[np.int64]) -> list[NDArray[np.int32]]:
        """The tokens of the sentences at these places, without the empty ones."""
        edges = zip(self._starts[places].tolist(), self._starts[places + 1].tolist(), strict=True)
        return [self._tokens[start:end] for start, end in edges if end > start]

    def token_numbers(self, places: range) -> NDArray[np.int64]:
        """For each target of these sentences, its token's number in the whole text.

        A sentence's end is a target too, and counts as its last token.
        """
        edges = self._starts[places.start : places.stop + 1]
        ends = np.unique(edges)[1:]
        return np.insert(np.arange(edges[0], edges[-1]), ends - edges[0], ends - 1)


def word_sizes(tokenizer: Any, words: list[str]) -> NDArray[np.int64]:
    """The number of each word's tokens, under `train_tokenizer`."""
    sizes: NDArray[np.int64] = pc.list_value_length(_spell(tokenizer, words)).to_numpy()
    return sizes


def _usual_length(text: TrainingText, spellings: pa.LargeListArray) -> float:
    tokens = text.shared_counts @ pc.list_value_length(spellings).to_numpy()
    return float(tokens) / text.sentences + 1


def _spell(tokenizer: Any, texts: list[str]) -> pa.LargeListArray:
    backend, parts = tokenizer.backend_tokenizer, []
    backend.encode_special_tokens = True
    backend.no_truncation()
    backend.no_padding()
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        some = texts[start : start + _TEXTS_AT_ONCE]
        encoded = backend.encode_batch_fast(some, add_special_tokens=False)
        parts.append(pa.array([encoding.ids for encoding in encoded], _SPELLINGS))
    return pa.chunked_array(parts, _SPELLINGS).combine_chunks()

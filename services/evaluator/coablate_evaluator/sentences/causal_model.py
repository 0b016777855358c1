"""Asks a causal language model how probable sentences are."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coablate.data.vectors import Matrix
from coablate.data.word_surprisals import (
    ScoredSentence,
    TokenScores,
    tokens_with_space,
    word_surprisals,
)
from coablate.errors import InputError
from coablate.nlp.language_models import load_causal_model
from coablate_evaluator.sentences.packing import ROW_WIDTH, PackedBatch, PackedRows

# The logits of a batch take this many times the vocabulary, in floats.
_TOKENS_AT_ONCE = 1024
# Sentences are taken in parts, which bounds the memory and lets the progress be told.
_CHARACTERS_IN_A_PART = 250_000
# Two ways of working out one token's log-probability differ by less than this.
_ROUNDING = 0.001


class CausalModel:
    def __init__(self, folder: Path, name: str) -> None:
        """Load the model. `name` is what an error calls it."""
        import torch

        # Cores are filled with steps.
        torch.set_num_threads(1)
        model, self._tokenizer, self._start, self._longest = load_causal_model(folder, name)
        self._model = model.to("cuda" if torch.cuda.is_available() else "cpu")
        self._most_tokens = self._longest - len(self._start)

    def score(self, texts: Sequence[str], after_start: bool = True) -> Iterator[ScoredSentence]:
        parts = np.cumsum([len(text) for text in texts]) // _CHARACTERS_IN_A_PART
        for _, part in groupby(zip(parts, texts, strict=True), lambda entry: entry[0]):
            yield from self._score_part([text for _, text in part], after_start)

    def _score_part(self, texts: Sequence[str], after_start: bool) -> Iterator[ScoredSentence]:
        tokens = self.score_tokens(texts, after_start)
        sums = np.add.reduceat(tokens.log_probabilities, tokens.sizes.cumsum() - tokens.sizes)
        by_word = word_surprisals(texts, tokens)
        rows = zip(texts, sums.tolist(), tokens.sizes.tolist(), by_word, strict=True)
        for text, total, size, surprisals in rows:
            if size > self._most_tokens:
                yield text, None, size, None
            elif surprisals is None or not self._tokenizer.is_fast:
                yield text, total, size, None
            else:
                if not after_start:
                    surprisals[:1] = 0
                yield text, total, size, surprisals

    def score_tokens(self, texts: Sequence[str], after_start: bool = True) -> TokenScores:
        """The scores of the texts' tokens. A text that is too long for the model has only 0.

        So has a first token, unless it comes after the start.
        """
        ids, starts = self._encode(texts)
        sizes, given = np.array([len(tokens) for tokens in ids]), self._start if after_start else []
        sequences = [given + tokens for tokens in ids if len(tokens) <= self._most_tokens]
        rows = PackedRows(sequences, self._row_width)
        chosen, boundary = self._read(rows)
        places = np.array([place for path in rows.paths for place in path[len(given) :]], np.int64)
        logs = np.zeros((3, sizes.sum()))
        is_read = np.repeat(sizes <= self._most_tokens, sizes)
        logs[:, is_read] = chosen[places], boundary[rows.before[places]], boundary[places]
        if not after_start:
            logs[0, sizes.cumsum() - sizes] = 0
        has_space = self._has_space[list(chain.from_iterable(ids))]
        no_space_first = float(np.logaddexp.reduce(self._first_token[~self._has_space]))
        return TokenScores(sizes, starts, has_space, logs[0], logs[1], logs[2], no_space_first)

    def _encode(self, texts: Sequence[str]) -> tuple[list[list[int]], NDArray[np.int64]]:
        """Each text's tokens, and the first character of every token, or 0 if that is unknown."""
        # A word such as `</s>` is text, and no mark.
        encoded = self._tokenizer(
            list(texts),
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
        )
        ids, known = encoded["input_ids"], self._model.get_input_embeddings().num_embeddings
        for text, tokens in zip(texts, ids, strict=True):
            if not tokens or max(tokens) >= known:
                raise InputError(
                    f"The model's tokeniser turns {text[:80]!r} into no token, or into one that "
                    "the model lacks. Check that the tokeniser is the model's own."
                )
        if not self._tokenizer.is_fast:
            return ids, np.zeros(sum(map(len, ids)), np.int64)
        return ids, np.array([start for text in encoded.encodings for start, _ in text.offsets])

    @cached_property
    def _first_token(self) -> Matrix:
        """By id, the log-probability that a text begins with the token."""
        [batch] = PackedRows([self._start], 0).batches(_TOKENS_AT_ONCE)
        first: Matrix = self._next_tokens(batch)[0, -1].double().cpu().numpy()
        return first

    @cached_property
    def _has_space(self) -> NDArray[np.bool_]:
        if not self._tokenizer.is_fast:
            return np.zeros(len(self._first_token), bool)
        return tokens_with_space(self._tokenizer.backend_tokenizer, len(self._first_token))

    @cached_property
    def _row_width(self) -> int:
        """The width of shared rows, or 0 for a model that would score otherwise in them.

        A recurrent model would, and so would one that takes its positions from the columns.
        """
        width = min(ROW_WIDTH, self._longest)
        draws = np.random.default_rng(0).integers(len(self._first_token), size=(4, width // 5))
        trial = [[*self._start, *tokens] for tokens in draws.tolist()]

        def scores(width: int) -> Matrix:
            rows = PackedRows(trial, width)
            chosen: Matrix = self._read(rows)[0][np.array(rows.paths)]
            return chosen

        try:
            return width if np.allclose(scores(width), scores(0), rtol=0, atol=_ROUNDING) else 0
        except Exception:  # Each architecture refuses a mask or positions in its own way.
            return 0

    def _read(self, rows: PackedRows) -> tuple[Matrix, Matrix]:
        """By place, the log-probability of its token, and of a space or the end after it."""
        import torch

        is_boundary = self._has_space.copy()
        if self._tokenizer.eos_token_id in range(len(is_boundary)):
            is_boundary[self._tokenizer.eos_token_id] = True
        weights = torch.tensor(is_boundary, dtype=torch.float32, device=self._model.device)
        chosen, boundary = np.zeros((2, len(rows.tokens)))
        for batch in rows.batches(_TOKENS_AT_ONCE):
            places, cells = batch.places, np.flatnonzero(batch.is_filled)
            before = cells[rows.before[places] - places.start]
            with torch.inference_mode():
                logs = self._next_tokens(batch).flatten(end_dim=1)
                chosen[places] = logs[before, rows.tokens[places]].cpu().numpy()
                boundary[places] = (logs.exp_() @ weights).cpu().numpy()[cells]
        return chosen, np.log(boundary.clip(np.finfo(np.float32).tiny))

    def _next_tokens(self, batch: PackedBatch) -> Any:
        """By row, column and id, the log-probability of the next token."""
        import torch

        inputs = {"input_ids": torch.from_numpy(batch.tokens)}
        if batch.is_shared:
            inputs["position_ids"] = torch.from_numpy(batch.positions)
            mask = np.where(batch.visible(), np.float32(0), np.finfo(np.float32).min)
            inputs["attention_mask"] = torch.from_numpy(mask[:, None])
        with torch.inference_mode():
            given = {name: tensor.to(self._model.device) for name, tensor in inputs.items()}
            return self._model(**given, use_cache=False).logits.log_softmax(dim=2)

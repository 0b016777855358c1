"""Whole-shard work on tokens, with each distinct string looked at only once."""

from collections.abc import Callable, Container, Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.nlp.words import word_form


class Column:
    """A column of token lists, flattened. Row n has the positions from `offsets[n]` on."""

    def __init__(self, lists: pa.ChunkedArray) -> None:
        encoded = pc.list_flatten(lists).combine_chunks().dictionary_encode()
        self._distinct = encoded.dictionary
        self.codes: NDArray[np.int32] = encoded.indices.to_numpy()
        lengths = pc.list_value_length(lists).to_numpy()
        self.offsets: NDArray[np.int64] = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])

    @cached_property
    def strings(self) -> list[str]:
        strings: list[str] = self._distinct.to_pylist()
        return strings

    @cached_property
    def words(self) -> list[str]:
        """The `word_form` of each of `strings`. Arrow can give most of them."""
        words: list[str] = pc.ascii_lower(self._distinct).to_pylist()
        for number, string in self._not_plain():
            words[number] = word_form(string)
        return words

    def __getitem__(self, position: int) -> str:
        return self.strings[int(self.codes[position])]

    def word(self, position: int) -> str:
        return self.words[int(self.codes[position])]

    def where(self, condition: Callable[[str], bool]) -> NDArray[np.bool_]:
        return np.fromiter(map(condition, self.strings), bool, len(self.strings))[self.codes]

    def among(self, words: Container[str]) -> NDArray[np.bool_]:
        """By position, whether its word form is one of these."""
        return np.fromiter(map(words.__contains__, self.words), bool, len(self.words))[self.codes]

    def has_letter_or_digit(self) -> NDArray[np.bool_]:
        """By position, whether its word form has one."""
        found = np.ones(len(self._distinct), bool)
        for number, _ in self._not_plain():
            found[number] = any(map(str.isalnum, self.words[number]))
        return found[self.codes]

    def _not_plain(self) -> Iterator[tuple[int, str]]:
        """The distinct strings that have more than ASCII letters and digits, by their codes."""
        codes = pc.indices_nonzero(pc.invert(pc.ascii_is_alnum(self._distinct)))
        return zip(codes.to_pylist(), self._distinct.take(codes).to_pylist(), strict=True)

    def rows_of(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.searchsorted(self.offsets, positions, side="right") - 1

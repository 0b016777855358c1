"""An n-gram language model: how it divides a text, how it is stored, and its probabilities."""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

FILES = _HEAD_FILE, _TABLE_FILE = "ngrams.json", "ngrams.parquet"
# The first tokens of every model. No text gives one, since `<` is a token by itself.
MARKS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(len(MARKS))


def tokens_of(word: str, keeps_capitals: bool) -> list[str]:
    """The tokens of a word as it is written: `Rug.` has `rug` and `.`, and `isn't` is one."""
    word = unicodedata.normalize("NFC", word if keeps_capitals else word.lower())
    if word.isalnum():
        return [word]
    word, tokens = word.replace("’", "'"), []
    for is_in_word, places in groupby(range(len(word)), lambda place: _is_in_word(word, place)):
        characters = [word[place] for place in places]
        if is_in_word:
            tokens.append("".join(characters))
        else:
            tokens += [mark for mark in characters if unicodedata.category(mark)[0] in "PS"]
    return tokens


def _is_in_word(text: str, place: int) -> bool:
    if text[place] == "'":
        return 0 < place < len(text) - 1 and text[place - 1].isalnum() and text[place + 1].isalnum()
    # Many scripts write their vowels as marks, and some need a joiner, which is a format character.
    category = unicodedata.category(text[place])
    return category[0] not in "PSZ" and category != "Cc"


class Level(NamedTuple):
    """The n-grams of one length, in the order of their keys."""

    # The row of all but the last token in the level below, times the number of tokens, plus the
    # last token. In the first level, a row's number is its token.
    keys: NDArray[np.int64]
    # Natural logarithms: of the last token's probability after the others, and of the weight that
    # a shorter context gets for a token that never followed this n-gram.
    log_probabilities: NDArray[np.float32]
    backoffs: NDArray[np.float32]


@dataclass(frozen=True)
class NgramModel:
    # It begins with `MARKS`, and a token's id is its index.
    tokens: Sequence[str]
    keeps_capitals: bool
    # Of single tokens, of two, and so on.
    levels: Sequence[Level]

    def log_probabilities(self, ids: NDArray[np.int64]) -> NDArray[np.float64]:
        """Each token's, after those before it. `ids` has sentences that each begin with START."""
        logs = self.levels[0].log_probabilities[ids].astype(np.float64)
        # By place, the row of the n-gram that ends there, or -1 if the model lacks it.
        rows = ids
        for shorter, level in pairwise(self.levels):
            contexts = np.append(-1, rows[:-1])
            places = np.flatnonzero((contexts >= 0) & (ids != START))
            logs[places] += shorter.backoffs[contexts[places]]
            if not len(level.keys):
                break
            keys = contexts[places] * len(self.tokens) + ids[places]
            nearest = np.searchsorted(level.keys, keys).clip(max=len(level.keys) - 1)
            is_found = level.keys[nearest] == keys
            rows = np.full(len(ids), -1)
            rows[places[is_found]] = nearest[is_found]
            logs[places[is_found]] = level.log_probabilities[nearest[is_found]]
        return logs

    def save(self, folder: Path) -> None:
        sizes = [len(level.keys) for level in self.levels]
        head = {"keeps_capitals": self.keeps_capitals, "sizes": sizes, "tokens": self.tokens}
        (folder / _HEAD_FILE).write_text(json.dumps(head), "ascii")
        pq.write_table(
            pa.concat_tables(pa.table(level._asdict()) for level in self.levels),
            folder / _TABLE_FILE,
            compression="zstd",
            use_dictionary=False,
            column_encoding={"keys": "DELTA_BINARY_PACKED"},
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Raises ValueError, KeyError, TypeError or OSError for files that it did not save."""
        head = json.loads((folder / _HEAD_FILE).read_bytes())
        with pq.ParquetFile(folder / _TABLE_FILE, pre_buffer=False) as file:
            table = file.read(use_threads=False)
        tokens, sizes = head["tokens"], head["sizes"]
        if sum(sizes) != len(table) or sizes[:1] != [len(tokens)] or len(tokens) < len(MARKS):
            raise ValueError(f"{_HEAD_FILE} does not belong to {_TABLE_FILE}")
        columns = [table[name].to_numpy() for name in Level._fields]
        edges = pairwise(np.cumsum([0, *sizes]))
        levels = [Level(*(column[start:end] for column in columns)) for start, end in edges]
        return cls(tokens, bool(head["keeps_capitals"]), levels)

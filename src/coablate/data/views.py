"""The views of a sentence: its words as they are trained, whether raw, tokens or lemmas."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.data import tables
from coablate.data.columns import Column
from coablate.data.spellings import respell
from coablate.data.text import vocabulary_word
from coablate.errors import require
from coablate.nlp.words import word_form
from coablate.store.artifacts import Artifacts
from coablate.v1.text_pb2 import VIEW_LEMMAS, VIEW_RAW, VIEW_TOKENS, View
from coablate.v1.trainer_pb2 import TrainingShard


class Join(NamedTuple):
    """The characters of a sentence that are trained as one word: a compound term, or a name."""

    start: int
    end: int
    term: str

    @property
    def word(self) -> str:
        """The word that is trained, if it is the same in every view, and else ""."""
        return self.term[1:] if self.term.startswith(tables.VERBATIM) else ""


Joins = Mapping[int, Sequence[Join]]


class ViewText(NamedTuple):
    """The words of many sentences, with each distinct word stored once.

    Sentence n has the words `words[code] for code in codes[offsets[n]:offsets[n + 1]]`.
    """

    ids: NDArray[np.int64]
    words: list[str]
    codes: NDArray[np.int32]
    offsets: NDArray[np.int64]


def check_view(view: View.ValueType) -> None:
    require(
        view in (VIEW_RAW, VIEW_TOKENS, VIEW_LEMMAS),
        "view must be VIEW_RAW, VIEW_TOKENS or VIEW_LEMMAS.",
    )


def group_joins(rows: Iterable[tuple[Any, ...]]) -> Joins:
    joins: dict[int, list[Join]] = {}
    for id_, *join in rows:
        joins.setdefault(id_, []).append(Join(*join))
    return joins


def read_joins(artifacts: Artifacts, digest: str) -> Joins:
    return group_joins(tables.to_rows(artifacts.read_optional(digest, tables.JOINS)))


def lemmas_fit(sentences: pa.Table, lemmas: pa.Table) -> bool:
    """Whether the lemmas belong to these sentences. Ids alone are alike in every corpus."""
    lengths = pc.list_value_length(sentences["tokens"]), pc.list_value_length(lemmas["lemmas"])
    return bool(sentences["id"].equals(lemmas["id"]) and lengths[0].equals(lengths[1]))


def read_view(artifacts: Artifacts, shard: TrainingShard, view: View.ValueType) -> ViewText:
    sentences = artifacts.read_table(shard.sentences, tables.SENTENCES)
    if view == VIEW_LEMMAS:
        lemmas = artifacts.read_table(shard.lemmas, tables.LEMMAS)
        require(
            lemmas_fit(sentences, lemmas),
            f"Blob {shard.lemmas} does not hold the lemmas of all of its shard.",
            shard.lemmas,
        )
        sentences = sentences.append_column("lemmas", lemmas["lemmas"])
    return view_text(sentences, read_joins(artifacts, shard.joins), view)


def _is_word(token: str) -> bool:
    return any(map(str.isalnum, word_form(token)))


def placed_words(
    sentence: Mapping[str, Any], joins: Sequence[Join], view: View.ValueType
) -> list[tuple[int, str]]:
    """One sentence's words in a view, as (starting character, word)."""
    if view == VIEW_RAW:
        text = sentence["text"]
        for start, end, _ in joins:
            text = text[:start] + vocabulary_word(text[start:end]) + text[end:]
        return [(word.start(), _with_names(word, joins)) for word in re.finditer("[^ ]+", text)]
    shown = sentence["lemmas" if view == VIEW_LEMMAS else "tokens"]
    words = [
        (start, word_form(word))
        for start, token, word in zip(sentence["starts"], sentence["tokens"], shown, strict=True)
        if _is_word(token) and not any(join.start <= start < join.end for join in joins)
    ]
    for join in joins:
        word = word_form(join.term)
        if view == VIEW_TOKENS and not join.word:
            word = respell(word_form(sentence["text"][join.start : join.end]), word)
        words.append((join.start, join.word or vocabulary_word(word)))
    return sorted(words)


def _with_names(found: re.Match[str], joins: Sequence[Join]) -> str:
    """A written word, with each name in it as it is trained.

    A word of the raw view keeps the punctuation that touches it: `gray,` becomes `grey,`.
    """
    word, (first, last) = found[0], found.span()
    for join in sorted(joins, reverse=True):
        if join.word and first <= join.start < last:
            word = word[: join.start - first] + join.word + word[join.end - first :]
    return word


def view_text(sentences: pa.Table, joins: Joins, view: View.ValueType) -> ViewText:
    """The words of a whole table of sentences in a view. Sentences with joins come last."""
    has_joins = np.isin(sentences["id"].to_numpy(), list(joins))
    plain, joined = sentences.filter(~has_joins), sentences.filter(has_joins)
    if view == VIEW_RAW:
        column = Column(pc.split_pattern(plain["text"], " "))
        words, codes, offsets = column.strings, column.codes, column.offsets
    else:
        tokens = Column(plain["tokens"])
        column = Column(plain["lemmas"]) if view == VIEW_LEMMAS else tokens
        shown = tokens.has_letter_or_digit()
        words, codes = column.words, column.codes[shown]
        offsets = np.concatenate([[0], np.cumsum(shown)])[column.offsets]
    lists = [
        [word for _, word in placed_words(row, joins[row["id"]], view)]
        for row in joined.to_pylist()
    ]
    rest = Column(pa.chunked_array([lists], pa.list_(pa.string())))
    return ViewText(
        np.concatenate([plain["id"].to_numpy(), joined["id"].to_numpy()]),
        words + rest.strings,
        np.concatenate([codes, rest.codes + len(words)]),
        np.concatenate([offsets, rest.offsets[1:] + offsets[-1]]),
    )

"""A dependency edge, and the interface of a parser's back end."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from coablate.data.analyses import AnalyzedWord


class Edge(NamedTuple):
    head: int
    dependent: int
    label: str


class Backend(Protocol):
    # Whether its words are the lemmatizer's tokens, and whether each is at least part of the text.
    keeps_tokens: bool
    keeps_letters: bool

    def parse(self, text: str, tokens: Sequence[str], starts: Sequence[int]) -> list[Edge]:
        """The edges between the tokens of one sentence.

        Sentences are parsed one at a time, so that a tree never depends on which others a
        dataset or a shard happens to put beside it.
        """

    def analyze(
        self, text: str, tokens: Sequence[str], starts: Sequence[int]
    ) -> list[AnalyzedWord]:
        """The words of one sentence, with the library's own tags and tree."""

"""What every kind of dataset gives a study: pairs to remove, and a way to score a model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

from google.protobuf.message import Message

from coablate.data.pairs import Pair
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate.v1.plugins_pb2 import DescribePluginResponse
from coablate_flows.inputs.datasets.names.name import Names


class Measure(NamedTuple):
    """A probe, or a system for triples: whatever the outputs' column `probe` names."""

    about: DescribePluginResponse
    # As a sentence names it, such as "the margin score".
    phrase: str
    # As a figure names it.
    title: str
    # What the mean over one concept's items is called.
    concept_score: str
    # How its intervals are worked out, for the methods paragraph.
    intervals: str

    @property
    def name(self) -> str:
        return self.about.plugin.name


@dataclass(frozen=True, kw_only=True)
class LoadedDataset(ABC):
    """A dataset that has been read and checked."""

    # A sentence in which one of these meets is removed.
    pairs: list[Pair]
    digest: str
    # Each concept with the other words that its trait's label lists.
    synonyms: list[Pair] = field(default_factory=list)
    # Further pairs whose words are scored, though their sentences stay.
    asked: list[Pair] = field(default_factory=list)
    # The terms that have aliases, are case-sensitive, or are held to a part of speech.
    names: Names = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)

    @property
    def terms(self) -> set[str]:
        """Those whose vectors may be scored."""
        return {term for pair in (*self.pairs, *self.asked) for term in pair}

    @cached_property
    def _terms_by_alias(self) -> dict[str, str]:
        found = {alias.text: term for term, name in self.names.items() for alias in name.aliases}
        return found | {term: term for term in self.terms}

    def term_for(self, word: str) -> str:
        """The term of which a word is an alias, or else the word."""
        return self._terms_by_alias.get(word, word)

    def with_names(self, names: Names) -> Self:
        named = replace(self, names=names)
        synonyms = (Pair(concept, named.term_for(word)) for concept, word in self.synonyms)
        return replace(named, synonyms=list(dict.fromkeys(synonyms)))

    @abstractmethod
    def measures(self, probes: Sequence[DescribePluginResponse]) -> list[Measure]:
        """What scores it, given the study's probes. The finding rests on the first that runs."""

    @abstractmethod
    def evaluation(self, task: ProbeTask, artifacts: Artifacts) -> Message:
        """The request that scores models on it, still without the `models`.

        `task` has the study's probes, and the word whose vector stands for each term.
        """

    @abstractmethod
    def selection(self, task: ProbeTask, artifacts: Artifacts) -> Message:
        """The request that asks what `evaluation` would score, still without the `vocabulary`."""

    def shuffled_terms(self) -> tuple[list[str], list[str]] | None:
        """Its concepts and its traits, sorted, if chance is to shuffle the traits among them.

        Only such a dataset gets the three questions. The traits include their synonyms.
        """
        return None

    def check_words(self, name: str, words: Mapping[str, str]) -> list[str]:
        """Notices about the words whose vectors stand for its terms. It may refuse them."""
        return []

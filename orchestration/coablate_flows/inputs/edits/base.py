"""What every kind of edit gives a study, and what it may read of a corpus."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from google.protobuf.message import Message

from coablate.data import tables
from coablate.data.arms import Ids
from coablate.rpc.client import Client
from coablate.v1.filter_pb2 import AblateSelectionRequest, Replacement
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.text_pb2 import PairSet, Split
from coablate_flows.inputs.corpora import metadata
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.fields import Section

# By the key that marks each kind in a study file.
KINDS: dict[str, type["Edit"]] = {}
_LEAST_CHOICE = 0.01


def replacement_message(name: str) -> Replacement.ValueType:
    return Replacement.Value(f"REPLACEMENT_{name.upper()}")


def selection_luck(counts: Mapping[str, int], dose: float, over_items: bool) -> float:
    """The placebos show how far random text of this size strays, and a selection strays as far.

    Of whole documents they show less, the more the selection leaves them no choice. Scattered
    sentences have their luck item by item, so an interval that is `over_items` has it already.
    """
    if "selected_words" not in counts:
        return 0 if over_items else dose / (2 - dose)
    share = counts["selected_words"] / (counts["selected_words"] + counts["other_words"])
    return dose / max(2 - dose - 2 * share, _LEAST_CHOICE)


class Runner(metadata.FieldsRunner, Protocol):
    """The pipeline's runner, by which an edit may call a service or store a step of its own."""

    client: Client

    def run_stage(self, stage: str, requests: Mapping[Any, Message]) -> dict[Any, Artifact]: ...


class EditedDataset(NamedTuple):
    name: str
    loaded: LoadedDataset
    # The word whose vector stands for each term.
    words: Mapping[str, str]
    # Whether the edit is among its `rules`.
    is_scored: bool


class Pipeline(Protocol):
    """What an edit may have done to a text of its own, or to the study's terms."""

    def as_trained(self, text: Source) -> pa.Table:
        """Its sentences as `tables.INSERTED`, split and joined just as the corpus's are."""

    def every_term(self) -> PairSet:
        """Pairs that have every term of the corpus's datasets."""

    @property
    def datasets(self) -> Sequence[EditedDataset]: ...


class PreparedEdit(NamedTuple):
    """An edit's sentences, for one corpus."""

    # The fields that they give to the edit's requests.
    request: Message
    # The digest of a `tables.SELECTION` of those that it takes, or a `tables.INSERTED` of those
    # that it brings, and their number.
    selected: str = ""
    added: str = ""
    size: int = 0
    # The words that it brings and, by dataset, the concepts among them.
    words: Set[str] = frozenset()
    concepts: Mapping[str, Set[str]] = {}
    # The name and SHA-256 of each file that it was read from.
    files: Sequence[Mapping[str, str]] = ()


@dataclass(frozen=True)
class EditedCorpus:
    """A corpus that has been split into sentences."""

    runner: Runner
    name: str
    source: Source
    # The digests of its `tables.SENTENCES`.
    shards: Sequence[str]
    # What notices call the edit on this corpus.
    subject: str
    # The result of the step `read`, and the parser for a corpus without trees of its own.
    read: Artifact = field(default_factory=Artifact)
    parser: str = ""
    # By seed, and whether the study draws replacements from their reserves.
    splits: Mapping[int, Split] = field(default_factory=dict)
    replaces: bool = True

    def sentences(self, *columns: str) -> Iterator[pa.Table]:
        read = self.runner.artifacts.read_table
        return (read(shard, tables.SENTENCES, *columns) for shard in self.shards)

    def notify(self, notice: str, may_bias: bool = False) -> None:
        self.runner.notify(self.subject, notice, may_bias)


class Edit(Section):
    """An entry of `edits`. A subclass has its keys as fields."""

    key: ClassVar[str]
    # What it does to its `phrase`, such as "removes".
    verb: ClassVar[str]
    # Whether it can mean something for only one corpus, as sentence ids do.
    fits_one_corpus: ClassVar[bool] = False
    # What a reader of its result should keep in mind.
    caution: ClassVar[str] = ""
    # Keys of the study that have another default beside it.
    study_defaults: ClassVar[dict[str, Any]] = {}
    # Whether it has the services go through the whole text, which `plan` must not wait for.
    searches: ClassVar[bool] = False
    # The arms that it has whatever the study's are, and their contrasts. With none, it has those of
    # a rule, and its request also gets a dataset's pairs and the corpus's scanned shards.
    own_arms: ClassVar[tuple[str, ...]] = ()
    own_contrasts: ClassVar[dict[str, tuple[str, str]]] = {}

    # Without it, the edit is made to every corpus.
    corpus: str | None = None

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "key" in vars(cls):
            KINDS[cls.key] = cls

    @property
    @abstractmethod
    def phrase(self) -> str:
        """The text that it concerns, such as "the documents whose year is below 1950"."""

    @abstractmethod
    def variants(
        self, doses: Sequence[float], replacements: Sequence[str]
    ) -> list[tuple[float, str]]:
        """The dose and replacement of each of its comparisons, given the study's."""

    @abstractmethod
    def request(self, dose: float, replacement: str, placebo: bool, min_count: int) -> Message:
        """The filter's request for one of those, as far as the study alone tells it."""

    @abstractmethod
    def prepare(self, corpus: EditedCorpus, pipeline: Pipeline) -> PreparedEdit: ...

    def method(self, name: str, for_language_models: bool) -> str:
        """Sentences for the report's methods, beyond those that every removal gets."""
        return ""

    @property
    def files(self) -> list[Path]:
        return [value for _, value in self if isinstance(value, Path)]

    def check(self, source: Source) -> None:
        """Refuse what is wrong with its own files, before any work is done."""

    def needs_parser(self, runner: Runner, source: Source, parser: str) -> bool:
        """It is asked before the corpus is split, and may refuse what only a service can check."""
        return False

    def preview(self, source: Source) -> str:
        """For `plan`: what can be told of it without the corpus's sentences. It may refuse it."""
        return ""

    def words(self, source: Source) -> set[str]:
        """The words that it brings into the corpus, in lower case."""
        return set()


class Selection(Edit):
    """An edit that removes sentences. Its arms, placebo and audit are those of a rule."""

    verb: ClassVar[str] = "removes"
    # Whether it selects whole documents, so that its placebo must lose whole documents too.
    whole_documents: ClassVar[bool] = False

    @abstractmethod
    def select(self, corpus: EditedCorpus) -> Ids:
        """The sentences to remove, those of the reserve included."""

    def request(self, dose: float, replacement: str, placebo: bool, min_count: int) -> Message:
        return AblateSelectionRequest(
            whole_documents=self.whole_documents,
            dose=dose,
            replacement=replacement_message(replacement),
            placebo=placebo,
            spare=min_count,
        )

    def prepare(self, corpus: EditedCorpus, pipeline: Pipeline) -> PreparedEdit:
        table = pa.table([np.unique(self.select(corpus))], schema=tables.SELECTION)
        digest = corpus.runner.artifacts.put_table(table)
        return PreparedEdit(AblateSelectionRequest(selection=digest), digest, size=len(table))

    def variants(
        self, doses: Sequence[float], replacements: Sequence[str]
    ) -> list[tuple[float, str]]:
        possible = dict.fromkeys(replacements)
        if self.whole_documents:
            # Their sentences are replaced at random, or not at all.
            others = (each for each in replacements if each != "concept")
            possible = dict.fromkeys("random" if each == "length" else each for each in others)
        return [(dose, replacement) for replacement, dose in product(possible, doses)]

    def placebo_phrase(self, has_concepts: bool) -> str:
        """What its placebo loses, beside a dataset with concepts or without."""
        if self.whole_documents:
            return "other whole documents, drawn at random, with about as many words"
        if not has_concepts:
            return "as many other sentences, matched on their length in tokens"
        return (
            "as many other sentences that hold no pair, matched on concepts, where possible, and "
            "then on length"
        )

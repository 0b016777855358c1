"""An entry of `edits`: an intervention that a study file defines, and what it may read."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

import pyarrow as pa
from google.protobuf.message import Message

from coablate.data import tables
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.plugins_pb2 import DescribePluginResponse as About
from coablate.v1.text_pb2 import PairSet, Split
from coablate_flows.design.experiment import Treatment
from coablate_flows.design.steps import StepRunner, Steps
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.fields import Section
from coablate_flows.interventions.base import Grid, Intervention, Telling
from coablate_flows.results.design import InterventionRecord

# By the key that marks each built-in kind in a study file.
KINDS: dict[str, type["Edit"]] = {}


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
        """Its sentences, split and joined just as the corpus's are.

        The table has the columns of `tables.INSERTED`, and each sentence's `document`.
        """

    def rewritten(self, texts: Mapping[int, str]) -> pa.Table:
        """The same for new texts of the corpus's sentences, by id, as `tables.REWRITTEN`.

        Each stays one sentence, even where it reads as several.
        """

    def every_term(self) -> PairSet:
        """Pairs that have every term of the corpus's datasets."""

    @property
    def datasets(self) -> Sequence[EditedDataset]: ...


class NewText(NamedTuple):
    """A sentence before and after a rewriting."""

    id: int
    document: str
    before: str
    after: str
    # If some of it could not be rewritten, this ends "A match stays as it was, because".
    obstacle: str = ""


class PreparedEdit(NamedTuple):
    """An edit's sentences, for one corpus."""

    # The fields that they give to the edit's requests.
    request: Message
    # The digest of a `tables.SELECTION` of those that it takes, or a `tables.INSERTED` of those
    # that it brings, and their number.
    selected: str = ""
    added: str = ""
    size: int = 0
    # The words that it adds to the vocabulary and, by dataset, the concepts among them.
    words: Set[str] = frozenset()
    concepts: Mapping[str, Set[str]] = {}
    # The name and SHA-256 of each file that it was read from.
    files: Sequence[Mapping[str, str]] = ()
    # A sample of the sentences that it rewrites.
    examples: Sequence[NewText] = ()
    # As in `Evidence`.
    near_misses: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()


@dataclass(frozen=True)
class EditedCorpus:
    """A corpus that has been split into sentences."""

    runner: StepRunner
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


class Edit(Section, Intervention):
    """An entry of `edits`. A subclass has its keys as fields."""

    key: ClassVar[str]
    # What it does to its `phrase`, such as "takes out".
    verb: ClassVar[str]
    # The report has sections for some kinds, and a general one for any other.
    report_kind: ClassVar[str] = "other"
    # Whether it can mean something for only one corpus, as sentence ids do.
    fits_one_corpus: ClassVar[bool] = False
    # Whether the keys inside its own key are words, whose capitals count.
    keeps_capitals: ClassVar[bool] = False
    # Keys of the study that have another default beside it.
    study_defaults: ClassVar[dict[str, Any]] = {}
    # Whether it has the services go through the whole text, which `plan` must not wait for.
    searches: ClassVar[bool] = False
    # The arms that it has whatever the study's are. With none, it has those of a rule.
    own_arms: ClassVar[tuple[str, ...]] = ()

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

    @property
    def caution(self) -> str:
        """What a reader of its result should keep in mind."""
        return ""

    @abstractmethod
    def prepare(self, corpus: EditedCorpus, pipeline: Pipeline) -> PreparedEdit:
        """Find or make its sentences, once the corpus has been split."""

    def check_grid(self, grid: Grid) -> None:
        """Raise ValueError if the study's keys do not fit. Its text follows the edit's name."""

    def steps(self, shards: int, parses: bool) -> list[Steps]:
        """For `plan`: those that it `searches` with."""
        return []

    def try_out(self, sample: EditedCorpus) -> None:
        """Run those steps on the sample of `plan`, which measures them."""

    @property
    def plugin(self) -> About | None:
        """A lab's plug-in that it comes from."""
        return None

    def method(self, name: str, telling: Telling) -> str:
        """Sentences for the report's methods, beyond those that every removal gets."""
        return ""

    def describe(self, treatment: Treatment, telling: Telling) -> InterventionRecord:
        return self.record(
            treatment,
            kind=self.report_kind,
            verb=self.verb,
            phrase=self.phrase,
            method=self.method(treatment.group.intervention, telling),
            caution=self.caution,
        )

    @property
    def files(self) -> list[Path]:
        return [value for _, value in self if isinstance(value, Path)]

    def check(self, source: Source) -> None:
        """Refuse what is wrong with its own files, before any work is done."""

    def needs_parser(self, runner: StepRunner, source: Source, parser: str) -> bool:
        """It is asked before the corpus is split, and may refuse what only a service can check."""
        return False

    def preview(self, source: Source) -> str:
        """For `plan`: what can be told of it without the corpus's sentences. It may refuse it."""
        return ""

    def words(self, source: Source) -> set[str]:
        """The words that it brings into the corpus, in lower case."""
        return set()

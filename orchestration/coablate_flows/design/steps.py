"""How a part of a study calls the services, and how it tells `plan` of those calls beforehand."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from google.protobuf.message import Message

from coablate.rpc.client import Client
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.inputs.corpora import metadata


class StepRunner(metadata.FieldsRunner, Protocol):
    """The pipeline's runner, by which an intervention or a model family may call a service."""

    client: Client

    def run_stage(self, stage: str, requests: Mapping[Any, Message]) -> dict[Any, Artifact]: ...


class Scale(Enum):
    """The text that one step goes through."""

    NOTHING = auto()
    SHARD = auto()
    BATCH = auto()
    CORPUS = auto()
    # The corpus's files, whose reading is timed by itself.
    FILES = auto()
    # The corpus, once in each epoch.
    MODEL = auto()


@dataclass(frozen=True)
class Steps:
    """The most steps of one name that a corpus can need, and how the cost of one grows.

    `plan` measures one in a small study, and scales that up.
    """

    name: str
    count: int
    scale: Scale
    # The cost also grows with this, such as the number of models that one step scores.
    load: float = 1
    # Whether the steps of all corpora run side by side.
    joins_corpora: bool = True
    # Whether they differ in kind, so that their mean says more than the quickest one does.
    are_unlike: bool = False
    # Whether much of the work is done once for each new word. In a sample, far more words are new.
    is_by_new_word: bool = False
    # A fixed cost, as the number of words that would cost as much.
    fixed_words: int = 0
    # Memory beyond a sample's: for each word of the vocabulary, and once no word is new.
    bytes_per_entry: int = 0
    bytes_when_warm: int = 0


class Extent(NamedTuple):
    """What the number of a corpus's steps depends on, beside the study."""

    shards: int
    # The sets of pairs that it is searched for: all, those that have a pair, and those whose
    # sentences are parsed.
    targets: int = 0
    tagged_targets: int = 0
    parsed_targets: int = 0
    # The names of the edits that need a parser.
    parsing_edits: Set[str] = frozenset()

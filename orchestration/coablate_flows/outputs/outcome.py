"""What the pipeline hands to the outputs: each stage's artifacts, and a log of the steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from coablate.data.arms import PLACEBOS, WITH
from coablate.store.artifacts import Artifacts
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.text_pb2 import PairSet
from coablate_flows.inputs.edits.base import PreparedEdit
from coablate_flows.study.cells import Cell, Group
from coablate_flows.study.discrimination import Problem
from coablate_flows.study.plan import Plan

# With a larger shortfall, the placebo is too poor a match to give a share.
MAX_SHORTFALL = 0.2


def overlay_file(arm: str) -> str:
    """The filter's file that says which sentences an arm loses."""
    return "placebo" if arm in PLACEBOS else "overlay"


class StepRecord(NamedTuple):
    subject: str
    artifact: Artifact
    cached: bool


@dataclass
class StageRecord:
    seconds: float = 0.0
    # By recipe key: two rules that remove the same sentences share one model.
    steps: dict[str, StepRecord] = field(default_factory=dict)


@dataclass
class RunLog:
    """A run's steps and notices, and the store that holds the steps' results."""

    artifacts: Artifacts
    stages: dict[str, StageRecord] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    # Those of the notices that may bias a result.
    cautions: list[str] = field(default_factory=list)


class Associate(NamedTuple):
    """A further word that a trait's concepts must not meet, under second-order removal."""

    second_order: int | str
    trait: str
    word: str
    # The user's own words have neither.
    sentences: int | None = None
    log_likelihood_ratio: float | None = None


class Removal(NamedTuple):
    """The arms that one removal gave, and the filter's result for each seed's split."""

    arms: Sequence[str]
    # Empty if `with` is the only arm.
    by_seed: dict[int, Artifact]
    # As in its plan.
    reads_dataset: bool = True

    @property
    def first(self) -> Artifact:
        return next(iter(self.by_seed.values()))

    def overlay(self, arm: str, seed: int) -> str:
        """The digest of an arm's replacements. It is empty if the arm loses nothing."""
        if arm == WITH:
            # An insertion has a `with` of its own, whose vocabulary has the inserted words.
            return self.by_seed[seed].files.get("baseline", "") if self.by_seed else ""
        if not self.by_seed[seed].counts["removed"]:
            return ""
        return self.by_seed[seed].files[overlay_file(arm)]

    @property
    def allows_share(self) -> bool:
        removes = any(each.counts["removed"] for each in self.by_seed.values())
        return removes and self.shortfall <= MAX_SHORTFALL

    @property
    def shortfall(self) -> float:
        """The share of the removed sentences for which the placebo found none with the concept."""
        removed, matched = (
            sum(each.counts.get(name, 0) for each in self.by_seed.values())
            for name in ("removed", "placebo_shared_concept")
        )
        return 1 - matched / removed if removed else 0


class HeldOut(NamedTuple):
    """A language model's score of sentences that no arm was trained on."""

    cell: Cell
    arm: str
    seed: int
    sentences: int
    words: int
    tokens: int | None
    # Minus the natural log-probability of them all.
    surprisal: float


class Scored(NamedTuple):
    """What the stages from the edit to the probes give."""

    removals: dict[Cell, Removal]
    evaluations: dict[Group, Artifact]
    # For the three questions, under each dataset's blind cell.
    blind_removals: dict[Cell, Removal]
    lifts: dict[Cell, Artifact]
    held_out: Sequence[HeldOut] = ()
    # By corpus, for word vectors.
    learning: Mapping[str, Artifact] = {}


@dataclass(frozen=True)
class Outcome:
    """Of an ablation study."""

    plan: Plan
    log: RunLog
    reads: dict[str, Artifact]
    # Each dataset's pairs, with the forms by which they were matched.
    matched: dict[str, PairSet]
    # By corpus and dataset.
    associates: dict[str, dict[str, list[Associate]]]
    scored: Scored
    # Each is None in a study that has no arms for it.
    effects: Artifact | None
    answers: Artifact | None
    # By corpus and name.
    edits: dict[str, Mapping[str, PreparedEdit]] = field(default_factory=dict)
    # Further entries of provenance.json.
    record: dict[str, Any] = field(default_factory=dict)


class Entry(NamedTuple):
    """One system for discriminative attributes, on one set of vectors."""

    vectors: str
    system: str
    folds: str


@dataclass(frozen=True)
class SystemsOutcome:
    """Of a comparison of systems for discriminative attributes."""

    problem: Problem
    log: RunLog
    # By the vectors' label: the digest of the rows that were read, and their length.
    vectors: dict[str, tuple[str, int]]
    fitted: dict[Entry, Artifact]

"""What the pipeline hands to the outputs: each stage's artifacts, and a log of the steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from coablate.plugins.routes import Partner
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import Model
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.text_pb2 import PairSet
from coablate_flows.design.draws import Draws
from coablate_flows.design.experiment import Design, Group, ModelRef, Treatment
from coablate_flows.design.texts import MadeArms
from coablate_flows.families.base import HeldOut
from coablate_flows.interventions.base import Associate
from coablate_flows.interventions.edit import PreparedEdit
from coablate_flows.study.discrimination import Problem
from coablate_flows.study.plan import Plan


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


class CurvePoint(NamedTuple):
    """A model's score at one checkpoint of its training."""

    model: ModelRef
    # From 1. The last is the finished model.
    checkpoint: int
    words: int
    probe: str
    score: float
    chance: float | None
    # Its model's `arm` in the evaluator's table of items.
    label: str


class CorpusPair(NamedTuple):
    """Two corpora of one language, and the dataset on which they are compared."""

    first: str
    second: str
    dataset: str


class ComparedCorpora(NamedTuple):
    # In the order of the evaluator's numbers, each with the reason why it has no verdict, or "".
    pairs: Mapping[CorpusPair, str]
    # None if there are no pairs.
    judged: Artifact | None
    # By corpus and dataset, why nothing could be scored.
    unscored: Mapping[tuple[str, str], str]
    # The pairs with too few items that both can score.
    unshared: Sequence[CorpusPair]


NOT_COMPARED = ComparedCorpora({}, None, {}, [])


@dataclass(frozen=True)
class Outcome:
    """The results of an ablation study's stages."""

    plan: Plan
    # As far as the corpora allowed it.
    design: Design
    log: RunLog
    reads: Mapping[str, Artifact]
    draws: Mapping[str, Draws]
    # Each dataset's pairs, with the forms by which they were matched.
    matched: Mapping[str, PairSet]
    # By corpus, and by dataset or edit.
    associates: Mapping[str, Mapping[str, list[Associate]]]
    edits: Mapping[str, Mapping[str, PreparedEdit]]
    made: Mapping[Treatment, MadeArms]
    # As in the family's `Readings`.
    models: Mapping[ModelRef, Model]
    held_out: Sequence[HeldOut]
    learning: Mapping[str, Artifact]
    # By the kind of measurement: each group's scores, and the verdicts if there are any.
    measured: Mapping[str, Mapping[Group, Artifact]]
    judged: Mapping[str, Artifact]
    curves: Sequence[CurvePoint] = ()
    # By corpus and dataset, the digest of the items' scores at the curves' points.
    curve_items: Mapping[tuple[str, str], str] = field(default_factory=dict)
    # The results of FindNearest.
    nearest: Mapping[Group, Artifact] = field(default_factory=dict)
    compared: ComparedCorpora = NOT_COMPARED
    # By corpus, dataset and target, the words that a route chose.
    partners: Mapping[tuple[str, str, int | str | None], Sequence[Partner]] = field(
        default_factory=dict
    )
    # By corpus, the digests of its `SENTENCES`, and its documents' fields if it has any.
    sentences: Mapping[str, Sequence[str]] = field(default_factory=dict)
    fields: Mapping[str, pa.Table] = field(default_factory=dict)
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

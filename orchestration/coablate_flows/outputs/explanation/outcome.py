"""What the pipeline of `explain` hands to its outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from coablate.data.arms import Ids
from coablate.data.vectors import Matrix
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.text_pb2 import PairSet
from coablate.v1.trainer_pb2 import TrainingShard
from coablate_flows.outputs.outcome import RunLog
from coablate_flows.results.explanation import ExplanationWording, LiftWording
from coablate_flows.study.inquiry import Inquiry

BY_KIND, FULL_TEXT = "kind of sentence", "full text"


class ExplainedScore(NamedTuple):
    """A number that a model has, and whose influences can be found."""

    # The part of the dataset that it is of, such as a concept. It is empty for the whole dataset.
    part: str = ""
    # Whether decoys stand in the places of the words that matter, so that it means nothing.
    is_decoy: bool = False


class ScoreList(NamedTuple):
    """All that one inquiry explains."""

    asked: ExplainedScore
    # For a whole dataset, the parts that the models get right, with the best first.
    parts: Sequence[ExplainedScore] = ()
    # The asked score with decoys. It is explained only if the ranking is to be proved.
    decoy: ExplainedScore | None = None
    # For the page, in whole sentences: what the decoy is, or else why there is none.
    about_decoy: str = ""


class InfluenceFiles(NamedTuple):
    """The digests of the trainer's tables for one score and seed. The last two may be empty."""

    sentences: str
    words: str
    marks: str


@dataclass(frozen=True)
class Ranking:
    """Every sentence that was trained on, in the order of the ids."""

    ids: Ids
    # The influences, by seed and sentence.
    by_seed: Matrix
    # Places in `kind_names`, if there are any.
    kinds: NDArray[np.int8]
    kind_names: tuple[str, ...] = ()

    @property
    def is_direct(self) -> NDArray[np.bool_]:
        """Whether each sentence is of the first kind, which is the dataset's direct evidence."""
        if not self.kind_names:
            return np.zeros(len(self.ids), bool)
        is_first: NDArray[np.bool_] = self.kinds == 0
        return is_first

    @cached_property
    def influence(self) -> Matrix:
        mean: Matrix = self.by_seed.mean(axis=0)
        return mean

    @cached_property
    def supporting(self) -> NDArray[np.intp]:
        """The places of the sentences that raise the lift, with the strongest first."""
        return np.argsort(-self.influence, kind="stable")[: (self.influence > 0).sum()]

    @cached_property
    def opposing(self) -> NDArray[np.intp]:
        return np.argsort(self.influence, kind="stable")[: (self.influence < 0).sum()]


class Check(NamedTuple):
    """A row of verification.csv. Both numbers are falls in the lift."""

    selection: str
    sentences: int
    seed: int
    predicted: float
    actual: float
    fresh_seed: bool


class GroupFall(NamedTuple):
    """A row of groups.csv: the fall in the lift when a large group is really removed."""

    by: str
    value: str
    sentences: int
    estimate: float
    ci_low: float | None = None
    ci_high: float | None = None
    verdict: str | None = None
    # The placebo or, for a group that is too large for one, FULL_TEXT.
    against: str = ""
    p: float | None = None
    p_holm: float | None = None


@dataclass(frozen=True)
class Explained:
    inquiry: Inquiry
    log: RunLog
    read: Artifact
    matched: PairSet
    shards: Sequence[TrainingShard]
    # The dataset's words, as they are trained on.
    scored_words: set[str]
    # The documents' metadata.
    fields: pa.Table
    meaning: LiftWording
    wording: ExplanationWording
    # The asked score, by seed.
    lifts: list[float]
    # The row `knows` of these very models, on the whole dataset, if it can be answered.
    knows: dict[str, Any] | None
    # What shows that the models have learnt too little, if anything does.
    unlearnt: str
    n_items: int
    ranking: Ranking
    # By seed.
    influences: list[InfluenceFiles]
    checks: list[Check]
    groups: list[GroupFall]

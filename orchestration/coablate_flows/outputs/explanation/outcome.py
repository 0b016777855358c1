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
from coablate_flows.study.inquiry import Inquiry

# A sentence is of the first kind that fits it.
KINDS = OWN, RIVAL, CONCEPT, TRAIT, NEITHER = (
    "concept with its trait",
    "concept with a rival trait",
    "concept alone",
    "trait alone",
    "neither",
)
BY_KIND, FULL_TEXT = "kind of sentence", "full text"


@dataclass(frozen=True)
class Ranking:
    """Every sentence that was trained on, in the order of the ids."""

    ids: Ids
    # The influences, by seed and sentence.
    by_seed: Matrix
    # Places in KINDS.
    kinds: NDArray[np.int8]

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
    # The words whose vectors stand for the dataset's terms.
    scored_words: set[str]
    # The documents' metadata.
    fields: pa.Table
    # By seed.
    lifts: list[float]
    # The row `knows` of these very models, on the whole dataset, if it can be answered.
    knows: dict[str, Any] | None
    # The result of MeasureLearning.
    learning: Artifact
    n_items: int
    ranking: Ranking
    # The trainer's results, by seed.
    explanations: list[Artifact]
    checks: list[Check]
    groups: list[GroupFall]

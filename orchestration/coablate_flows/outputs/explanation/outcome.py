"""What the pipeline of `explain` hands to its outputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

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

FULL_TEXT = "full text"


class ExplainedScore(NamedTuple):
    """A number that a model has, and whose influences can be found."""

    # The part of the dataset that it is of, such as a concept. It is empty for the whole dataset.
    part: str = ""
    # Whether decoys stand in the places of the words that matter, so that it means nothing.
    is_decoy: bool = False
    # What the dataset says of the part, such as a concept's trait. The page shows it by its name.
    note: str = ""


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
    """One score's influences of the sentences that were trained on, in the order of the ids."""

    ids: Ids
    # The influences, by seed and sentence.
    by_seed: Matrix
    # Each one's influence as it is expected under a new seed. It orders the ranking.
    expected: Matrix
    # Whether each one's influence repeats over the seeds, in a model that knows the dataset.
    is_reliable: NDArray[np.bool_]
    # Places in `kind_names`, if there are any.
    kinds: NDArray[np.int8]
    kind_names: tuple[str, ...] = ()

    @classmethod
    def plain(cls, ids: Ids, by_seed: Matrix) -> Self:
        """A ranking by the seeds' mean, in which no sentence is reliable, or of any kind."""
        size = len(ids)
        return cls(
            ids, by_seed, by_seed.mean(axis=0), np.zeros(size, bool), np.zeros(size, np.int8)
        )

    def ends(self, size: int) -> Self:
        """Only so many of the most supporting sentences, and of the most opposing."""
        places = np.sort(np.concatenate([self.supporting[:size], self.opposing[:size]]))
        return replace(
            self,
            ids=self.ids[places],
            by_seed=self.by_seed[:, places],
            expected=self.expected[places],
            is_reliable=self.is_reliable[places],
            kinds=self.kinds[places],
        )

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
        return np.argsort(-self.expected, kind="stable")[: (self.expected > 0).sum()]

    @cached_property
    def opposing(self) -> NDArray[np.intp]:
        return np.argsort(self.expected, kind="stable")[: (self.expected < 0).sum()]


class Check(NamedTuple):
    """A row of verification.csv. Both numbers are falls in the lift."""

    selection: str
    sentences: int
    seed: int
    predicted: float
    actual: float
    fresh_seed: bool


class ControlCheck(NamedTuple):
    """A row of control.csv: a score, and its fall without the top of the first seed's ranking."""

    score: str
    value: float
    sentences: int
    seed: int
    predicted: float
    actual: float
    fresh_seed: bool


class Verification(NamedTuple):
    """All the retraining that tests a ranking."""

    checks: Sequence[Check] = ()
    control: Sequence[ControlCheck] = ()
    # The number of top sentences that the control removes.
    main_size: int = 0


class ListedScore(NamedTuple):
    """A score with the sentences that are listed for it."""

    score: ExplainedScore
    # Both are by seed.
    values: list[float]
    influences: list[InfluenceFiles]
    # The two ends of its ranking.
    ends: Ranking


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
    # Whether a word, as it is trained on, is one of the dataset's.
    is_scored: Callable[[str], bool]
    # The documents' metadata.
    fields: pa.Table
    meaning: LiftWording
    wording: ExplanationWording
    asked: ListedScore
    parts: list[ListedScore]
    # The row `knows` of these very models, on the whole dataset, if it can be answered.
    knows: dict[str, Any] | None
    # What shows that the models have learnt too little, if anything does.
    unlearnt: str
    n_items: int
    # Of the asked score.
    ranking: Ranking
    verification: Verification
    about_decoy: str
    groups: list[GroupFall]


def allows_reliable(knows: Mapping[str, Any] | None) -> bool:
    """A sentence's influence on a meaningless score repeats too, so the models must know."""
    return knows is None or knows["verdict"] == "yes"

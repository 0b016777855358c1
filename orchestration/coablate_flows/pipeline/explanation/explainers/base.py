"""What `explain` asks of a family of models. The ranking, the proof and the page know no more."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from coablate.data import attribution
from coablate.data.arms import Ids
from coablate.data.vectors import Matrix
from coablate.v1.filter_pb2 import AblateSelectionRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import ExplainRequest
from coablate_flows.outputs.explanation.outcome import ExplainedScore, Ranking, ScoreList
from coablate_flows.pipeline.explanation.arm import ExplainedArm, TrainedModel
from coablate_flows.pipeline.graph import Walk
from coablate_flows.results.explanation import ExplanationWording, LiftWording

# By the name that a family gives as its `explainer`.
EXPLAINERS: dict[str, type["Explainer"]] = {}
# Places in a ranking.
Places = NDArray[np.intp]


class Proof(NamedTuple):
    """The retrainings that test a ranking. Each set is removed under each seed."""

    # By a value of `selection` in verification.csv and a size. `TOP` must be among them.
    sets: dict[tuple[str, int], Places]
    # The inquiry's `fresh_seed` must be among them, and one of its `seeds` may be.
    seeds: Sequence[int]
    # The size of `TOP` that the page tells of. The control removes so many for the asked score and
    # for its decoy, which is two more trainings for each of the `seeds`.
    main_size: int


class PlaceboSource(NamedTuple):
    """The text from which the placebos of large groups are drawn."""

    # The filter's request, with only its `shards`, its `dataset` and its `spare`.
    request: AblateSelectionRequest
    # The sentences that a placebo of single sentences never takes.
    spared: Ids


class TrainingSize(NamedTuple):
    """A training's counts. Only a transformer has the last two."""

    vocabulary: int
    sentences: int
    words: int
    parameters: int
    steps: int

    @classmethod
    def of(cls, trained: Artifact) -> Self:
        return cls(*(trained.counts.get(name, 0) for name in cls._fields))


class PassSize(NamedTuple):
    """What a pass backwards through one training takes, as `attribution` divides it."""

    segments: int
    # Of one snapshot, of one segment's tape, and of what is held for each score.
    state_bytes: int
    tape_bytes: int
    score_bytes: int


class Explainer(ABC):
    """The scores of one inquiry: what they are, their values in any model, and their gradients.

    A subclass with a `name` serves each family that gives that name as its `explainer`.
    """

    name: ClassVar[str]
    # So many parts are explained beside a whole, unless the user asks for another number.
    default_parts: ClassVar[int] = 0
    # The kinds of sentence, if it tells any apart. The first has the dataset's direct evidence.
    kinds: tuple[str, ...] = ()

    def __init_subclass__(cls) -> None:
        EXPLAINERS[cls.name] = cls

    def __init__(self, walk: Walk) -> None:
        """It may read the stages that `make_explainer` needs."""
        self.arm = self.train(walk)
        self.inquiry, self.runner = self.arm.inquiry, self.arm.runner

    @abstractmethod
    def train(self, walk: Walk) -> ExplainedArm:
        """Refuse what cannot be scored, and then make the arm, which trains its models."""

    @abstractmethod
    def scores(self, most_parts: int) -> ScoreList:
        """Choose what is explained, by the arm's own models. The choice must be repeatable.

        Each score costs a pass backwards through each seed's training.
        """

    @abstractmethod
    def values(self, scores: Sequence[ExplainedScore], models: Sequence[TrainedModel]) -> Matrix:
        """By score and model, the values. The models are the arm's own, or retrained ones.

        All are scored on the items that the arm's own are, so that their values can be compared.
        """

    @abstractmethod
    def explain_requests(self, scores: Sequence[ExplainedScore]) -> list[ExplainRequest]:
        """For each of the arm's models, `arm.explain_request` with these `scores` in order."""

    @abstractmethod
    def knows(self) -> dict[str, Any] | None:
        """The row `knows` of `tables.KNOWLEDGE` for the arm's own models.

        It is None if the probe has no such test. Otherwise no sentence is reliable without a `yes`.
        """

    @abstractmethod
    def count_items(self) -> int:
        """The number of the dataset's items that are scored."""

    @abstractmethod
    def meaning(self) -> LiftWording:
        """What the asked score measures."""

    @abstractmethod
    def wording(self) -> ExplanationWording:
        """The nouns and phrases of the page. Their defaults are those of word vectors."""

    @abstractmethod
    def proof(self, ranking: Ranking, shuffled: Places) -> Proof:
        """Choose the retrainings that it can afford. `shuffled` has all places, in random order."""

    @staticmethod
    @abstractmethod
    def pass_size(settings: Mapping[str, Any], training: TrainingSize) -> PassSize:
        """For `plan` too. `settings` are those of `embedding`."""

    def scores_at_once(self) -> int:
        """The most scores for one request to the trainer, which holds them all in memory."""
        size = TrainingSize.of(self.arm.models[0].artifact)
        settings = self.inquiry.plan.training_settings(size.words)
        return attribution.scores_at_once(self.pass_size(settings, size).score_bytes)

    def expected(self, by_seed: Matrix) -> Matrix:
        """From the influences by seed and sentence, those to expect under a new seed."""
        mean: Matrix = by_seed.mean(axis=0)
        return mean

    def placebo_source(self) -> PlaceboSource | None:
        """What large groups need. With None they are not retrained, which saves many trainings."""
        return None

    def sentence_kinds(self, ids: Ids) -> NDArray[np.int8]:
        """Each of these sentences' place in `kinds`. It is not read if there are no kinds."""
        return np.zeros(len(ids), np.int8)

    def is_scored(self, word: str) -> bool:
        """Whether the page sets a word in bold. It is given as it is trained on."""
        return False

    def lack_of_learning(self) -> str:
        """What shows that the models have learnt too little to be asked, if anything does."""
        return ""

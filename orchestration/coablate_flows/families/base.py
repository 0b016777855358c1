"""The requests that every family of model answers. Nothing else asks which family a study has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from coablate.data.decoys import Decoys
from coablate.v1.evaluator_pb2 import Model
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import EncodedCorpus, Keep
from coablate_flows.design.experiment import Condition, Group, ModelRef
from coablate_flows.design.steps import StepRunner, Steps
from coablate_flows.design.texts import DistinctText
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.results.design import FamilyWording


class NamedDataset(NamedTuple):
    """A dataset as a study file names it, before it is read."""

    name: str
    kind: type[LoadedDataset]


@dataclass(frozen=True)
class Assignment:
    """The texts to train on, and all that a family may need to know to score their models."""

    texts: Sequence[DistinctText]
    # By corpus and seed.
    encoded: Mapping[str, Mapping[int, EncodedCorpus]]
    datasets: Mapping[str, LoadedDataset]
    # By corpus and dataset, the word that stands for each term.
    words: Mapping[str, Mapping[str, Mapping[str, str]]]
    decoys: Mapping[Group, Decoys]
    # Gives, for a corpus and a seed, a sample of the sentences that no arm has.
    held_out: Callable[[str, int], list[str]]
    # By corpus, the digest of the word counts that stand for a pretrained model's own text, or ""
    # if none are known. It is empty unless the arms continue from such a model.
    pretraining_counts: Mapping[str, str] = field(default_factory=dict)


class HeldOut(NamedTuple):
    """A model's score of sentences that no arm was trained on."""

    model: ModelRef
    sentences: int
    words: int
    tokens: int | None
    # Minus the natural log-probability of them all.
    surprisal: float


class CheckpointReading(NamedTuple):
    """A model at one point of its learning curve."""

    # The words that it has seen.
    words: int
    model: Model


class Readings(NamedTuple):
    """The trained models as the evaluator takes them, and the signs that they have learnt."""

    # Each still lacks its `arm` and `seed`.
    models: Mapping[ModelRef, Model]
    held_out: Sequence[HeldOut] = ()
    # By corpus, the result of the step `learning`.
    learning: Mapping[str, Artifact] = {}
    # Each ends with the finished model. There are none unless the study has `checkpoints`.
    checkpoints: Mapping[ModelRef, Sequence[CheckpointReading]] = {}


class ModelSize(NamedTuple):
    """For `plan`: how large the models of a whole corpus will be."""

    vocabulary: float
    dimensions: int
    # The number of one seed's models, beside the corpus's own.
    edited_arms: int
    keeps_all: bool
    keeps_nouns: bool
    # The corpus's words, over those of the small study.
    growth: float


class ModelFamily(ABC):
    """A kind of model, such as word vectors: how it is trained, stored and scored."""

    wording: ClassVar[FamilyWording]
    # Keys of the study that have another default beside it.
    study_defaults: ClassVar[dict[str, Any]] = {}
    # What takes the place of a sentence that the blind arm loses.
    blind_replacement: ClassVar[str]
    # Whether a term of several words, or with aliases, is trained as one word.
    joins_terms: ClassVar[bool]
    # Whether the luck of which sentences are removed falls on each item separately.
    has_luck_by_item: ClassVar[bool] = True
    # Whether its engines' option `start` names a pretrained model for every arm to continue from.
    can_continue: ClassVar[bool] = False
    # The size of the small study by which `plan` measures a training.
    trial_epochs: ClassVar[int]
    trial_words: ClassVar[int]
    # What `plan` says of every study of this family.
    plan_notices: ClassVar[Sequence[str]] = ()
    # The name of its class in `pipeline/explanation/explainers`, if `explain` is among its goals.
    explainer: ClassVar[str] = ""
    # What a user does whose engine cannot be explained.
    to_explain: ClassVar[str] = "Use another engine."

    def check(self, datasets: Sequence[NamedDataset], view: str) -> None:  # noqa: B027
        """Raise ValueError if a study's keys do not fit it."""

    def check_export(self, what: str) -> None:  # noqa: B027 (most allow everything)
        """Refuse what `export` is to write, if its models do not allow that."""

    @abstractmethod
    def least_count(self, min_count: int) -> int:
        """How often a word must be trained on to be scored. It is 0 if any word can be."""

    @abstractmethod
    def keep(self, work: Assignment, text: DistinctText, condition: Condition, nouns: str) -> Keep:
        """What the trainer stores of a model. `nouns` is the dataset's list of negatives."""

    def sentences(self, work: Assignment, text: DistinctText) -> dict[str | None, list[str]]:
        """The sentences that a text's model must score, by dataset. None has the held-out ones."""
        return {}

    @abstractmethod
    def read(
        self, runner: StepRunner, work: Assignment, trained: Mapping[ModelRef, Artifact]
    ) -> Readings:
        """Take from the trained models what the probes need."""

    @abstractmethod
    def reading_steps(self, models: int, datasets: int) -> list[Steps]:
        """For `plan`: the steps of `read`, for one corpus. Each checkpoint counts as a model."""

    def training_bytes(self, size: ModelSize, trial: Artifact, disk: float) -> tuple[float, float]:
        """For `plan`: one training's further memory, and its disk, given a small one's."""
        return 0, disk

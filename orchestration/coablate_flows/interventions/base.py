"""What every intervention gives a study: its treatments, their contrasts and the filter's work."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple

from google.protobuf.message import Message

from coablate.data.arms import BLIND, BLIND_PLACEBO, PLACEBO, WITH, WITHOUT
from coablate.data.pairs import Pair
from coablate.plugins.routes import Partner
from coablate.v1.filter_pb2 import Rule, SurveyRequest
from coablate.v1.text_pb2 import View
from coablate_flows.design.experiment import Contrast, Group, Treatment
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.results.design import (
    ContrastRecord,
    FamilyWording,
    InterventionRecord,
    PluginRecord,
)


class Grid(NamedTuple):
    """The keys of a study that all its interventions share."""

    arms: Sequence[str]
    doses: Sequence[float]
    replacements: Sequence[str]
    second_orders: Sequence[int | str]

    @property
    def rule_arms(self) -> list[str]:
        """The arms of a removal under a rule or a selection."""
        return [arm for arm in self.arms if arm in (WITH, WITHOUT, PLACEBO)]

    @property
    def blind_arms(self) -> list[str]:
        """The arms that answer the three questions."""
        return [arm for arm in self.arms if arm in (WITH, BLIND, BLIND_PLACEBO)]


class Setup(NamedTuple):
    """What is known of a study once the services have described its plug-ins."""

    # By a treatment's `rule`, the rule that finds its sentences. Some of those read trees.
    rules: Mapping[str, Rule]
    need_trees: Set[str]
    view: View.ValueType
    min_count: int
    # In the small study of `plan`, an arm that cannot be made is no fault.
    is_trial: bool = False


class Associate(NamedTuple):
    """A further word that a trait's concepts must not meet, under second-order removal."""

    second_order: int | str
    trait: str
    word: str
    # The user's own words have neither.
    sentences: int | None = None
    log_likelihood_ratio: float | None = None


class Surroundings(NamedTuple):
    """What is known of a dataset's words in one corpus, before that is scanned."""

    language: str
    associates: Sequence[Associate] = ()
    # By trait, as they are found in the sentences that hold no concept.
    blind_associates: Mapping[str, Sequence[Partner]] = {}


class Search(NamedTuple):
    """The pairs that the scan must find for a treatment."""

    pairs: list[Pair]
    # What its steps are called after the dataset's name, unless these are the dataset's own pairs.
    label: str = ""
    # Whether each of these concepts is sought with each of these traits.
    is_crossed: bool = False
    # Another target of the same concepts, if it is to use that one's lemmas, and else go by forms.
    # It then has no sentence tagged, and changes no trained word.
    extends: str | None = None
    # The words that were chosen for it, to be listed in the results.
    partners: Sequence[Partner] = ()


class FilterWork(NamedTuple):
    """The filter's requests for a treatment, as far as the study alone tells them.

    The pipeline adds the split, an edit's sentences and, if the treatment has a target, the pairs
    and the scanned corpus. The result must have the files and counts that `MadeArms` reads.
    """

    request: Message
    # The part that is the same for every split, dose and replacement, if there is one.
    survey: SurveyRequest | None = None
    # Whether seeds that share a split must still draw their doses and placebos apart.
    draws_by_seed: bool = False


class Telling(NamedTuple):
    """What the report's words for an intervention depend on, beside the intervention."""

    family: FamilyWording
    # Whether the study's removals are counted by concept.
    has_concepts: bool
    # By a rule's name, its description of itself.
    rules: Mapping[str, PluginRecord]
    datasets: Mapping[str, LoadedDataset]


class Intervention(ABC):
    """A way to change a corpus: a rule, the blind removal, or an entry of `edits`."""

    @abstractmethod
    def treatments(self, group: Group, grid: Grid) -> list[Treatment]:
        """One for each setting that the study asks for."""

    @abstractmethod
    def contrasts(self, treatment: Treatment) -> list[Contrast]:
        """The differences between its arms that are to be estimated."""

    @abstractmethod
    def work(self, treatment: Treatment, setup: Setup) -> FilterWork:
        """How the filter makes its arms."""

    @abstractmethod
    def describe(self, treatment: Treatment, telling: Telling) -> InterventionRecord:
        """All that the report knows of it. `treatment` is any of its own."""

    def record(self, treatment: Treatment, **told: Any) -> InterventionRecord:
        """For `describe`: a record with its name, arms and contrasts. The last one leads."""
        contrasts = [
            ContrastRecord(name=contrast.name, first=contrast.first.arm, second=contrast.second.arm)
            for contrast in self.contrasts(treatment)
        ]
        return InterventionRecord(
            name=treatment.group.intervention,
            arms=list(treatment.arms),
            contrasts=contrasts,
            main_contrast=contrasts[-1].name,
            **told,
        )

    def needs_blind_associates(self, treatment: Treatment) -> bool:
        """Whether its `search` reads them. They cost a pass through the corpus."""
        return False

    def search(self, treatment: Treatment, dataset: LoadedDataset, found: Surroundings) -> Search:
        """The pairs of its `target`. By default, each concept with its own trait."""
        return Search(dataset.pairs + dataset.synonyms)

    def luck(self, contrast: Contrast, counts: Mapping[str, int], over_items: bool) -> float:
        """The variance that the choice of text adds to a contrast, in units of that between seeds.

        `counts` are the filter's, and `over_items` says whether the interval covers the items.
        """
        return 0

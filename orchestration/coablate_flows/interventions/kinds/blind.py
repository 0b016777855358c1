"""The blind removal: of every sentence in which a concept meets any trait of its dataset."""

from collections.abc import Sequence
from dataclasses import dataclass

from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH
from coablate.data.pairs import Pair
from coablate_flows.design.experiment import LIFTS, Contrast, Group, Treatment, Variant
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.interventions.base import (
    Associate,
    FilterWork,
    Grid,
    Intervention,
    Search,
    Setup,
    Telling,
)
from coablate_flows.interventions.kinds.rule import work_of_rule
from coablate_flows.results.design import BLIND_KIND, ContrastRecord, InterventionRecord
from coablate_flows.results.rows import ANY_TRAIT


@dataclass(frozen=True)
class BlindRemoval(Intervention):
    """Its arms answer the three questions."""

    replacement: str
    # Whether the study goes on if the corpus has too few sentences to make its arms.
    is_optional: bool
    # Without traits there is nothing to remove. Only `with` is left, and it answers `knows`.
    has_traits: bool = True

    def treatments(self, group: Group, grid: Grid) -> list[Treatment]:
        arms = grid.blind_arms if self.has_traits else [WITH]
        variant = Variant(rule=None, replacement=self.replacement)
        target = ANY_TRAIT if BLIND in arms else None
        return [Treatment(group, (), arms, variant, target=target, measured_by=LIFTS)]

    def contrasts(self, treatment: Treatment) -> list[Contrast]:
        """The three questions take their place."""
        return []

    def work(self, treatment: Treatment, setup: Setup) -> FilterWork:
        return work_of_rule(treatment, setup, may_lack_arms=self.is_optional or setup.is_trial)

    def describe(self, treatment: Treatment, telling: Telling) -> InterventionRecord:
        control = BLIND_PLACEBO if BLIND_PLACEBO in treatment.arms else WITH
        lost = ContrastRecord(name=f"{control}-{BLIND}", first=control, second=BLIND)
        return InterventionRecord(
            name=ANY_TRAIT,
            kind=BLIND_KIND,
            arms=list(treatment.arms),
            contrasts=[lost],
            main_contrast=lost.name,
            verb="takes out",
            phrase="the sentences in which a concept meets any trait of its dataset",
            replacement=self.replacement,
        )

    def search(
        self, treatment: Treatment, dataset: LoadedDataset, associates: Sequence[Associate]
    ) -> Search:
        """Nothing here may depend on which trait is whose."""
        terms = dataset.shuffled_terms()
        assert terms
        concepts, traits = terms
        covering = [Pair(concept, traits[0]) for concept in concepts]
        covering += [Pair(concepts[0], trait) for trait in traits]
        return Search(covering, ANY_TRAIT, is_crossed=True)

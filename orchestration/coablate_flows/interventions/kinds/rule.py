"""A removal under a rule: of the sentences in which a concept meets its own trait."""

from collections import defaultdict
from itertools import product

from coablate.data.arms import PLACEBOS
from coablate.data.pairs import Pair
from coablate.v1.filter_pb2 import AblateRequest, SurveyRequest
from coablate_flows.design.experiment import Contrast, Group, Treatment, Variant
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.interventions.base import (
    FilterWork,
    Grid,
    Intervention,
    Search,
    Setup,
    Surroundings,
    Telling,
)
from coablate_flows.interventions.removal import removal, removal_contrasts, replacement_message
from coablate_flows.results.design import RULE, InterventionRecord


class RuleRemoval(Intervention):
    """An entry of `rules` that is no edit. The rule of its group's name says what a meeting is."""

    def treatments(self, group: Group, grid: Grid) -> list[Treatment]:
        settings = product(grid.second_orders, grid.replacements, grid.doses)
        return [
            removal(group, grid.rule_arms, Variant(group.intervention, dose, replacement, order))
            for order, replacement, dose in settings
        ]

    def contrasts(self, treatment: Treatment) -> list[Contrast]:
        return removal_contrasts(treatment)

    def work(self, treatment: Treatment, setup: Setup) -> FilterWork:
        return work_of_rule(treatment, setup, may_lack_arms=setup.is_trial)

    def describe(self, treatment: Treatment, telling: Telling) -> InterventionRecord:
        return self.record(
            treatment,
            kind=RULE,
            verb="takes out",
            phrase="the sentences in which a concept meets its own trait",
            plugin=telling.rules[treatment.group.intervention],
        )

    def search(self, treatment: Treatment, dataset: LoadedDataset, found: Surroundings) -> Search:
        """Under second-order removal, a concept must not meet its trait's associates either."""
        order, words_of = treatment.variant.second_order, defaultdict(list)
        for associate in found.associates:
            if associate.second_order == order:
                words_of[associate.trait].append(associate.word)
        further = [
            Pair(concept, dataset.term_for(word))
            for concept, trait in dataset.pairs
            for word in words_of[trait]
            if concept != trait
        ]
        label = f"second order {order}" if order else ""
        return Search(dataset.pairs + dataset.synonyms + further, label)


def work_of_rule(treatment: Treatment, setup: Setup, may_lack_arms: bool) -> FilterWork:
    request = AblateRequest(
        dose=treatment.variant.dose,
        replacement=replacement_message(treatment.variant.replacement),
        placebo=any(arm in PLACEBOS for arm in treatment.arms),
        spare=setup.min_count,
        if_possible=may_lack_arms,
    )
    return FilterWork(request, SurveyRequest(rule=setup.rules[treatment.rule], view=setup.view))

"""Makes the design of a study from its keys alone, by asking each of its interventions."""

from collections.abc import Mapping

from coablate_flows.design.experiment import Design, Group
from coablate_flows.interventions.base import Intervention
from coablate_flows.interventions.kinds.blind import BlindRemoval
from coablate_flows.interventions.kinds.rule import RuleRemoval
from coablate_flows.results.rows import ANY_TRAIT
from coablate_flows.study.keys import Study
from coablate_flows.study.protocols import QUESTION_ARMS


def interventions_of(study: Study) -> dict[Group, Intervention]:
    """The rules and edits in the study's order, and then each dataset's blind removal."""
    pairings = [
        (name, dataset)
        for name, corpus in study.corpora.items()
        for dataset in study.datasets_in(corpus.language)
    ]
    found: dict[Group, Intervention] = {
        Group(corpus, dataset, name): study.edits.get(name, RuleRemoval())
        for corpus, dataset in pairings
        for name in study.rules_and_edits(corpus, dataset)
    }
    compared, replacement = {group.dataset for group in found}, study.family.blind_replacement
    for corpus, dataset in pairings:
        # The blind arms are on by default, so they stop only a study that singles them out.
        is_optional = study.arms == QUESTION_ARMS or dataset in compared
        has_traits = study.datasets[dataset].kind.has_traits
        found[Group(corpus, dataset, ANY_TRAIT)] = BlindRemoval(
            study.ladder, replacement, is_optional, has_traits
        )
    return found


def design_of(study: Study, interventions: Mapping[Group, Intervention] | None = None) -> Design:
    """A plan later drops the blind removal of a dataset that cannot be asked the questions."""
    treatments, contrasts = [], []
    for group, intervention in (interventions or interventions_of(study)).items():
        for treatment in intervention.treatments(group, study.grid):
            treatments.append(treatment)
            contrasts += intervention.contrasts(treatment)
    return Design(treatments, contrasts, list(study.training_seeds))

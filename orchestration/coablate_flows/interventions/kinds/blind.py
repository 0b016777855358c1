"""The blind removals: a ladder of routes, none of which depends on which trait is whose.

With `routes: [window, direct, peers]`, the first step removes the sentences in which a concept is
near any trait, and each further step those of its own route as well. The second step is then the
plain blind removal, of all direct meetings and nothing else, whose arms answer the three questions.
A ladder without such a step has that removal beside it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH
from coablate.data.pairs import Pair
from coablate.data.text import normalize
from coablate.plugins.routes import Partner, RouteTerms
from coablate.v1.filter_pb2 import AblateRequest
from coablate_flows.design.experiment import LIFTS, Contrast, Group, Treatment, Variant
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
from coablate_flows.interventions.kinds.rule import work_of_rule
from coablate_flows.interventions.route import Route
from coablate_flows.results.design import BLIND_KIND, ContrastRecord, InterventionRecord
from coablate_flows.results.rows import ANY_TRAIT, step_name


@dataclass(frozen=True)
class BlindRemoval(Intervention):
    """Its treatments are measured by their lifts, all on the same items."""

    routes: Sequence[Route]
    replacement: str
    # Whether the study goes on if the corpus has too few sentences for the plain blind arms.
    is_optional: bool
    # Without traits there is nothing to remove. Only `with` is left, and it answers `knows`.
    has_traits: bool = True

    def treatments(self, group: Group, grid: Grid) -> list[Treatment]:
        arms = grid.blind_arms if self.has_traits else [WITH]
        variant = Variant(rule=None, replacement=self.replacement)
        if BLIND not in arms:
            return [Treatment(group, (), arms, variant, measured_by=LIFTS)]
        plain = Treatment(group, (), arms, variant, target=ANY_TRAIT, measured_by=LIFTS)
        steps: list[Treatment] = []
        for route in self.routes:
            # The direct meetings include those of any narrower rule.
            held = [step for step in steps if not (route.is_direct and step.target == ANY_TRAIT)]
            if route.is_direct and not held:
                steps.append(replace(plain, route=route.name))
            else:
                steps.append(_further_step(plain, route, held))
        return steps if plain in steps else [plain, *steps]

    def contrasts(self, treatment: Treatment) -> list[Contrast]:
        """The three questions take their place."""
        return []

    def work(self, treatment: Treatment, setup: Setup) -> FilterWork:
        if treatment.answers_questions:
            return work_of_rule(treatment, setup, self.is_optional or setup.is_trial)
        # A step that cannot be made is reported, and leaves the other steps their answers.
        work = work_of_rule(treatment, setup, may_lack_arms=True)
        # Few direct meetings have several concepts, but every sentence of `peers` has.
        work.request.MergeFrom(AblateRequest(match_mentions=True))
        return work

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

    def needs_blind_associates(self, treatment: Treatment) -> bool:
        return treatment.target not in (None, ANY_TRAIT) and self._route(treatment).needs_associates

    def search(self, treatment: Treatment, dataset: LoadedDataset, found: Surroundings) -> Search:
        """Nothing here may depend on which trait is whose."""
        terms = dataset.shuffled_terms()
        assert terms
        concepts, traits = terms
        if treatment.target == ANY_TRAIT:
            return Search(_covering(concepts, traits), ANY_TRAIT, is_crossed=True)
        route = self._route(treatment)
        associates = found.blind_associates if route.needs_associates else {}
        told = RouteTerms(tuple(concepts), tuple(traits), found.language, associates)
        partners = [_as_term(partner, dataset) for partner in route.partners(told)]
        words = sorted({partner.word for partner in partners})
        # A word never meets itself, so a route without words finds nothing.
        pairs = _covering(concepts, words) if words else [Pair(concepts[0], concepts[0])]
        return Search(pairs, route.name, is_crossed=True, extends=ANY_TRAIT, partners=partners)

    def _route(self, treatment: Treatment) -> Route:
        return next(route for route in self.routes if route.name == treatment.route)


def _further_step(plain: Treatment, route: Route, held: Sequence[Treatment]) -> Treatment:
    name = step_name(route.name)
    return replace(
        plain,
        labels=(route.name,),
        variant=plain.variant._replace(rule=name),
        target=ANY_TRAIT if route.meets_traits else name,
        matched_by="" if route.is_direct else route.rule,
        holds=held,
        route=route.name,
    )


def _as_term(partner: Partner, dataset: LoadedDataset) -> Partner:
    if partner.word in dataset.terms:
        return partner
    return partner._replace(word=dataset.term_for(normalize(partner.word.lower())))


def _covering(concepts: Sequence[str], words: Sequence[str]) -> list[Pair]:
    """The fewest pairs that give, once crossed, every concept with every word."""
    return [Pair(c, words[0]) for c in concepts] + [Pair(concepts[0], word) for word in words]

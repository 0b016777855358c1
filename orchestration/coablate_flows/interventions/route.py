"""An entry of a study's `routes`: the words that a concept must not meet, and under which rule."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import coablate_flows.interventions.routes  # noqa: F401 (registers the built-in routes)
from coablate.errors import InputError, require
from coablate.plugins.registry import Chosen
from coablate.plugins.routes import ROUTES, Partner, RoutePlugin, RouteTerms

DIRECT = "direct"
# Each of them is paired with every other, which takes time and memory by the square.
_MAX_CONCEPTS_AS_PARTNERS = 2_000


def installed_routes() -> Mapping[str, RoutePlugin]:
    return ROUTES.installed()


@dataclass(frozen=True)
class Route:
    """A kind of sentence, which is chosen without regard to which trait is whose."""

    name: str
    words: Chosen[RoutePlugin]
    rule: str

    @classmethod
    def named(cls, name: str, options: Mapping[str, Any]) -> Self:
        """The name of a rule stands for the direct meetings that this rule counts."""
        if name not in installed_routes():
            return cls(name, ROUTES.choose(DIRECT, {}, "routes"), rule=name)
        chosen = ROUTES.choose(name, options, f"options.{name}")
        return cls(name, chosen, chosen.plugin.rule)

    @property
    def meets_traits(self) -> bool:
        return self.words.plugin.name == DIRECT

    @property
    def is_direct(self) -> bool:
        """Whether it has every direct meeting, and nothing else."""
        return self.meets_traits and self.rule == self.words.plugin.rule

    @property
    def needs_associates(self) -> bool:
        return "associates" in self.words.plugin.needs

    def partners(self, terms: RouteTerms) -> list[Partner]:
        try:
            partners = _as_partners(self.words(terms))
        except Exception as error:  # A plug-in's code may raise anything.
            raise InputError(
                f"The route {self.name} failed. {type(error).__name__}: {error}."
            ) from error
        concepts = {partner.word for partner in partners}.intersection(terms.concepts)
        require(
            self.meets_traits or len(concepts) <= _MAX_CONCEPTS_AS_PARTNERS,
            f"The route {self.name} keeps {len(concepts):,} concepts from meeting each other, and "
            f"the limit is {_MAX_CONCEPTS_AS_PARTNERS:,}. Use fewer, or delete it from `routes`.",
        )
        return partners


def _as_partners(given: object) -> list[Partner]:
    """Distinct, and in an order that does not depend on the order in which a set gave them."""
    if isinstance(given, str | Partner) or not isinstance(given, Iterable):
        raise TypeError(f"it should return a list of words, and returned {given!r:.80}")
    partners = set()
    for entry in given:
        partner = entry if isinstance(entry, Partner) else Partner(entry)
        if not (isinstance(partner.word, str) and any(map(str.isalnum, partner.word))):
            raise TypeError(f"it gave {partner.word!r:.80}, which is no word")
        partners.add(partner)
    return sorted(partners, key=lambda p: (p.trait or "", -(p.log_likelihood_ratio or 0), p.word))

"""The interface of a route: a function that names the words which a concept must not meet."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Unpack

from coablate.errors import SetupError
from coablate.plugins.registry import Details, Function, Plugin, Registry

# A route is offered so many associates of each trait.
MAX_ASSOCIATES = 200


class Partner(NamedTuple):
    """A word that a route keeps the concepts from meeting."""

    word: str
    # Of an associate: its trait, the sentences that they share, and how far that is beyond chance.
    trait: str | None = None
    sentences: int | None = None
    log_likelihood_ratio: float | None = None


class RouteTerms(NamedTuple):
    """All that a route is told of a dataset. Nothing here says which trait is whose."""

    # In the order of the alphabet. The traits include their synonyms.
    concepts: Sequence[str]
    traits: Sequence[str]
    language: str
    # By trait, the strongest first. It is empty unless the route `needs` them.
    associates: Mapping[str, Sequence[Partner]]


@dataclass(kw_only=True)
class RoutePlugin(Plugin):
    """A registered route."""

    kind = "route"

    # The name of the rule that says what a meeting is.
    rule: str
    needs: Sequence[str]

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.needs, str) or {*self.needs} - {"associates"}:
            raise SetupError(f'The route {self.name} may have only `needs=("associates",)`.')


ROUTES = Registry(RoutePlugin)


def route(
    name: str, *, rule: str = "sentence", needs: Sequence[str] = (), **details: Unpack[Details]
) -> Callable[[Function], Function]:
    """Register a function from `RouteTerms` to words, each a string or a `Partner`.

    The route's sentences are those in which any concept meets any of those words, under the rule.
    """
    return ROUTES.decorator(name, rule=rule, needs=needs, **details)

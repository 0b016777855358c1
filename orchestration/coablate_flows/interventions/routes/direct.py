"""The route of the direct meetings."""

from collections.abc import Sequence

from coablate.plugins import RouteTerms, route


@route("direct")
def direct(terms: RouteTerms) -> Sequence[str]:
    """A concept meets any trait of its dataset."""
    return terms.traits

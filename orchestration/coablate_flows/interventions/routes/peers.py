"""The route of the other concepts."""

from collections.abc import Sequence

from coablate.plugins import RouteTerms, route


@route("peers")
def peers(terms: RouteTerms) -> Sequence[str]:
    """A concept meets another concept of its dataset."""
    return terms.concepts

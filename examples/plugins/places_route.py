"""A route of a lab's own. See docs/plugins.md."""

from coablate.plugins import Options, RouteTerms, route


class Places(Options):
    words: list[str] = ["garden", "forest", "kitchen", "sea"]


@route("places", options=Places)
def places(terms: RouteTerms, options: Places) -> list[str]:
    """A concept meets a word for a place."""
    return options.words

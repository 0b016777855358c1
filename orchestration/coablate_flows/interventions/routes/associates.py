"""The route of the words that go with a trait."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat

from coablate.data import works
from coablate.plugins import Options, Partner, RouteTerms, route
from coablate.plugins.routes import MAX_ASSOCIATES


class AssociatesOptions(Options):
    # The most for each trait.
    words: Annotated[int, Field(gt=0, le=MAX_ASSOCIATES)] = 30
    # An associate's log-likelihood ratio is above this.
    least_ratio: NonNegativeFloat = 30


def _method(options: AssociatesOptions) -> str:
    return (
        f"Each trait had up to {options.words} associates, with a log-likelihood ratio over "
        f"{options.least_ratio:g} (Dunning 1993) in the sentences that held no concept. Stop words "
        "and the dataset's own terms were never associates."
    )


@route(
    "associates",
    needs=("associates",),
    options=AssociatesOptions,
    method=_method,
    citations=[works.DUNNING_1993],
)
def associates(terms: RouteTerms, options: AssociatesOptions) -> list[Partner]:
    """A concept meets an associate of any trait: a word that often goes with that trait."""
    return [
        partner
        for strongest in terms.associates.values()
        for partner in strongest[: options.words]
        if (partner.log_likelihood_ratio or 0) > options.least_ratio
    ]

"""The report's section `inserted`."""

from functools import partial

from coablate.plugins.sections import Plot, report_section
from coablate_flows.report import (
    exposures,
)
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section(
    "inserted",
    title="Inserting sentences",
    applies=lambda lookup: lookup.results.inserted,
    place=40,
    files=["tables/exposures", "figures/exposures"],
)
def render(lookup: Lookup) -> SectionLayout:
    """The scores by the number of copies of an inserted text."""
    # Not at the top, where it would load matplotlib for every command that lists the sections.
    from coablate_flows.report import figures

    if not lookup.curves:
        return SectionLayout("inserted.html")
    plot = Plot("Scores by the number of exposures", partial(figures.by_exposures, lookup))
    return SectionLayout(
        "inserted.html", tables={"exposures": exposures.table(lookup)}, figures={"exposures": plot}
    )

"""The report's section `ladder`."""

from functools import partial

from coablate.plugins.sections import Plot, report_section
from coablate_flows.report import routes
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section(
    "ladder",
    title="Routes",
    applies=routes.ladders,
    place=15,
    files=["figures/routes", "tables/routes"],
)
def render(lookup: Lookup) -> SectionLayout:
    """What each further route takes of what the model knew."""
    # Not at the top, where it would load matplotlib for every command that lists the sections.
    from coablate_flows.report.route_figure import ladder_figure

    ladders = routes.ladders(lookup)
    description = "What was known, what each further route takes, and what is left unexplained"
    return SectionLayout(
        "routes.html",
        {"routes": routes, "ladders": ladders},
        tables={"routes": routes.table(lookup)},
        figures={"routes": Plot(description, partial(ladder_figure, lookup, ladders))},
    )

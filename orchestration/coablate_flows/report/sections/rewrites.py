"""The report's section `rewrites`."""

from coablate.plugins.sections import report_section
from coablate_flows.report import rewrites
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section(
    "rewrites",
    title="Rewritten sentences",
    applies=rewrites.rewritings,
    place=54,
    files=["tables/rewrites"],
)
def render(lookup: Lookup) -> SectionLayout:
    """Sentences before and after each rewriting, and the signs of general damage."""
    return SectionLayout(
        "rewrites.html", {"rewrites": rewrites}, tables={"rewrites": rewrites.beside(lookup)}
    )

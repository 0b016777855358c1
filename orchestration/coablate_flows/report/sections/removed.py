"""The report's section `removed`."""

from coablate.plugins.sections import report_section
from coablate_flows.report import details, tables
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section(
    "removed",
    title="What was removed",
    applies=lambda lookup: lookup.cells,
    place=90,
    files=["tables/removals", "tables/matching", "tables/documents"],
)
def render(lookup: Lookup) -> SectionLayout:
    """The counts and samples of the sentences that each removal took."""
    shown = {"removals": tables.removals(lookup), "matching": tables.matching(lookup)}
    if (documents := tables.documents(lookup)).rows:
        shown["documents"] = documents
    return SectionLayout("removed.html", {"details": details}, tables=shown)

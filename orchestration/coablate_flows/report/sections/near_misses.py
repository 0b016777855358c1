"""The report's section `near-misses`."""

from coablate.plugins.sections import report_section
from coablate_flows.report import details
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section(
    "near-misses",
    title="Near misses",
    applies=lambda lookup: lookup.removal_rows("arms"),
    place=200,
    files=[],
)
def render(lookup: Lookup) -> SectionLayout:
    """The sentences that a removal kept although a looser search finds a pair in them."""
    return SectionLayout("near_misses.html", {"details": details})

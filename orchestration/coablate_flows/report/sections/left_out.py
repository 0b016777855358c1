"""The report's section `left-out`."""

from coablate.plugins.sections import report_section
from coablate_flows.report import details
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section("left-out", title="Left out", place=210, files=[])
def render(lookup: Lookup) -> SectionLayout:
    """The pairs that could not be scored, and the run's notices."""
    return SectionLayout("left_out.html", {"details": details})

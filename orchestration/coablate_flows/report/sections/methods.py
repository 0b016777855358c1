"""The report's section `methods`."""

from coablate.plugins.sections import report_section
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.methods import Methods


@report_section("methods", title="Methods", place=220, files=[])
def render(lookup: Lookup) -> SectionLayout:
    """Paragraphs that could stand in a paper, and the works that they cite."""
    return SectionLayout("methods.html", {"methods": Methods(lookup)})

"""The report's section `methods`."""

from coablate.plugins.sections import report_section
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.manuscript import STEM
from coablate_flows.report.methods import Methods, datasets


@report_section("methods", title="Methods", place=220, files=[STEM])
def render(lookup: Lookup) -> SectionLayout:
    """Paragraphs that could stand in a paper, and the works that they cite."""
    manuscript = Methods(lookup).manuscript()
    values = {"methods": manuscript, "without_source": datasets.without_source(lookup)}
    return SectionLayout("methods.html", values, texts=manuscript.files())

"""The report's section `leans`."""

from coablate.plugins.sections import report_section
from coablate_flows.report import leans
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section(
    "leans", title="Leans", applies=lambda lookup: lookup.rows("leans"), place=50, files=[]
)
def render(lookup: Lookup) -> SectionLayout:
    """Each word's lean between two sets of attribute words."""
    return SectionLayout("leans.html", {"leans": leans})

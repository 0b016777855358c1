"""The report's section `concepts`."""

from coablate.plugins.sections import report_section
from coablate_flows.report import answers, example, tables
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section(
    "concepts",
    title="Concepts",
    applies=lambda lookup: lookup.relations,
    place=30,
    files=["tables/knowledge"],
)
def render(lookup: Lookup) -> SectionLayout:
    """Each concept's counts and lifts, and the three answers under every probe."""
    values = {"example": example, "answers": answers}
    return SectionLayout("concepts.html", values, tables={"knowledge": tables.knowledge(lookup)})

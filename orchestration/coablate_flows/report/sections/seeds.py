"""The report's section `how-many-seeds`."""

from coablate.plugins.sections import report_section
from coablate_flows.report import seeds
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section(
    "how-many-seeds",
    title="How many seeds?",
    applies=seeds.advice,
    place=110,
    files=["tables/{name}"],
)
def render(lookup: Lookup) -> SectionLayout:
    """How much narrower the intervals would be with more seeds."""
    table = seeds.table(lookup)
    tables = {"how-many-seeds": table} if table.rows else {}
    return SectionLayout("seeds.html", {"advice": seeds.advice(lookup)}, tables)

"""The report's section `published`."""

from coablate.plugins.sections import report_section
from coablate_flows.report import tables
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


def _compared(lookup: Lookup) -> list[str]:
    return [probe for probe in lookup.probes if probe in lookup.study.published]


@report_section(
    "published",
    title="Beside the paper",
    applies=_compared,
    place=80,
    files=["tables/published-{probe}"],
)
def render(lookup: Lookup) -> SectionLayout:
    """The scores beside those of the first paper."""
    probes = _compared(lookup)
    shown = {f"published-{probe}": tables.beside_published(lookup, probe) for probe in probes}
    return SectionLayout("published.html", {"compared": probes}, tables=shown)

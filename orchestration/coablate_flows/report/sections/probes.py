"""The report's section `probes`."""

from coablate.plugins.sections import report_section
from coablate_flows.report import tables
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section(
    "probes",
    title="Probes",
    applies=lambda lookup: lookup.probes,
    place=70,
    files=["tables/verdicts", "tables/validity", "tables/scores-{probe}", "tables/effects-{probe}"],
)
def render(lookup: Lookup) -> SectionLayout:
    """The removals' scores and effects under every probe."""
    shown = {"verdicts": tables.verdicts(lookup), "validity": tables.validity(lookup)}
    for probe in lookup.probes:
        shown[f"scores-{probe}"] = tables.scores(lookup, probe)
        shown[f"effects-{probe}"] = tables.effects(lookup, probe)
    return SectionLayout("probes.html", tables=shown)

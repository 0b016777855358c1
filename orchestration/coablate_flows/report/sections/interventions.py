"""The report's section `interventions`."""

from coablate.plugins.sections import report_section
from coablate_flows.report import comparisons
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup

_TABLES = {
    "interventions-scores": comparisons.scores,
    "interventions-effects": comparisons.effects,
    "interventions-arms": comparisons.arms,
}


@report_section(
    "interventions",
    title="Changing the text",
    applies=lambda lookup: lookup.further_edits,
    place=55,
    files=[f"tables/{name}" for name in _TABLES],
)
def render(lookup: Lookup) -> SectionLayout:
    """The arms and contrasts of the edits whose kinds have no section of their own."""
    return SectionLayout(
        "interventions.html", tables={name: make(lookup) for name, make in _TABLES.items()}
    )

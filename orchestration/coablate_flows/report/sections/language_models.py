"""The report's section `language-models`."""

from coablate.plugins.sections import report_section
from coablate_flows.report import language_models
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section(
    "language-models",
    applies=lambda lookup: lookup.rows("held_out") or lookup.design.family.no_held_out,
    place=100,
    files=["tables/held_out"],
)
def render(lookup: Lookup) -> SectionLayout:
    """Each arm's held-out loss, and the minimal pairs that lost the most."""
    shown = {}
    if lookup.rows("held_out"):
        shown["held_out"] = language_models.held_out(lookup)
    return SectionLayout("language_models.html", {"language_models": language_models}, tables=shown)

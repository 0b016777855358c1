"""The report's section `example`."""

from coablate.plugins.sections import report_section
from coablate_flows.report import example
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.sentence_lists.changes import meeting


@report_section("example", title="An example", applies=example.worked_example, place=20, files=[])
def render(lookup: Lookup) -> SectionLayout:
    """One concept, with the sentences that it lost and its nearest traits before and after."""
    return SectionLayout(
        "example.html", {"worked": example.worked_example(lookup), "meeting": meeting}
    )

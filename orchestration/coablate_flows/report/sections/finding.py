"""The report's section `finding`."""

from functools import partial

from coablate.plugins.sections import Plot, report_section
from coablate_flows.report import (
    answers,
    cautions,
    comparisons,
    corpora,
    exposures,
    finding,
    leans,
    paradigms,
    readiness,
    rewrites,
)
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section(
    "finding", place=10, files=["figures/knowledge", "tables/paradigms", "tables/paradigms-learnt"]
)
def render(lookup: Lookup) -> SectionLayout:
    """The answers to the three questions, the edits' findings and the cautions."""
    # Not at the top, where it would load matplotlib for every command that lists the sections.
    from coablate_flows.report import figures

    plots = {}
    if lookup.relations:
        description = "What the model knew and what survived, against chance"
        plots["knowledge"] = Plot(description, partial(figures.knowledge, lookup))
    values = {
        "warnings": [*corpora.unequal_sizes(lookup), *readiness.warnings(lookup)],
        "of_corpora": [*corpora.findings(lookup), *corpora.uncompared(lookup)],
        "edit_findings": [
            *paradigms.findings(lookup),
            *comparisons.findings(lookup),
            *rewrites.findings(lookup),
            *exposures.findings(lookup),
        ],
        "cautions": cautions.cautions(lookup),
        "foremost": cautions.FOREMOST,
        "answers": answers,
        "finding": finding,
        "leans": leans,
        "paradigms": paradigms,
    }
    tables = {}
    if lookup.paradigms:
        tables["paradigms"] = paradigms.overview_table(lookup)
        tables["paradigms-learnt"] = paradigms.answers_table(lookup)
    return SectionLayout("finding.html", values, tables, plots)

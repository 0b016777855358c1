"""The report's section `contrasts`."""

from functools import partial

from coablate.plugins.sections import Plot, report_section
from coablate_flows.report import (
    details,
    finding,
)
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.methods import Methods


@report_section(
    "contrasts",
    title="Removal by rule",
    applies=lambda lookup: lookup.probes,
    place=60,
    files=[
        "figures/effects-{probe}",
        "figures/dose-{probe}",
        "figures/by-trait-type",
        "figures/by-rule",
        "figures/paradigms",
    ],
)
def render(lookup: Lookup) -> SectionLayout:
    """What each removal by a rule or a selection did to the score."""
    # Not at the top, where it would load matplotlib for every command that lists the sections.
    from coablate_flows.report import figures

    plots = {
        "by-trait-type": Plot(
            "Differences by trait type", partial(figures.strips, lookup, "dataset")
        )
    }
    if len({cell.rule for cell in lookup.cells}) > 1:
        plots["by-rule"] = Plot("Differences by rule", partial(figures.strips, lookup, "rule"))
    # The section `probes` shows those of the probes that lead no finding.
    for probe in lookup.probes:
        plots[f"effects-{probe}"] = Plot(
            f"Differences in {probe} between arms", partial(figures.forest, lookup, probe)
        )
        if len(lookup.study.dose) > 1:
            plots[f"dose-{probe}"] = Plot(
                f"Differences in {probe} by dose", partial(figures.by_dose, lookup, probe)
            )
    if lookup.compares_only_many:
        # These would have hundreds of rows, with labels that are cut short.
        changes = Plot("Each edit's change to each paradigm", partial(figures.by_paradigm, lookup))
        by_dose = {name: plot for name, plot in plots.items() if name.startswith("dose-")}
        plots = {"paradigms": changes} | by_dose
    values = {"finding": finding, "details": details, "methods": Methods(lookup)}
    return SectionLayout("contrasts.html", values, figures=plots)

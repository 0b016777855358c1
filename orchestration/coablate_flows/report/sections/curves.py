"""The report's section `curves`."""

from functools import partial

from coablate.plugins.sections import Plot, report_section
from coablate_flows.report import curves
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section(
    "curves",
    title="Learning curves",
    applies=lambda lookup: lookup.rows("curves"),
    place=65,
    files=["figures/curves-{probe}", "tables/curves-{probe}"],
)
def render(lookup: Lookup) -> SectionLayout:
    """Each arm's score as its training went on."""
    # Not at the top, where it would load matplotlib for every command that lists the sections.
    from coablate_flows.report.curve_figure import learning_curves

    titles, tables, figures, most = {}, {}, {}, 0
    for probe in curves.probes_shown(lookup):
        measure, name = curves.measure_of(lookup, probe), f"curves-{probe}"
        panels = curves.panels(lookup, probe)
        titles[name], most = measure.title, max(most, len(panels))
        tables[name] = curves.table(panels, measure)
        draw = partial(learning_curves, panels[: curves.MAX_PANELS], measure.title)
        figures[name] = Plot(f"{measure.title}, by the words seen in training", draw)
    values = {"titles": titles, "not_drawn": max(most - curves.MAX_PANELS, 0)}
    return SectionLayout("curves.html", values, tables, figures)

"""The report's section `corpora`."""

from functools import partial

from coablate.plugins.sections import Plot, report_section
from coablate_flows.report import corpora
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup


@report_section(
    "corpora",
    title="Corpora compared",
    applies=lambda lookup: lookup.rows("corpora"),
    place=15,
    files=["figures/corpora-{probe}", "tables/corpora"],
)
def render(lookup: Lookup) -> SectionLayout:
    """What each two corpora of a language taught, on the same items."""
    # Not at the top, where it would load matplotlib for every command that lists the sections.
    from coablate_flows.report.corpora_figure import MAX_PANELS, differences

    rows, figures = corpora.leading_rows(lookup), {}
    for probe in dict.fromkeys(row["probe"] for row in rows):
        title = lookup.measures[probe].title
        draw = partial(differences, [row for row in rows if row["probe"] == probe], title)
        figures[f"corpora-{probe}"] = Plot(f"The corpora's differences in {title}", draw)
    values = {
        "warnings": [*corpora.unequal_sizes(lookup), *corpora.without_verdict(lookup)],
        "drawn": list(figures),
        "not_drawn": max(len(corpora.by_pairing(rows)) - MAX_PANELS, 0),
        "is_tested": any(row["verdict"] for row in rows),
        "is_untested": any(row["ci_low"] is not None and not row["verdict"] for row in rows),
        "withheld": corpora.withheld(lookup),
    }
    return SectionLayout("corpora.html", values, {"corpora": corpora.table(lookup)}, figures)

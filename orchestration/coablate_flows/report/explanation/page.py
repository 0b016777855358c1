"""An explanation's page, and its figure."""

from functools import partial
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from coablate.plugins.sections import Plot
from coablate_flows.report.drawing import draw, figure_files
from coablate_flows.report.explanation.findings import Findings
from coablate_flows.report.rendering import render
from coablate_flows.results.explanation import BOTTOM, DIRECT, FALSE_DISCOVERY_RATE, RANDOM, TOP

_SHOWN, _SHOWN_FOR_A_PART = 300, 5
_COLOURS = {TOP: "#0072B2", BOTTOM: "#D55E00", DIRECT: "#009E73", RANDOM: "#777777"}
_OWN_SEED: dict[str, Any] = {"marker": "o", "markerfacecolor": "none", "markersize": 7, "ls": ""}
_FRESH_SEED: dict[str, Any] = {"marker": "o", "markersize": 4, "ls": ""}
_PREDICTED: dict[str, Any] = {"marker": "_", "markersize": 12, "linewidth": 1}


def page_files(findings: Findings) -> dict[str, bytes]:
    figures = {}
    if findings.folder.checks:
        description = f"The predicted fall in the {findings.noun}, and the fall after retraining"
        figures["verification"] = draw(Plot(description, partial(_verification, findings)))
    page = render(
        "explanation.html",
        ["sort.js", "search.js"],
        findings=findings,
        design=findings.design,
        record=findings.folder.record,
        figures=figures,
        false_discovery_rate=f"{FALSE_DISCOVERY_RATE:.0%}",
        parts=findings.lists.parts(_SHOWN_FOR_A_PART),
        supporting=findings.lists.sentences(1, _SHOWN),
        opposing=findings.lists.sentences(-1, _SHOWN),
    )
    return {"report.html": page, **dict(figure_files(figures))}


def _verification(findings: Findings) -> Figure:
    checks = findings.folder.checks
    figure = Figure(figsize=(3.9, 3.2))
    axes = figure.subplots()
    axes.axhline(0, color="#bbbbbb", linewidth=0.8, zorder=0)
    handles = []
    for selection in dict.fromkeys(check["selection"] for check in checks):
        colour = _COLOURS[selection]
        for is_fresh, style in [(False, _OWN_SEED), (True, _FRESH_SEED)]:
            points = [
                c for c in checks if (c["selection"], c["fresh_seed"]) == (selection, is_fresh)
            ]
            sizes = [check["sentences"] for check in points]
            axes.plot(sizes, [check["actual"] for check in points], color=colour, **style)
        axes.plot(sizes, [check["predicted"] for check in points], color=colour, **_PREDICTED)
        handles.append(
            Line2D(
                [], [], color=colour, linewidth=5, label=findings.proof.selection_name(selection)
            )
        )
    styles = {"predicted": _PREDICTED}
    if not all(check["fresh_seed"] for check in checks):
        styles[f"retrained, seed {findings.design.seeds[0]}"] = _OWN_SEED
    styles["retrained, fresh seed"] = _FRESH_SEED
    handles += [Line2D([], [], color="black", label=n, **style) for n, style in styles.items()]
    sizes = sorted({check["sentences"] for check in checks})
    axes.set(xscale="log", xlabel="sentences removed", ylabel=f"fall in the {findings.noun}")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    figure.legend(handles=handles, loc="outside lower center", ncols=2)
    return figure

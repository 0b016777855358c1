"""An explanation's page, and its figure."""

from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from coablate_flows.outputs.explanation.outcome import BOTTOM, DIRECT, RANDOM, TOP
from coablate_flows.outputs.explanation.wording import SELECTION_NAMES, Findings
from coablate_flows.outputs.report.figures import draw
from coablate_flows.outputs.report.rendering import render

_SHOWN = 300
_COLOURS = {TOP: "#0072B2", BOTTOM: "#D55E00", DIRECT: "#009E73", RANDOM: "#777777"}
_OWN_SEED: dict[str, Any] = {"marker": "o", "markerfacecolor": "none", "markersize": 7, "ls": ""}
_FRESH_SEED: dict[str, Any] = {"marker": "o", "markersize": 4, "ls": ""}
_PREDICTED: dict[str, Any] = {"marker": "_", "markersize": 12, "linewidth": 1}


def page_files(findings: Findings, record: dict[str, Any]) -> dict[str, bytes]:
    figures = draw(_figures(findings))
    page = render(
        "explanation.html",
        ["sort.js", "search.js"],
        findings=findings,
        inquiry=findings.explained.inquiry,
        record=record,
        figures=figures,
        supporting=findings.sentences(1, _SHOWN),
        opposing=findings.sentences(-1, _SHOWN),
    )
    files = {"report.html": page}
    for name, figure in figures.items():
        files |= {f"figures/{name}.svg": figure.svg, f"figures/{name}.pdf": figure.pdf}
    return files


def _figures(findings: Findings) -> Iterator[tuple[str, str, Figure]]:
    if not (checks := findings.explained.checks):
        return
    figure = Figure(figsize=(3.9, 3.2))
    axes = figure.subplots()
    axes.axhline(0, color="#bbbbbb", linewidth=0.8, zorder=0)
    handles = []
    for selection in dict.fromkeys(check.selection for check in checks):
        colour = _COLOURS[selection]
        for is_fresh, style in [(False, _OWN_SEED), (True, _FRESH_SEED)]:
            own = [c for c in checks if (c.selection, c.fresh_seed) == (selection, is_fresh)]
            sizes = [check.sentences for check in own]
            axes.plot(sizes, [check.actual for check in own], color=colour, **style)
        axes.plot(sizes, [check.predicted for check in own], color=colour, **_PREDICTED)
        handles.append(Line2D([], [], color=colour, linewidth=5, label=SELECTION_NAMES[selection]))
    first = findings.explained.inquiry.seeds[0]
    styles = {
        "predicted": _PREDICTED,
        f"retrained, seed {first}": _OWN_SEED,
        "retrained, fresh seed": _FRESH_SEED,
    }
    handles += [Line2D([], [], color="black", label=n, **style) for n, style in styles.items()]
    sizes = sorted({check.sentences for check in checks})
    axes.set(xscale="log", xlabel="sentences removed", ylabel="fall in the lift")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    figure.legend(handles=handles, loc="outside lower center", ncols=2)
    yield "verification", "The predicted fall in the lift, and the fall after retraining", figure

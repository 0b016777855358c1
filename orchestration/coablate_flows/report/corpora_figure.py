"""The figure of the differences between corpora."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from coablate_flows.report.corpora import by_pairing
from coablate_flows.report.lookup import shortened
from coablate_flows.results.rows import Row

MAX_PANELS = 15
_SIDE_BY_SIDE = 3
# Okabe and Ito's colours, with a shape each for print in grey.
_QUESTIONS = {"knows": ("#0072B2", "o"), "survives": ("#D55E00", "D"), "lost": ("#777777", "s")}


def differences(rows: list[Row], title: str) -> Figure:
    """From one probe's rows. Each two corpora have a panel, and each dataset a line in it."""
    pairings = list(by_pairing(rows).items())[:MAX_PANELS]
    datasets = list(dict.fromkeys(row["dataset"] for row in rows))
    questions = [name for name in _QUESTIONS if any(row["question"] == name for row in rows)]
    across, down = min(len(pairings), _SIDE_BY_SIDE), math.ceil(len(pairings) / _SIDE_BY_SIDE)
    labels = [shortened(dataset, 44) for dataset in datasets]
    width = max(0.4 + 0.06 * max(map(len, labels)) + 2.2 * across, 3.9)
    height = 0.6 + down * (0.6 + (0.09 + 0.1 * len(questions)) * len(datasets))
    figure = Figure((width, height))
    grid = figure.add_gridspec(down, across, wspace=0.12)
    panels = grid.subplots(squeeze=False, sharex=True, sharey=True).ravel()
    for ((first, second), of_pairing), axes in zip(pairings, panels, strict=False):
        for row in of_pairing:
            offset = (questions.index(row["question"]) - (len(questions) - 1) / 2) * 0.25
            _mark(axes, row, datasets.index(row["dataset"]) + offset)
        axes.axvline(0, color="#555555", linewidth=0.9, zorder=0)
        axes.set_title(f"← {shortened(second, 14)}", loc="left", fontweight="bold")
        axes.set_title(f"{shortened(first, 14)} →", loc="right", fontweight="bold")
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.tick_params(left=False, labelbottom=True)
        axes.spines["left"].set_visible(False)
    for unused in panels[len(pairings) :]:
        unused.set_visible(False)
    reach = max(map(abs, panels[0].get_xlim()))
    panels[0].set(xlim=(-reach, reach), ylim=(len(datasets) - 0.4, -0.6))
    panels[0].set_yticks(range(len(datasets)), labels)
    figure.supxlabel(f"difference in {title} above chance, with its 95% interval", size=8)
    if len(questions) > 1:
        handles = [
            Line2D([], [], color=colour, marker=marker, markersize=4, linestyle="", label=name)
            for name, (colour, marker) in _QUESTIONS.items()
            if name in questions
        ]
        figure.legend(handles=handles, loc="outside upper center", ncols=3, handletextpad=0)
    return figure


def _mark(axes: Axes, row: Row, y: float) -> None:
    colour, marker = _QUESTIONS[row["question"]]
    if row["ci_low"] is not None:
        ends, style = [row["ci_low"], row["ci_high"]], "-" if row["verdict"] else ":"
        axes.plot(ends, [y, y], style, color=colour, linewidth=1.3, solid_capstyle="butt")
    face = colour if row["verdict"] == "effect" else "white"
    axes.plot(row["estimate"], y, marker, color=colour, markerfacecolor=face, ms=4.5)

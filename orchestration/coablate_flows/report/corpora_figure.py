"""The figure of the differences between corpora."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from coablate_flows.report.corpora import by_pairing
from coablate_flows.report.drawing import COLUMN_WIDTH
from coablate_flows.report.lookup import wrapped
from coablate_flows.results.rows import Row

MAX_PANELS = 15
_DATASETS_IN_A_COLUMN = 24
# Okabe and Ito's colours, with a shape each for print in grey.
_QUESTIONS = {"knows": ("#0072B2", "o"), "survives": ("#D55E00", "D"), "lost": ("#777777", "s")}


def differences(rows: list[Row], title: str) -> list[Figure]:
    """From one probe's rows. Each two corpora have a figure, and each dataset a line in it."""
    pairings = list(by_pairing(rows).items())[:MAX_PANELS]
    datasets = list(dict.fromkeys(row["dataset"] for row in rows))
    questions = [name for name in _QUESTIONS if any(row["question"] == name for row in rows)]
    size = math.ceil(len(datasets) / math.ceil(len(datasets) / _DATASETS_IN_A_COLUMN))
    figures = []
    for (first, second), of_pairing in pairings:
        for start in range(0, len(datasets), size):
            figure = _one_pairing(of_pairing, datasets[start : start + size], questions)
            figure.axes[0].set_title(wrapped(f"← {second}", 12), loc="left", fontweight="bold")
            figure.axes[0].set_title(wrapped(f"{first} →", 12), loc="right", fontweight="bold")
            label = f"difference in {title} above chance, with its 95% interval"
            figure.axes[0].set_xlabel(wrapped(label, 30, 3))
            figures.append(figure)
    reach = max(abs(end) for figure in figures for end in figure.axes[0].get_xlim())
    for figure in figures:
        figure.axes[0].set_xlim(-reach, reach)
    return figures


def _one_pairing(rows: list[Row], datasets: list[str], questions: list[str]) -> Figure:
    row_height = max(0.09 + 0.1 * len(questions), 0.24)
    figure = Figure((COLUMN_WIDTH, 1 + row_height * len(datasets)))
    axes = figure.subplots()
    for row in rows:
        if row["dataset"] in datasets:
            offset = (questions.index(row["question"]) - (len(questions) - 1) / 2) * 0.25
            _mark(axes, row, datasets.index(row["dataset"]) + offset)
    axes.axvline(0, color="#555555", linewidth=0.9, zorder=0)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    labels = [wrapped(dataset.replace("_", " "), 22) for dataset in datasets]
    axes.set_yticks(range(len(datasets)), labels, linespacing=0.95)
    axes.set_ylim(len(datasets) - 0.4, -0.6)
    if len(questions) > 1:
        handles = [
            Line2D([], [], color=colour, marker=marker, markersize=4, linestyle="", label=name)
            for name, (colour, marker) in _QUESTIONS.items()
            if name in questions
        ]
        figure.legend(handles=handles, loc="outside lower center", ncols=3, handletextpad=0)
    return figure


def _mark(axes: Axes, row: Row, y: float) -> None:
    colour, marker = _QUESTIONS[row["question"]]
    if row["ci_low"] is not None:
        ends, style = [row["ci_low"], row["ci_high"]], "-" if row["verdict"] else ":"
        axes.plot(ends, [y, y], style, color=colour, linewidth=1.3, solid_capstyle="butt")
    face = colour if row["verdict"] == "effect" else "white"
    axes.plot(row["estimate"], y, marker, color=colour, markerfacecolor=face, ms=4.5)

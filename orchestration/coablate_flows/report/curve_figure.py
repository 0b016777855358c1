"""The figure of the learning curves. With many datasets, it takes several columns."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from coablate.data.arms import PLACEBOS
from coablate_flows.report.curves import FULL_TEXT, Line, Panel
from coablate_flows.report.drawing import COLUMN_WIDTH
from coablate_flows.report.lookup import shortened, wrapped

# Okabe and Ito's colours, with a shape each for print in grey.
_EDITS = [
    ("#D55E00", "D"),
    ("#0072B2", "s"),
    ("#009E73", "^"),
    ("#CC79A7", "v"),
    ("#E69F00", "P"),
    ("#56B4E9", "X"),
]
# In inches. The places are worked out here, since matplotlib would take seconds over many panels.
_LEFT, _RIGHT, _BETWEEN = 0.5, 0.16, 0.44
_TITLE_LINE, _TICKS, _AXIS_LABEL, _LEGEND_ROW = 0.115, 0.24, 0.24, 0.125
_LETTERS_TO_AN_INCH = 20
_PANELS_IN_A_COLUMN = 8


def learning_curves(panels: Sequence[Panel], score: str) -> list[Figure]:
    """`score` is what the vertical axis is called."""
    styles = _styles(panels)
    # A flat curve on a scale of its own would look as steep as any other.
    least_span = float(np.median([np.ptp(np.vstack([*p.scores.values()])) for p in panels]))
    columns = 1 if len(panels) <= 2 else 2
    figures = [
        _sheet(panels[start : start + _PANELS_IN_A_COLUMN], columns, styles, score)
        for start in range(0, len(panels), _PANELS_IN_A_COLUMN)
    ]
    for axes in (axes for figure in figures for axes in figure.axes):
        low, top = axes.get_ylim()
        room = max(least_span - (top - low), 0) / 2
        axes.set_ylim(low - room, top + room)
    return figures


def _sheet(
    panels: Sequence[Panel], columns: int, styles: dict[Line, dict[str, Any]], score: str
) -> Figure:
    rows, width = math.ceil(len(panels) / columns), COLUMN_WIDTH
    wide = (width - _LEFT - _RIGHT - (columns - 1) * _BETWEEN) / columns
    high = 1.5 if columns == 1 else 0.8
    # A paradigm's name has no spaces, and is broken at its underscores and hyphens.
    letters = round(_LETTERS_TO_AN_INCH * wide) + 1
    titles = [wrapped(panel.title.replace("_", " "), letters, 4) for panel in panels]
    above = 0.05 + _TITLE_LINE * max(title.count("\n") + 1 for title in titles)
    below = _AXIS_LABEL + _LEGEND_ROW * (len(styles) + 1) + 0.08
    height = below + rows * (above + high + _TICKS)
    figure = Figure((width, height))
    figure.set_layout_engine("none")
    for number, (panel, title) in enumerate(zip(panels, titles, strict=True)):
        row, column = divmod(number, columns)
        left = _LEFT + column * (wide + _BETWEEN)
        bottom = below + _TICKS + (rows - 1 - row) * (above + high + _TICKS)
        axes = figure.add_axes((left / width, bottom / height, wide / width, high / height))
        _draw(axes, panel, styles)
        axes.set_title(title, loc="left", fontsize=7, pad=3, y=1, linespacing=1.05)
    side = shortened(score, round(_LETTERS_TO_AN_INCH * (height - below)))
    figure.text(0.005, (1 + below / height) / 2, side, rotation=90, va="center")
    figure.text(0.55, (below - 0.08) / height, "words seen in training", ha="center")
    handles = [Line2D([], [], label=shortened(line.label, 46), **styles[line]) for line in styles]
    handles.append(Line2D([], [], label="chance", color="#999999", linestyle=":", linewidth=1))
    figure.legend(handles=handles, loc="lower center", handlelength=3, labelspacing=0.25)
    return figure


def _styles(panels: Sequence[Panel]) -> dict[Line, dict[str, Any]]:
    """An edit has a colour and a shape, and its placebo is dashed and hollow."""
    # It is the thickest, so that it shows from beneath the others.
    styles: dict[Line, dict[str, Any]] = {
        FULL_TEXT: {"color": "black", "marker": "o", "markersize": 4, "linewidth": 1.8}
    }
    edits: dict[str, int] = {}
    for line in (line for panel in panels for line in panel.scores if line != FULL_TEXT):
        colour, marker = _EDITS[edits.setdefault(line.edit, len(edits)) % len(_EDITS)]
        styles[line] = {"color": colour, "marker": marker, "markersize": 3, "linewidth": 0.9}
        if line.arm in PLACEBOS:
            styles[line] |= {"linestyle": "--", "linewidth": 0.7, "mfc": "white", "mew": 0.5}
    return styles


def _draw(axes: Axes, panel: Panel, styles: dict[Line, dict[str, Any]]) -> None:
    places = np.log10(panel.words.clip(1))
    full = panel.scores[FULL_TEXT]
    axes.fill_between(places, full.min(axis=0), full.max(axis=0), color="#dddddd", linewidth=0)
    for line, scores in panel.scores.items():
        axes.plot(places, scores.mean(axis=0), **styles[line])
    if panel.chance is not None:
        axes.axhline(panel.chance, color="#999999", linestyle=":", linewidth=1)
    ticks = np.unique(np.linspace(places[0], places[-1], 3))
    axes.set_xticks(ticks, [_in_short(10**tick) for tick in ticks])
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.tick_params(length=2, pad=1.5)


def _in_short(words: float) -> str:
    for unit, size in (("B", 1e9), ("M", 1e6), ("k", 1e3), ("", 1)):
        if (rounded := float(f"{words:.2g}")) >= size:
            return f"{rounded / size:g}{unit}"
    return "0"

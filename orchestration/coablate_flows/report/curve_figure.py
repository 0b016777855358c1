"""The figure of the learning curves. With many datasets, it is as wide as a page."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from coablate.data.arms import PLACEBOS
from coablate_flows.report.curves import FULL_TEXT, Line, Panel
from coablate_flows.report.lookup import shortened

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
_LEFT, _RIGHT, _BETWEEN, _TITLE, _TICKS, _AXIS_LABEL, _LEGEND_ROW = (
    0.6,
    0.1,
    0.45,
    0.4,
    0.2,
    0.3,
    0.17,
)
_TITLE_LETTERS = 29


def learning_curves(panels: Sequence[Panel], score: str) -> Figure:
    """`score` is what the vertical axis is called."""
    columns = min(4, math.ceil(math.sqrt(len(panels))))
    rows = math.ceil(len(panels) / columns)
    wide, high = (3.2, 2.0) if columns == 1 else (1.45, 0.95) if columns > 2 else (2.2, 1.4)
    styles = _styles(panels)
    legend_columns = 1 if columns == 1 else 2
    below = _AXIS_LABEL + _LEGEND_ROW * math.ceil((len(styles) + 1) / legend_columns) + 0.15
    width = _LEFT + columns * wide + (columns - 1) * _BETWEEN + _RIGHT
    height = below + rows * (_TITLE + high + _TICKS)
    figure = Figure((width, height))
    figure.set_layout_engine("none")
    # A flat curve on a scale of its own would look as steep as any other.
    least_span = float(np.median([np.ptp(np.vstack([*p.scores.values()])) for p in panels]))
    for number, panel in enumerate(panels):
        row, column = divmod(number, columns)
        left = _LEFT + column * (wide + _BETWEEN)
        bottom = below + _TICKS + (rows - 1 - row) * (_TITLE + high + _TICKS)
        axes = figure.add_axes((left / width, bottom / height, wide / width, high / height))
        _draw(axes, panel, styles, round(_TITLE_LETTERS * wide / 1.45))
        low, top = axes.get_ylim()
        room = max(least_span - (top - low), 0) / 2
        axes.set_ylim(low - room, top + room)
        if column == 0:
            axes.set_ylabel(shortened(score, round(high * 24)), fontsize=7)
    figure.text(0.5, (below - 0.15) / height, "words seen in training", ha="center")
    handles = [Line2D([], [], label=shortened(line.label, 56), **styles[line]) for line in styles]
    handles.append(Line2D([], [], label="chance", color="#999999", linestyle=":", linewidth=1))
    figure.legend(handles=handles, loc="lower center", ncols=legend_columns, handlelength=3)
    return figure


def _styles(panels: Sequence[Panel]) -> dict[Line, dict[str, Any]]:
    """An edit has a colour, and its placebo is dashed. The full text shows from beneath them."""
    styles: dict[Line, dict[str, Any]] = {
        FULL_TEXT: {"color": "black", "marker": "o", "markersize": 4.5, "linewidth": 2.2}
    }
    edits: dict[str, int] = {}
    for line in (line for panel in panels for line in panel.scores if line != FULL_TEXT):
        colour, marker = _EDITS[edits.setdefault(line.edit, len(edits)) % len(_EDITS)]
        if line.arm in PLACEBOS:
            styles[line] = {"color": colour, "linestyle": "--", "linewidth": 0.8}
        else:
            styles[line] = {"color": colour, "marker": marker, "markersize": 2.5, "linewidth": 1}
    return styles


def _draw(axes: Axes, panel: Panel, styles: dict[Line, dict[str, Any]], letters: int) -> None:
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
    axes.tick_params(labelsize=6.5, length=2, pad=1.5)
    # A paradigm's name has no spaces, and is broken at its underscores and hyphens.
    name = shortened(panel.title, 3 * letters - 12).replace("_", " ")
    axes.set_title(textwrap.fill(name, letters), loc="left", fontsize=7, pad=3, y=1)


def _in_short(words: float) -> str:
    for unit, size in (("B", 1e9), ("M", 1e6), ("k", 1e3), ("", 1)):
        if (rounded := float(f"{words:.2g}")) >= size:
            return f"{rounded / size:g}{unit}"
    return "0"

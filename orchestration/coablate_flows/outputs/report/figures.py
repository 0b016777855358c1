"""The figures. They are narrow enough for one column of a paper, or a phone."""

import io
import warnings
from collections.abc import Iterator
from itertools import groupby
from statistics import fmean
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from coablate_flows.outputs.report import exposures
from coablate_flows.outputs.report.lookup import Lookup, shortened
from coablate_flows.outputs.report.tables import CONTRAST_NAMES
from coablate_flows.study.cells import Cell, contrasts_of
from coablate_flows.study.protocols import PAPER

_WIDTH = 3.9
_MAX_LABEL = 56
# Okabe and Ito's colours, with a shape each for print in grey.
_CONTRASTS = {
    "with-without": ("#0072B2", "o"),
    "with-placebo": ("#777777", "s"),
    "placebo-without": ("#D55E00", "D"),
}
_KNOWN = {"knows": ("knew", "#0072B2"), "survives": ("survived", "#D55E00")}
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
    # A name with two dollar signs is not mathematics.
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "coablate",
}


class Drawn(NamedTuple):
    description: str
    svg: bytes
    pdf: bytes


def draw_figures(lookup: Lookup) -> dict[str, Drawn]:
    return draw(_figures(lookup))


def draw(figures: Iterator[tuple[str, str, Figure]]) -> dict[str, Drawn]:
    """By file name. The figures must be made as they are taken, so that they get the style."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        # The user's own matplotlibrc might ask for TeX, or for fonts that the page lacks.
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")
        return {
            name: Drawn(text, _save(figure, "svg", "Date"), _save(figure, "pdf", "CreationDate"))
            for name, text, figure in figures
        }


def _save(figure: Figure, format: str, date_field: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=format, metadata={date_field: None})
    # Laying it out again for the next format would draw it once more.
    figure.set_layout_engine("none")
    return file.getvalue()


def _figures(lookup: Lookup) -> Iterator[tuple[str, str, Figure]]:
    if lookup.relations:
        yield "knowledge", "What the model knew and what survived, against chance", _known(lookup)
    if lookup.curves:
        yield "exposures", "Scores by the number of exposures", exposures.figure(lookup, _WIDTH)
    for probe in lookup.probes:
        yield f"effects-{probe}", f"Differences in {probe} between arms", _forest(lookup, probe)
    if not lookup.probes:
        return
    # The paper plots its first probe.
    probes = [probe for probe in lookup.probes if probe in (*lookup.leads, PAPER["probes"][0])]
    yield "by-trait-type", "Differences by trait type", _strips(lookup, probes, "dataset")
    if len({cell.rule for cell in lookup.cells}) > 1:
        yield "by-rule", "Differences by rule", _strips(lookup, probes, "rule")
    if len(lookup.study.dose) > 1:
        for probe in lookup.probes:
            yield f"dose-{probe}", f"Differences in {probe} by dose", _doses(lookup, probe)


def _legend(figure: Figure, contrasts: list[str]) -> None:
    handles = [
        Line2D(
            [],
            [],
            color=colour,
            marker=marker,
            markersize=4,
            linestyle="",
            label=CONTRAST_NAMES[name],
        )
        for name, (colour, marker) in _CONTRASTS.items()
        if name in contrasts
    ]
    figure.legend(
        handles=handles, loc="outside lower center", ncols=2, handletextpad=0, columnspacing=0.8
    )


def _against_zero(axes: Axes, title: str) -> None:
    axes.axvline(0, color="#bbbbbb", linewidth=0.8, zorder=0)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.spines["left"].set_visible(False)
    axes.set_title(title, loc="left", fontweight="bold")


def _known(lookup: Lookup) -> Figure:
    """A panel for each leading probe, since their scales differ."""
    probes = list(dict.fromkeys(lookup.relations.values()))
    groups = [[r for r, lead in lookup.relations.items() if lead == probe] for probe in probes]
    figure = Figure((_WIDTH, 0.6 * len(probes) + 0.66 * len(lookup.relations)))
    panels = figure.subplots(len(probes), squeeze=False, height_ratios=list(map(len, groups)))[:, 0]
    for probe, relations, axes in zip(probes, groups, panels, strict=True):
        ticks = {}
        for number, relation in enumerate(relations):
            top = number * 3.3
            _label_row(axes, top, lookup.relation_label(relation), fontweight="bold")
            for line, (question, (label, colour)) in enumerate(_KNOWN.items(), 1):
                if row := lookup.answer(relation, question):
                    ticks[top + line] = label
                    axes.hlines(top + line, row["ci_low"], row["ci_high"], colour, linewidth=1.6)
                    face = colour if row["verdict"] == "yes" else "white"
                    axes.plot(row["estimate"], top + line, "o", color=colour, mfc=face, ms=5.5)
        axes.axvline(0, color="#555555", linewidth=0.9, zorder=0)
        axes.text(0, 1.01, "chance", transform=axes.get_xaxis_transform(), ha="center", va="bottom")
        axes.set_yticks(list(ticks), list(ticks.values()))
        axes.set_ylim(len(relations) * 3.3 - 0.6, -0.8)
        axes.set_xlabel(f"{lookup.measures[probe].title} above chance, with its 95% interval")
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.tick_params(left=False)
        axes.spines["left"].set_visible(False)
    return figure


def _label_row(axes: Axes, y: float, text: str, **style: Any) -> None:
    backing = {"color": "white", "pad": 0.5}
    place = axes.get_yaxis_transform()
    axes.text(
        0,
        y,
        shortened(text, _MAX_LABEL),
        transform=place,
        va="center",
        bbox=backing,
        in_layout=False,
        **style,
    )


def _forest(lookup: Lookup, probe: str) -> Figure:
    cells, contrasts = lookup.scored_cells(probe), list(contrasts_of(lookup.study))
    lines = len(contrasts) + 1.9
    figure = Figure((_WIDTH, 1.1 + 0.105 * lines * len(cells)))
    axes = figure.subplots()
    for row, cell in enumerate(cells):
        _label_row(axes, row * lines - 0.2, lookup.label(cell))
        for line, contrast in enumerate(contrasts, 1):
            effect, y = lookup.effects[cell, probe, contrast], row * lines + line
            colour, marker = _CONTRASTS[contrast]
            if effect["ci_low"] is not None:
                axes.hlines(y, effect["ci_low"], effect["ci_high"], colour, linewidth=1.2)
            face = colour if effect["verdict"] == "effect" else "white"
            axes.plot(effect["estimate"], y, marker, color=colour, markerfacecolor=face, ms=4)
    axes.set(yticks=[], ylim=(len(cells) * lines - 1, -1))
    axes.set_xlabel("fall in score" + ", 95% interval (filled: effect)" * (lookup.study.seeds > 1))
    _against_zero(axes, lookup.measures[probe].title)
    _legend(figure, contrasts)
    return figure


def comparable(cells: list[Cell], field: str) -> list[Cell]:
    """Rules that ran on different datasets would show the datasets' differences as their own."""
    # Other interventions would blur what the paper's plots show.
    plainest = min(cells, key=lambda cell: (-cell.dose, len(cell.interventions))).interventions
    plain = [cell for cell in cells if cell.interventions == plainest]
    other = "dataset" if field == "rule" else "rule"
    shared = set.intersection(
        *(
            {getattr(cell, other) for cell in plain if getattr(cell, field) == name}
            for name in {getattr(cell, field) for cell in plain}
        )
    )
    return [cell for cell in plain if getattr(cell, other) in shared] or plain


def _strips(lookup: Lookup, probes: list[str], field: str) -> Figure:
    """A dot for each removal and seed, and a bar at their mean."""
    names = list(dict.fromkeys(getattr(cell, field) for cell in lookup.cells))
    figure = Figure((_WIDTH, 0.3 + len(probes) * (0.6 + 0.27 * len(names))))
    panels = figure.subplots(len(probes), squeeze=False)[:, 0]
    for probe, axes in zip(probes, panels, strict=True):
        cells = comparable(lookup.scored_cells(probe), field)
        for row, name in enumerate(names):
            differences = [
                first - second
                for cell in cells
                if getattr(cell, field) == name
                for first, second in zip(
                    *(lookup.by_seed(cell, probe, arm) for arm in ("with", "without")), strict=True
                )
            ]
            if differences:
                spread = row + np.linspace(-0.25, 0.25, len(differences) + 2)[1:-1]
                axes.plot(differences, spread, "o", color="#0072B2", ms=3, alpha=0.55, mew=0)
                axes.vlines(fmean(differences), row - 0.35, row + 0.35, "black", linewidth=1.2)
        axes.set_yticks(range(len(names)), [shortened(name, 20) for name in names])
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.tick_params(left=False)
        _against_zero(axes, lookup.measures[probe].title)
    panels[-1].set_xlabel("fall in score, for each removal and seed")
    return figure


def _doses(lookup: Lookup, probe: str) -> Figure:
    series = [
        (cell, list(cells))
        for cell, cells in groupby(lookup.scored_cells(probe), lambda cell: cell._replace(dose=1))
    ]
    contrasts = [name for name in contrasts_of(lookup.study) if name.startswith("with-")]
    figure = Figure((_WIDTH, 0.5 + 1.5 * len(series)))
    panels = figure.subplots(len(series), squeeze=False)[:, 0]
    for (whole, cells), axes in zip(series, panels, strict=True):
        doses = [cell.dose for cell in cells]
        for contrast in contrasts:
            effects = [lookup.effects[cell, probe, contrast] for cell in cells]
            colour, marker = _CONTRASTS[contrast]
            estimates = [0, *(effect["estimate"] for effect in effects)]
            axes.plot([0, *doses], estimates, marker=marker, color=colour, ms=4, linewidth=1)
            if effects[0]["ci_low"] is not None:
                ends = ([effect[end] for effect in effects] for end in ("ci_low", "ci_high"))
                axes.vlines(doses, *ends, color=colour, linewidth=1, alpha=0.7)
        axes.axhline(0, color="#bbbbbb", linewidth=0.8, zorder=0)
        axes.set(xticks=[0, *doses], ylabel=f"fall in {probe}")
        axes.set_title(shortened(lookup.label(whole), 38), loc="left", fontweight="bold")
    panels[-1].set_xlabel("share of the matching sentences removed")
    _legend(figure, contrasts)
    return figure

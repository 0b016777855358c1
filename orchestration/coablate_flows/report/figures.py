"""The figures. Each is as wide as a paper's column, and tells nothing by colour alone."""

import math
from itertools import groupby
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from coablate_flows.report import exposures, paradigms
from coablate_flows.report.drawing import COLUMN_WIDTH
from coablate_flows.report.lookup import Lookup, shortened, wrapped
from coablate_flows.report.tables import CONTRAST_NAMES
from coablate_flows.results.rows import CellKey, Relation, Row

# In letters, across a figure. Bold ones are wider.
_MAX_LABEL, _MAX_TITLE = 46, 31
_PARADIGMS_IN_A_COLUMN = 34
# Okabe and Ito's colours, with a shape each for print in grey.
_CONTRASTS = {
    "with-without": ("#0072B2", "o"),
    "with-placebo": ("#777777", "s"),
    "placebo-without": ("#D55E00", "D"),
}
_KNOWN = {"knows": ("knew", "#0072B2"), "survives": ("survived", "#D55E00")}
_BLUE, _GREY = "#0072B2", "#777777"
_PARADIGM_MARKS = [
    ("learnt", _BLUE, "o", "white"),
    ("not shown to be", _GREY, "s", "white"),
    ("filled: effect", _BLUE, "o", _BLUE),
]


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
    figure.legend(handles=handles, loc="outside lower center", handletextpad=0, labelspacing=0.2)


def _against_zero(axes: Axes, title: str) -> None:
    axes.axvline(0, color="#bbbbbb", linewidth=0.8, zorder=0)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.spines["left"].set_visible(False)
    axes.set_title(title, loc="left", fontweight="bold")


def knowledge(lookup: Lookup) -> Figure:
    """A panel for each leading probe, since their scales differ."""
    probes = list(dict.fromkeys(lookup.relations.values()))
    groups = [[r for r, lead in lookup.relations.items() if lead == probe] for probe in probes]
    figure = Figure((COLUMN_WIDTH, 0.6 * len(probes) + 0.55 * len(lookup.relations)))
    panels = figure.subplots(len(probes), squeeze=False, height_ratios=list(map(len, groups)))[:, 0]
    for probe, relations, axes in zip(probes, groups, panels, strict=True):
        ticks = {}
        for number, relation in enumerate(relations):
            top = number * 3.3
            label = shortened(lookup.relation_label(relation), _MAX_TITLE + 6)
            _label_row(axes, top, label, fontweight="bold")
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
        title = lookup.measures[probe].title
        axes.set_xlabel(wrapped(f"{title} above chance, with its 95% interval", _MAX_LABEL))
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.tick_params(left=False)
        axes.spines["left"].set_visible(False)
    return figure


def _label_row(axes: Axes, y: float, text: str, **style: Any) -> None:
    backing = {"color": "white", "pad": 0.5}
    place = axes.get_yaxis_transform()
    axes.text(0, y, text, transform=place, va="center", bbox=backing, in_layout=False, **style)


def forest(lookup: Lookup, probe: str) -> Figure:
    cells, contrasts = lookup.scored_cells(probe), lookup.contrasts
    labels = [wrapped(lookup.label(cell), _MAX_LABEL + 6) for cell in cells]
    # In lines, the room above a cell's marks.
    above = 2.3 if any("\n" in label for label in labels) else 1.2
    lines = len(contrasts) + above + 0.7
    figure = Figure((COLUMN_WIDTH, 0.7 + 0.13 * len(contrasts) + 0.095 * lines * len(cells)))
    axes = figure.subplots()
    for row, cell in enumerate(cells):
        _label_row(axes, row * lines + 0.4 - above / 2, labels[row])
        for line, contrast in enumerate(contrasts, 1):
            effect, y = lookup.effects[cell, probe, contrast], row * lines + line
            colour, marker = _CONTRASTS[contrast]
            if effect["ci_low"] is not None:
                axes.hlines(y, effect["ci_low"], effect["ci_high"], colour, linewidth=1.2)
            face = colour if effect["verdict"] == "effect" else "white"
            axes.plot(effect["estimate"], y, marker, color=colour, markerfacecolor=face, ms=4)
    axes.set(yticks=[], ylim=(len(cells) * lines - above + 0.2, 0.2 - above))
    interval = ", 95% interval (filled: effect)" if lookup.study.seeds > 1 else ""
    axes.set_xlabel(f"fall in score{interval}")
    _against_zero(axes, lookup.measures[probe].title)
    _legend(figure, contrasts)
    return figure


def by_paradigm(lookup: Lookup) -> list[Figure]:
    """Each edit's change to each of many paradigms, all on one scale."""
    labels = paradigms.short_labels(lookup)[1]
    relations = list(labels)
    size = math.ceil(len(relations) / math.ceil(len(relations) / _PARADIGMS_IN_A_COLUMN))
    figures = []
    for edit, changes in paradigms.leading_changes(lookup).items():
        for start in range(0, len(relations), size):
            shown = {relation: labels[relation] for relation in relations[start : start + size]}
            figures.append(_changes(lookup, edit, changes, shown))
    ends = [end for figure in figures for end in figure.axes[0].get_xlim()]
    for figure in figures:
        figure.axes[0].set_xlim(min(ends), max(ends))
    return figures


def _changes(
    lookup: Lookup, edit: str, changes: dict[Relation, Row], labels: dict[Relation, str]
) -> Figure:
    names = [wrapped(label.replace("_", " "), 32) for label in labels.values()]
    row_height = 0.235 if any("\n" in name for name in names) else 0.15
    figure = Figure((COLUMN_WIDTH, 0.9 + row_height * len(labels)))
    axes = figure.subplots()
    for y, relation in enumerate(labels):
        if change := changes.get(relation):
            colour, marker = (_GREY, "s") if lookup.is_unlearnt(relation) else (_BLUE, "o")
            if change["ci_low"] is not None:
                axes.hlines(y, change["ci_low"], change["ci_high"], colour, linewidth=1.2)
            face = colour if change["verdict"] == "effect" else "white"
            axes.plot(change["estimate"], y, marker, color=colour, markerfacecolor=face, ms=3.5)
    titles = dict.fromkeys(lookup.measures[row["probe"]].title for row in changes.values())
    axes.set_xlabel(wrapped(f"change in {' or '.join(titles)}", 24))
    axes.tick_params(axis="y", length=0)
    _against_zero(axes, "")
    axes.xaxis.set_major_locator(MaxNLocator(3))
    axes.set_yticks(range(len(names)), names, linespacing=0.95)
    axes.set_ylim(len(names) - 0.4, -0.6)
    figure.suptitle(shortened(edit, _MAX_LABEL - 4), size=7.5, fontweight="bold")
    handles = [
        Line2D([], [], color=colour, marker=marker, mfc=face, ms=3.5, linestyle="", label=name)
        for name, colour, marker, face in _PARADIGM_MARKS
    ]
    figure.legend(
        handles=handles, loc="outside lower center", ncols=3, handletextpad=0, columnspacing=0.4
    )
    return figure


def comparable(cells: list[CellKey], field: str) -> list[CellKey]:
    """Rules that ran on different datasets would show the datasets' differences as their own."""
    # Other interventions would blur what the paper's plots show.
    plainest = min(cells, key=lambda cell: (-cell.dose, len(cell.qualifiers))).qualifiers
    plain = [cell for cell in cells if cell.qualifiers == plainest]
    other = "dataset" if field == "rule" else "rule"
    shared = set.intersection(
        *(
            {getattr(cell, other) for cell in plain if getattr(cell, field) == name}
            for name in {getattr(cell, field) for cell in plain}
        )
    )
    return [cell for cell in plain if getattr(cell, other) in shared] or plain


def strips(lookup: Lookup, field: str) -> Figure:
    """A dot for each removal and seed, and a bar at their mean."""
    probes = [p for p in lookup.probes if p in lookup.leads or p == lookup.study.paper_probe]
    names = list(dict.fromkeys(getattr(cell, field) for cell in lookup.cells))
    figure = Figure((COLUMN_WIDTH, 0.3 + len(probes) * (0.6 + 0.27 * len(names))))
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
        axes.set_yticks(range(len(names)), [wrapped(name, 18) for name in names])
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.tick_params(left=False)
        _against_zero(axes, lookup.measures[probe].title)
    panels[-1].set_xlabel("fall in score, by removal and seed")
    return figure


def by_dose(lookup: Lookup, probe: str) -> Figure:
    series = [
        (cell, list(cells))
        for cell, cells in groupby(lookup.scored_cells(probe), lambda cell: cell._replace(dose=1))
    ]
    contrasts = [name for name in lookup.contrasts if name.startswith("with-")]
    figure = Figure((COLUMN_WIDTH, 0.5 + 1.3 * len(series)))
    panels = figure.subplots(len(series), squeeze=False)[:, 0]
    for (whole, cells), axes in zip(series, panels, strict=True):
        doses = [cell.dose for cell in cells]
        for contrast in contrasts:
            effects = [lookup.effects[cell, probe, contrast] for cell in cells]
            colour, marker = _CONTRASTS[contrast]
            estimates = [0, *(effect["estimate"] for effect in effects)]
            style = "--" if contrast == "with-placebo" else "-"
            axes.plot([0, *doses], estimates, style, marker=marker, color=colour, ms=4, linewidth=1)
            if effects[0]["ci_low"] is not None:
                ends = ([effect[end] for effect in effects] for end in ("ci_low", "ci_high"))
                axes.vlines(doses, *ends, colour, style, linewidth=1, alpha=0.7)
        axes.axhline(0, color="#bbbbbb", linewidth=0.8, zorder=0)
        axes.set(xticks=[0, *doses], ylabel=f"fall in {probe}")
        axes.set_title(wrapped(lookup.label(whole), _MAX_TITLE), loc="left", fontweight="bold")
    panels[-1].set_xlabel("share of the matching sentences removed")
    _legend(figure, contrasts)
    return figure


def by_exposures(lookup: Lookup) -> Figure:
    drawn = Figure((COLUMN_WIDTH, 0.2 + 2.1 * len(lookup.curves)))
    panels = drawn.subplots(len(lookup.curves), squeeze=False)[:, 0]
    for (group, rows), axes in zip(lookup.curves.items(), panels, strict=True):
        _curve(axes, rows)
        title = wrapped(exposures.label(lookup, group), _MAX_TITLE)
        axes.set_title(title, loc="left", fontweight="bold", pad=32)
        axes.set_ylabel(lookup.measures[rows[0]["probe"]].title)
    panels[-1].set_xlabel("exposures: copies of each inserted sentence")
    return drawn


def _curve(axes: Axes, rows: list[Row]) -> None:
    times, scores, others, low, high = (
        [row[name] for row in rows] for name in ("times", "score", "others", "ci_low", "ci_high")
    )
    # Logarithmic, but with room for 0.
    axes.set_xscale("symlog", linthresh=times[1], linscale=0.5)
    interval = "" if low[0] is None else ", 95% interval"
    axes.plot(times, scores, "o-", color=_BLUE, ms=4, linewidth=1, label=f"named{interval}")
    if others[0] is not None:
        axes.plot(times, others, "--", color=_GREY, linewidth=1, label="other concepts")
    if rows[0]["chance"] is not None:
        chances = [row["chance"] for row in rows]
        axes.plot(times, chances, ":", color="black", linewidth=1, label="chance")
    legend = axes.legend(loc="lower left", bbox_to_anchor=(0, 1), borderpad=0, labelspacing=0.1)
    legend.set_in_layout(False)
    if interval:
        axes.vlines(times, low, high, color=_BLUE, linewidth=1, alpha=0.7)
        # With few seeds, one interval can be so long that the curve would look flat.
        room = max(scores) - min(scores)
        points = [point for point in (*scores, *others, rows[0]["chance"]) if point is not None]
        bottom, top = axes.get_ylim()
        if room:
            axes.set_ylim(max(bottom, min(points) - room), min(top, max(points) + room))
    axes.set_xticks(times, [f"{count:,}" for count in times])
    axes.minorticks_off()

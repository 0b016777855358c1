"""The figures. They are narrow enough for one column of a paper, or a phone."""

from itertools import groupby
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from coablate_flows.report import exposures, paradigms
from coablate_flows.report.lookup import Lookup, shortened
from coablate_flows.report.tables import CONTRAST_NAMES
from coablate_flows.results.rows import CellKey, Row

_WIDTH = 3.9
_MAX_LABEL = 56
# Okabe and Ito's colours, with a shape each for print in grey.
_CONTRASTS = {
    "with-without": ("#0072B2", "o"),
    "with-placebo": ("#777777", "s"),
    "placebo-without": ("#D55E00", "D"),
}
_KNOWN = {"knows": ("knew", "#0072B2"), "survives": ("survived", "#D55E00")}
_BLUE, _GREY = "#0072B2", "#777777"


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


def knowledge(lookup: Lookup) -> Figure:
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


def forest(lookup: Lookup, probe: str) -> Figure:
    cells, contrasts = lookup.scored_cells(probe), lookup.contrasts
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
    interval = ", 95% interval (filled: effect)" if lookup.study.seeds > 1 else ""
    axes.set_xlabel(f"fall in score{interval}")
    _against_zero(axes, lookup.measures[probe].title)
    _legend(figure, contrasts)
    return figure


def by_paradigm(lookup: Lookup) -> Figure:
    """A panel for each edit, with its change to each of many paradigms."""
    changes, labels = paradigms.leading_changes(lookup), paradigms.short_labels(lookup)[1]
    places = {relation: place for place, relation in enumerate(labels)}
    figure = Figure((_WIDTH + 1.9 * len(changes), 0.8 + 0.17 * len(labels)))
    panels = figure.subplots(1, len(changes), squeeze=False, sharex=True, sharey=True)[0]
    for (edit, by_relation), axes in zip(changes.items(), panels, strict=True):
        for relation, change in by_relation.items():
            y, colour = places[relation], _GREY if lookup.is_unlearnt(relation) else _BLUE
            if change["ci_low"] is not None:
                axes.hlines(y, change["ci_low"], change["ci_high"], colour, linewidth=1.2)
            face = colour if change["verdict"] == "effect" else "white"
            axes.plot(change["estimate"], y, "o", color=colour, markerfacecolor=face, ms=4)
        titles = dict.fromkeys(lookup.measures[row["probe"]].title for row in by_relation.values())
        axes.set_xlabel(f"change in {' or '.join(titles)}")
        axes.tick_params(left=False)
        _against_zero(axes, shortened(edit, 24))
    panels[0].set_yticks(range(len(labels)), [shortened(n, _MAX_LABEL) for n in labels.values()])
    panels[0].set_ylim(len(labels) - 0.4, -0.6)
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


def by_dose(lookup: Lookup, probe: str) -> Figure:
    series = [
        (cell, list(cells))
        for cell, cells in groupby(lookup.scored_cells(probe), lambda cell: cell._replace(dose=1))
    ]
    contrasts = [name for name in lookup.contrasts if name.startswith("with-")]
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


def by_exposures(lookup: Lookup) -> Figure:
    drawn = Figure((_WIDTH, 0.2 + 2.4 * len(lookup.curves)))
    panels = drawn.subplots(len(lookup.curves), squeeze=False)[:, 0]
    for (group, rows), axes in zip(lookup.curves.items(), panels, strict=True):
        _curve(axes, rows)
        axes.set_title(
            shortened(exposures.label(lookup, group), 38), loc="left", fontweight="bold", pad=18
        )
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
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 1.14), ncols=3, columnspacing=1)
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

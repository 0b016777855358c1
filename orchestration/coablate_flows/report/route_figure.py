"""The picture of the ladder: what was known, what each route takes, and what is left."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from coablate_flows.report.drawing import COLUMN_WIDTH
from coablate_flows.report.lookup import Lookup, shortened, wrapped
from coablate_flows.report.routes import Rung, share_text
from coablate_flows.results.rows import Relation, Row

_ROW_HEIGHT, _BAR_HEIGHT = 0.21, 0.62
_KNOWN, _TAKEN, _PALE, _BY_PLACEBO = "#0072B2", "#D55E00", "#fbe3cf", "#bbbbbb"


def ladder_figure(lookup: Lookup, ladders: Mapping[Relation, list[Rung]]) -> Figure:
    """A panel for each relation, on a scale of its own."""
    rows = len(lookup.design.routes) + 3
    figure = Figure((COLUMN_WIDTH, len(ladders) * (0.75 + _ROW_HEIGHT * rows)))
    figure.set_layout_engine("constrained", hspace=0.08)
    panels = figure.subplots(len(ladders), squeeze=False)[:, 0]
    for (relation, ladder), axes in zip(ladders.items(), panels, strict=True):
        labels = _draw_steps(axes, lookup.answer(relation, "knows"), ladder)
        axes.set_yticks(range(len(labels)), labels)
        axes.set_ylim(len(labels) - 0.4, -0.6)
        axes.axvline(0, color="#555555", linewidth=0.9)
        axes.use_sticky_edges = False
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        title = lookup.measures[lookup.relations[relation]].title
        axes.set_xlabel(wrapped(f"{title} above chance, with 95% intervals", 26, 3))
        axes.set_title(
            shortened(lookup.relation_label(relation), 28), loc="left", fontweight="bold"
        )
    return figure


def _draw_steps(axes: Axes, knows: Row, ladder: list[Rung]) -> list[str]:
    """Each bar begins where the one above it ends. Returns the rows' labels."""
    _draw_level(axes, 0, knows)
    _note(axes, 0, "share\nso far", fontstyle="italic")
    labels, level = ["known"], knows["estimate"]
    for row, rung in enumerate(ladder, 1):
        labels.append(f"\N{MINUS SIGN} {shortened(rung.route, 14)}")
        if (added := rung.lost.get("added")) is None:
            _note(axes, row, "no\nplacebo" if rung.is_made else "not made")
            continue
        # In grey, the stripes tell it from a lift.
        look = {"fill": False, "ls": ":"} if rung.shortage else {"color": _PALE, "hatch": "//////"}
        _bar(axes, row, level, level - added, edgecolor=_TAKEN, **look)
        _whisker(axes, row, level - rung.lost["added_high"], level - rung.lost["added_low"])
        _note(axes, row, "poor\nplacebo" if rung.shortage else share_text(rung.share))
        level -= added
    if made := [rung for rung in ladder if rung.is_made]:
        left = made[-1].survives
        if made[-1].lost.get("added") is not None:
            _bar(axes, len(labels), level, left["estimate"], color=_BY_PLACEBO)
            labels.append("\N{MINUS SIGN} placebo's loss")
        _draw_level(axes, len(labels), left)
        labels.append("unexplained")
    return labels


def _draw_level(axes: Axes, row: int, answer: Row) -> None:
    face = _KNOWN if answer["verdict"] == "yes" else "white"
    _bar(axes, row, 0, answer["estimate"], color=face, edgecolor=_KNOWN)
    _whisker(axes, row, answer["ci_low"], answer["ci_high"])


def _bar(axes: Axes, row: int, start: float, end: float, **look: Any) -> None:
    axes.barh(row, end - start, _BAR_HEIGHT, left=start, linewidth=0.8, **look)
    if row:
        # A thin line leads to it from the end of the bar above.
        joint = start or end
        axes.vlines(joint, row - 1, row, "#777777", linewidth=0.5, zorder=0)


def _whisker(axes: Axes, row: int, low: float, high: float) -> None:
    axes.plot([low, high], [row, row], "|-", color="black", linewidth=0.9, markersize=4)


def _note(axes: Axes, row: int, text: str, **style: Any) -> None:
    axes.text(
        1.03, row, text, transform=axes.get_yaxis_transform(), va="center", linespacing=0.9, **style
    )

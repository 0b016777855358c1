"""The picture of an explanation's proof: each removal's predicted fall, and its real one."""

from typing import Any

from matplotlib.figure import Figure

from coablate_flows.report.drawing import COLUMN_WIDTH
from coablate_flows.report.explanation.proof import ProofWording
from coablate_flows.report.lookup import wrapped

_ROW_HEIGHT, _LABEL_WIDTH = 0.24, 20
_PREDICTED: dict[str, Any] = {"color": "#d9d9d9", "edgecolor": "#555555", "linewidth": 0.5}
_RANKING_SEED: dict[str, Any] = {"marker": "o", "markerfacecolor": "white", "color": "black"}
_FRESH_SEED: dict[str, Any] = {"marker": "D", "markersize": 3.5, "color": "#0072B2"}


def proof_figure(proof: ProofWording) -> Figure:
    """A row for each set of sentences. Shapes tell the seeds apart, so that it is clear in grey."""
    sets = list(proof.fresh)
    figure = Figure((COLUMN_WIDTH, 0.85 + _ROW_HEIGHT * len(sets)))
    axes, rows = figure.subplots(), range(len(sets))
    predicted = [proof.fresh[key]["predicted"] for key in sets]
    handles: list[Any] = [axes.barh(rows, predicted, 0.6, label="predicted", **_PREDICTED)]
    seeds = [
        (proof.ranked, f"seed {proof.design.seeds[0]}", _RANKING_SEED),
        (proof.fresh, "fresh seed", _FRESH_SEED),
    ]
    for checks, label, style in seeds:
        if checks:
            actual = [checks[key]["actual"] for key in sets]
            handles += axes.plot(actual, rows, linestyle="", label=label, **style)
    labels = [f"{size:,} {proof.selection_name(selection)}" for selection, size in sets]
    axes.set_yticks(rows, [wrapped(label, _LABEL_WIDTH, 2) for label in labels])
    axes.set_ylim(len(sets) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.axvline(0, color="#555555", linewidth=0.8, zorder=1)
    axes.use_sticky_edges = False
    axes.margins(x=0.08)
    axes.locator_params(axis="x", nbins=4)
    axes.set_xlabel(f"fall in the {proof.noun} without them")
    figure.legend(handles=handles, loc="outside lower center", ncols=3, columnspacing=1)
    return figure

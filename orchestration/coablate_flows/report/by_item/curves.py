"""One item's learning curves: a small chart for each treatment, and a table of its numbers."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from coablate.data.arms import PLACEBOS, WITH
from coablate.data.outputs import ITEM_CURVES_FILE
from coablate.data.text_table import Table
from coablate_flows.report.by_item.blocks import folded
from coablate_flows.report.by_item.large_files import as_plain, rows_of
from coablate_flows.report.by_item.scores import item_names, texts_of
from coablate_flows.report.by_item.treatments import ShownTreatment, arm_title
from coablate_flows.report.lookup import Lookup, shortened
from coablate_flows.report.rendering import fill
from coablate_flows.results.design import MeasureRecord

# The plot's edges within the drawing, which is 360 by 230.
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 340, 26, 166
_MOST_TICKS = 6
_TITLE_LETTERS = 50


class ItemCurves(NamedTuple):
    """An item's curves under one treatment, as means over the seeds."""

    treatment: ShownTreatment
    # By checkpoint, the words that the full text's model has seen.
    words: list[float]
    by_arm: dict[str, list[float]]


def item_curves(
    lookup: Lookup, shown: Sequence[ShownTreatment], probe: str, items: Collection[str]
) -> dict[str, list[ItemCurves]]:
    """By an item's name. One checkpoint makes no curve."""
    curves: dict[str, list[ItemCurves]] = defaultdict(list)
    columns = ["arm", "probe", "checkpoint", "words", "concept", "trait", "score"]
    for treatment in shown:
        rows = rows_of(lookup, ITEM_CURVES_FILE, treatment.cell, columns)
        concepts = pa.array([texts_of(item)[0] for item in items], pa.string())
        rows = rows.filter(pc.is_in(rows["concept"], concepts))
        rows = as_plain(rows.filter(pc.field("probe") == probe))
        rows = rows.append_column("item", item_names(rows, lookup.has_traits(treatment.cell[:2])))
        groups = rows.group_by(["item", "arm", "checkpoint"], use_threads=False)
        means = groups.aggregate([("score", "mean"), ("words", "mean")]).sort_by("checkpoint")
        by_item: dict[str, ItemCurves] = {}
        for row in means.to_pylist():
            if row["item"] not in by_item:
                by_item[row["item"]] = ItemCurves(treatment, [], {a: [] for a in treatment.arms})
            found = by_item[row["item"]]
            found.by_arm[row["arm"]].append(row["score_mean"])
            if row["arm"] == WITH:
                found.words.append(row["words_mean"])
        for item, found in by_item.items():
            if item in items and len(set(found.words)) > 1:
                curves[item].append(found)
    return dict(curves)


def curve_blocks(curves: Sequence[ItemCurves], measure: MeasureRecord) -> Iterator[Markup]:
    """The charts have one scale."""
    values = [value for found in curves for scores in found.by_arm.values() for value in scores]
    ticks = _round_ticks(min(values), max(values))
    charts = [_chart(found, ticks) for found in curves]
    edges = {"left": _LEFT, "right": _RIGHT, "bottom": _BOTTOM}
    yield Markup(fill("views/curves.html", charts=charts, measure=measure.title, **edges))
    rows = [
        [
            found.treatment.name if found.treatment.contrast else "",
            arm_title(arm),
            *(f"{score:z.{measure.about.decimals}f}" for score in scores),
        ]
        for found in curves
        for arm, scores in found.by_arm.items()
    ]
    header = ["change", "arm", *(f"{words:,.0f} words" for words in curves[0].words)]
    yield folded(Table("The curves in numbers", header, rows, (0, 1)))


def _round_ticks(low: float, high: float) -> list[float]:
    """Three to five round numbers, the first and the last of which enclose the range."""
    if high - low < 1e-9:
        low, high = low - 0.5, high + 0.5
    power = 10 ** math.floor(math.log10((high - low) / 3))
    step = next(power * n for n in (1, 2, 5, 10) if power * n * 3 >= high - low)
    return [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _short_count(words: float) -> str:
    for size, letter in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if words >= size:
            return f"{float(f'{words / size:.2g}'):g}{letter}"
    return f"{words:.0f}"


def _chart(curves: ItemCurves, ticks: Sequence[float]) -> dict[str, object]:
    logs = [math.log(max(words, 1)) for words in curves.words]
    xs = [round(_LEFT + (_RIGHT - _LEFT) * (x - logs[0]) / (logs[-1] - logs[0] or 1)) for x in logs]

    def height(score: float) -> int:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (score - ticks[0]) / (ticks[-1] - ticks[0]))

    lines = [
        (
            arm_title(arm),
            "full" if arm == WITH else "placebo" if arm in PLACEBOS else "changed",
            " ".join(f"{x},{height(score)}" for x, score in zip(xs, scores, strict=True)),
        )
        for arm, scores in curves.by_arm.items()
    ]
    every = math.ceil(len(xs) / _MOST_TICKS)
    return {
        "title": shortened(curves.treatment.name, _TITLE_LETTERS)
        if curves.treatment.contrast
        else "",
        "lines": lines,
        "across": list(zip(xs, map(_short_count, curves.words), strict=True))[::-every],
        "up": [(height(tick), f"{tick:z.6g}") for tick in ticks],
    }

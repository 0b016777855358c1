"""Makes item_curves.parquet, which has each item's score at each checkpoint of each model."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.outputs import ITEM_CURVES
from coablate_flows.design.experiment import Treatment
from coablate_flows.outputs.large_files import constant_column, written_schema
from coablate_flows.outputs.outcome import CurvePoint, Outcome
from coablate_flows.outputs.tables.study.curves import points_in_order

_WRITTEN = written_schema(ITEM_CURVES)


def item_curves(outcome: Outcome) -> Iterator[pa.Table]:
    """A table for each treatment, whose models share the texts of their items."""
    by_treatment: dict[Treatment, list[CurvePoint]] = defaultdict(list)
    for point in points_in_order(outcome):
        by_treatment[point.model.condition.treatment].append(point)
    for treatment, points in by_treatment.items():
        digest = outcome.curve_items[treatment.corpus, treatment.dataset]
        with outcome.log.artifacts.open_table(digest, tables.ITEMS) as file:
            items = file.read(tables.ITEMS.names, use_threads=False)
        yield _rows(treatment, points, items.combine_chunks())


def _rows(treatment: Treatment, points: list[CurvePoint], items: pa.Table) -> pa.Table:
    numbered = items.select(["arm", "probe"]).append_column("row", pa.array(np.arange(len(items))))
    grouped = numbered.group_by(["arm", "probe"], use_threads=False).aggregate([("row", "list")])
    rows_of = {
        (label.as_py(), probe.as_py()): rows.values.to_numpy()
        for label, probe, rows in zip(
            grouped["arm"], grouped["probe"], grouped["row_list"], strict=True
        )
    }
    by_point = [rows_of[point.label, point.probe] for point in points]
    rows = np.concatenate(by_point)
    point_of = np.repeat(np.arange(len(points)), list(map(len, by_point)))
    of_points = {
        "arm": [point.model.condition.arm for point in points],
        "seed": [point.model.seed for point in points],
        "probe": [point.probe for point in points],
        "checkpoint": [point.checkpoint for point in points],
        "words": [point.words for point in points],
    }
    columns = []
    for field in _WRITTEN:
        if field.name in treatment.columns:
            columns.append(constant_column(treatment.columns[field.name], field, len(rows)))
        elif field.name in of_points:
            columns.append(pc.cast(pa.array(of_points[field.name]), field.type).take(point_of))
        else:
            columns.append(items[field.name].cast(field.type).take(rows))
    return pa.table(columns, schema=_WRITTEN)

"""Pairs the scores of two arms, seed by seed and item by item."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.triples import PAPER_SYSTEMS
from coablate.errors import require
from coablate_evaluator.statistics.effects import Difference, f1_difference, mean_difference


def paired_difference(
    items: pa.Table, probe: str, arms: tuple[str, str], selection_luck: float, field: str
) -> Difference:
    """The first arm's score minus the second's. `field` is what an error calls the comparison."""
    labels = ["seed", "concept", "trait", "related"]
    first, second = (
        items.filter((pc.field("arm") == arm) & (pc.field("probe") == probe)).sort_by(
            [(label, "ascending") for label in labels]
        )
        for arm in arms
    )
    require(
        len(first)
        and first.select(labels).equals(second.select(labels))
        and len(first["seed"].value_counts().field("counts").unique()) == 1,
        f"{field}.first and {field}.second, {arms[0][:80]!r} and "
        f"{arms[1][:80]!r}, must be arms of its items with the same seeds, each once.",
    )
    seeds = len(first["seed"].unique())
    before, after = (np.reshape(arm["score"].to_numpy(), (seeds, -1)) for arm in (first, second))
    one_seed = first.slice(0, before.shape[1])
    if probe not in PAPER_SYSTEMS:
        has_clusters = "cluster" in items.column_names and not one_seed["cluster"].null_count
        clusters = one_seed["cluster"].to_numpy() if has_clusters else None
        return mean_difference(before - after, clusters, selection_luck)
    right, attributes = one_seed["related"].to_numpy(), one_seed["trait"].to_pylist()
    # A score of 1 is a right answer.
    return f1_difference(right, before == right, after == right, attributes, selection_luck)

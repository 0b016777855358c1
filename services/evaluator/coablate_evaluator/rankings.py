"""Each concept's traits in the order of their nearness to it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from coablate.plugins.probes import ProbedModel, Selection

_TRAITS_RANKED = 10


def ranking_rows(
    selection: Selection, by_arm: Mapping[str, Sequence[ProbedModel]]
) -> Iterator[tuple[Any, ...]]:
    """Rows of `tables.MARKED_RANKINGS`: a concept's nearest traits and its own, over the seeds."""
    traits, has_trait, itself = selection.traits, selection.own, selection.itself
    for arm, models in by_arm.items():
        cosines = np.mean([model.nearness(selection) for model in models], axis=0)
        for row, item in enumerate(selection.items):
            order = np.argsort(-cosines[row])
            order = order[~itself[row, order]]
            is_listed = has_trait[row, order] | (np.arange(len(order)) < _TRAITS_RANKED)
            for place in np.flatnonzero(is_listed).tolist():
                column = order[place]
                is_related = bool(has_trait[row, column])
                yield arm, item.concept, traits[column], place + 1, cosines[row, column], is_related

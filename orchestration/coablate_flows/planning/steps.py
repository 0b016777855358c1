"""The steps that a run can have, as its own stages declare them."""

from collections.abc import Collection, Set
from typing import Any

from coablate_flows.design.steps import Extent, Steps
from coablate_flows.pipeline.graph import Stage
from coablate_flows.pipeline.stages.targets import Target
from coablate_flows.planning.progress import PLANNED_GOAL
from coablate_flows.study.plan import Plan


def extent_of(
    shards: int, targets: Collection[Target], parsing_edits: Set[str] = frozenset()
) -> Extent:
    tagged = sum(bool(target.pairs.pairs) for target in targets)
    parsed = sum(bool(target.parser) for target in targets)
    return Extent(shards, len(targets), tagged, parsed, parsing_edits)


def planned_steps(plan: Plan, extent: Extent) -> list[tuple[Stage[Any], Steps]]:
    """For a plan of one corpus, in the order of a run."""
    [corpus] = plan.corpora.values()
    return [
        (stage, steps)
        for stage in PLANNED_GOAL.in_order()
        for steps in stage.steps(plan, corpus, extent)
        if steps.count
    ]

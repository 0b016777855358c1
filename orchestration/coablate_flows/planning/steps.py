"""The steps that a run can have, as its own stages declare them."""

from collections.abc import Collection, Set
from typing import Any

from coablate_flows.design.steps import Extent, Steps
from coablate_flows.pipeline.graph import Stage
from coablate_flows.pipeline.stages.targets import Target
from coablate_flows.pipeline.study import outcome
from coablate_flows.study.plan import Plan


def planned_stages() -> list[Stage[Any]]:
    """The stages of `run` that declare steps, and all that those need, in their order."""
    stages = outcome.in_order()
    needed = {earlier for stage in stages if stage.steps for earlier in stage.in_order()}
    return [stage for stage in stages if stage in needed]


def extent_of(
    shards: int, targets: Collection[Target], parsing_edits: Set[str] = frozenset()
) -> Extent:
    tagged = sum(bool(target.pairs.pairs) and not target.extends for target in targets)
    parsed = sum(bool(target.parser) for target in targets)
    return Extent(shards, len(targets), tagged, parsed, parsing_edits)


def planned_steps(plan: Plan, extent: Extent) -> list[tuple[Stage[Any], Steps]]:
    """For a plan of one corpus, in the order of a run."""
    [corpus] = plan.corpora.values()
    return [
        (stage, steps)
        for stage in planned_stages()
        if stage.steps
        for steps in stage.steps(plan, corpus, extent)
        if steps.count
    ]

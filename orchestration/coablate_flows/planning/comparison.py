"""The cost of comparing a study's corpora, which no plan of one corpus has."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from coablate.rpc.client import Client
from coablate.settings import Settings
from coablate_flows.pipeline.measurements.lifts import ByLifts
from coablate_flows.pipeline.stages import compare
from coablate_flows.planning.estimate import StageCost
from coablate_flows.planning.progress import Progress, stored_comparisons
from coablate_flows.study.plan import Plan

# It measures two corpora's lifts again, but without the tests, which are most of that step's work.
_SHARE_OF_LIFTS = 0.25
_IN_PLACE_OF_A_CORPUS = "(all)"


def comparison_costs(
    settings: Settings,
    client: Client,
    plan: Plan,
    progress: Mapping[str, Progress],
    stages: Sequence[StageCost],
) -> list[StageCost]:
    """One row, if the study compares any corpora. `stages` has the costs of each corpus."""
    if not (steps := len(compare.corpus_pairs(plan))):
        return []
    cached = 0
    if all(of_corpus.is_whole for of_corpus in progress.values()):
        cached, has_all = stored_comparisons(settings, client, plan)
        if has_all:
            return [StageCost(_IN_PLACE_OF_A_CORPUS, compare.STEP, cached, cached, 0, 0, 0)]
    # The seconds and the memory of a step that measures lifts, as it was stored or is estimated.
    lifts = [
        (done.cpu_seconds, done.peak_memory_bytes)
        for of_corpus in progress.values()
        for done in of_corpus.found.get(ByLifts.step, {}).values()
    ]
    lifts += [
        (cost.cpu_seconds / (cost.steps - cost.cached), cost.memory_bytes)
        for cost in stages
        if cost.stage == ByLifts.step and cost.cached < cost.steps
    ]
    seconds, memory = zip(*lifts or [(0, 0)], strict=True)
    cpu_seconds = (steps - cached) * _SHARE_OF_LIFTS * fmean(seconds)
    return [
        StageCost(_IN_PLACE_OF_A_CORPUS, compare.STEP, steps, cached, cpu_seconds, max(memory), 0)
    ]

"""Targets: the sets of pairs that a corpus is searched for, as its interventions name them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from coablate.v1.text_pb2 import PairSet
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.datasets.pairs import searchable
from coablate_flows.interventions.base import Associate, Search
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.associates import find_associates
from coablate_flows.pipeline.stages.terms import add_spellings, analyze, analyze_all
from coablate_flows.study.plan import CorpusPlan, Plan

# A dataset's name, and a treatment's `target`.
TargetKey = tuple[str, int | str]


class Target(NamedTuple):
    """Pairs to look for, and the parser for the sentences that hold one, if they need it."""

    name: str
    pairs: PairSet
    parser: str | None


@stage(find_associates)
def list_targets(walk: Walk) -> dict[str, dict[TargetKey, Target]]:
    return {
        name: targets_of(walk.runner, walk.plan, corpus, walk[find_associates][name])
        for name, corpus in walk.plan.corpora.items()
    }


def targets_of(
    runner: Runner, plan: Plan, corpus: CorpusPlan, associates: Mapping[str, Sequence[Associate]]
) -> dict[TargetKey, Target]:
    targets: dict[TargetKey, Target] = {}
    for treatment in corpus.treatments:
        if treatment.target is None:
            continue
        name, key = treatment.dataset, (treatment.dataset, treatment.target)
        if key not in targets:
            loaded, intervention = plan.datasets[name].loaded, plan.interventions[treatment.group]
            search = intervention.search(treatment, loaded, associates.get(name, ()))
            pairs = _analyzed(runner, search, corpus.language, loaded)
            targets[key] = Target(f"{name}/{search.label}" if search.label else name, pairs, None)
        if treatment.group.intervention in plan.setup.need_trees:
            targets[key] = targets[key]._replace(parser=corpus.parser)
    searched = {name for name, _ in targets}
    for dataset in corpus.datasets:
        # The scan joins only its targets' names and terms of several words. Without these, what
        # is removed would decide which items with such a term can be scored.
        name, loaded = dataset.name, dataset.loaded
        scored = loaded.asked if name in searched else loaded.pairs + loaded.asked
        joined = (
            p for p in scored if not "".join(p).isalpha() or any(t in loaded.names for t in p)
        )
        if compound := searchable(joined):
            pairs = analyze(runner, compound, corpus.language, loaded)
            targets[name, "joined"] = Target(f"{name}/joined terms", pairs, None)
    return targets


def _analyzed(runner: Runner, search: Search, language: str, dataset: LoadedDataset) -> PairSet:
    if not search.is_crossed:
        return analyze(runner, search.pairs, language, dataset)
    # The filter itself keeps a word from meeting its own forms.
    analyzed = analyze_all(runner, search.pairs, language, dataset.names)
    add_spellings(runner, analyzed, language, dataset)
    return PairSet(pairs=analyzed, crossed=True)

"""Targets: the sets of pairs that a corpus is searched for, as its interventions name them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from coablate.plugins.routes import Partner
from coablate.v1.text_pb2 import PairSet
from coablate_flows.inputs.datasets.pairs import searchable
from coablate_flows.interventions.base import Associate, Surroundings
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.associates import find_associates
from coablate_flows.pipeline.stages.blind_associates import BlindAssociates, find_blind_associates
from coablate_flows.pipeline.stages.terms import analyze, analyze_search
from coablate_flows.study.plan import CorpusPlan, Plan

# A dataset's name, and a treatment's `target`.
TargetKey = tuple[str, int | str]


class Target(NamedTuple):
    """Pairs to look for, and the parser for the sentences that hold one, if they need it."""

    name: str
    pairs: PairSet
    parser: str | None
    # As in `Search`.
    extends: TargetKey | None = None
    partners: Sequence[Partner] = ()


@stage(find_associates, find_blind_associates)
def list_targets(walk: Walk) -> dict[str, dict[TargetKey, Target]]:
    associates, blind = walk[find_associates], walk[find_blind_associates]
    return {
        name: targets_of(walk.runner, walk.plan, corpus, associates[name], blind[name])
        for name, corpus in walk.plan.corpora.items()
    }


def targets_of(
    runner: Runner,
    plan: Plan,
    corpus: CorpusPlan,
    associates: Mapping[str, Sequence[Associate]],
    blind_associates: BlindAssociates,
) -> dict[TargetKey, Target]:
    targets: dict[TargetKey, Target] = {}
    for treatment in corpus.treatments:
        if treatment.target is None:
            continue
        name, key = treatment.dataset, (treatment.dataset, treatment.target)
        if key not in targets:
            loaded, intervention = plan.datasets[name].loaded, plan.interventions[treatment.group]
            found = associates.get(name, ()), blind_associates.get(name, {})
            search = intervention.search(treatment, loaded, Surroundings(corpus.language, *found))
            targets[key] = Target(
                f"{name}/{search.label}" if search.label else name,
                analyze_search(runner, search, corpus.language, loaded),
                parser=None,
                extends=(name, search.extends) if search.extends else None,
                partners=search.partners,
            )
            if search.extends and not search.partners:
                notice = "this route has no word for a concept to meet, so it adds no sentence"
                runner.notify(f"{corpus.name}/{targets[key].name}", notice)
        if treatment.rule in plan.setup.need_trees:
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

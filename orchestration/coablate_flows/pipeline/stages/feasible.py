"""The design as far as the corpora allow it."""

from coablate_flows.design.experiment import Design, Treatment
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.stages.edits import added_words, prepare_edits
from coablate_flows.pipeline.stages.encode import encode_corpora, frequent_words
from coablate_flows.pipeline.stages.items import find_unscorable
from coablate_flows.pipeline.stages.terms import analyze_datasets


@stage(encode_corpora, find_unscorable)
def feasible_design(walk: Walk) -> Design:
    """It lacks a dataset in a corpus that cannot score it, if other corpora have that dataset, and
    the three questions of a dataset whose concepts are all inserted words."""
    left_out = set()
    for (corpus, dataset), why in walk[find_unscorable].items():
        if dataset in walk.plan.shared_datasets:
            left_out.add((corpus, dataset))
            notice = f"it is left out, since nothing could be scored: {why.reasons}. {why.advice}"
            walk.runner.notify(f"{corpus}/{dataset}", notice)
    design = walk.plan.design.only(lambda treatment: treatment.group[:2] not in left_out)
    unasked = [t for t in design.questions if _needs_insertion(walk, t)]
    for treatment in unasked:
        walk.runner.notify(
            f"{treatment.corpus}/{treatment.dataset}",
            "none of its concepts has a vector without the inserted text, so the three questions "
            "are not asked",
        )
    groups = {treatment.group for treatment in unasked}
    return design.only(lambda treatment: treatment.group not in groups)


def _needs_insertion(walk: Walk, treatment: Treatment) -> bool:
    plan, corpus, dataset = walk.plan, treatment.corpus, treatment.dataset
    added = added_words(plan.corpora[corpus], walk[prepare_edits][corpus], dataset)
    if not plan.least_count or not any(added):
        return False
    splits = walk[encode_corpora][corpus].values()
    frequent = frequent_words(walk.runner.artifacts, splits, plan.least_count)
    words = walk[analyze_datasets][dataset].words
    return frequent.isdisjoint(words[pair.concept] for pair in plan.datasets[dataset].loaded.pairs)

"""The goal of `run`: a whole study's outcome. Its stages are made in this order.

nouns, items -> read -> draw -> terms -> readiness -> split -> associates -> targets -> edits
-> scan -> encode -> items -> feasible -> arms -> decoys -> texts -> train -> measure, judge,
curves, nearest
"""

from coablate_flows.outputs.outcome import Outcome
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.associates import find_associates
from coablate_flows.pipeline.stages.compare import compare_corpora
from coablate_flows.pipeline.stages.curves import trace_curves
from coablate_flows.pipeline.stages.describe import describe_documents
from coablate_flows.pipeline.stages.draw import draw_documents
from coablate_flows.pipeline.stages.edits import prepare_edits
from coablate_flows.pipeline.stages.feasible import feasible_design
from coablate_flows.pipeline.stages.items import check_datasets, check_items
from coablate_flows.pipeline.stages.measure import judge, measure
from coablate_flows.pipeline.stages.nearest import find_nearest
from coablate_flows.pipeline.stages.read import read_corpora
from coablate_flows.pipeline.stages.split import split_corpora
from coablate_flows.pipeline.stages.targets import list_targets
from coablate_flows.pipeline.stages.terms import analyze_datasets
from coablate_flows.pipeline.stages.train import read_models
from coablate_flows.study.plan import Plan


@stage()
def _warn_of_short_rules(walk: Walk) -> None:
    for rule, notice in walk.plan.short_rules.items():
        walk.runner.notify(rule, notice, may_bias=True)


@stage(_warn_of_short_rules, check_datasets, check_items)
def check_study(walk: Walk) -> None:
    """All that can refuse a study before its arms are made."""


@stage(check_study, describe_documents, judge, compare_corpora, trace_curves, find_nearest)
def outcome(walk: Walk) -> Outcome:
    readings = walk[read_models]
    return Outcome(
        plan=walk.plan,
        design=walk[feasible_design],
        log=walk.runner.log,
        reads=walk[read_corpora],
        draws=walk[draw_documents],
        matched={name: terms.pairs for name, terms in walk[analyze_datasets].items()},
        associates=walk[find_associates],
        partners={
            (corpus, *key): target.partners
            for corpus, targets in walk[list_targets].items()
            for key, target in targets.items()
        },
        edits=walk[prepare_edits],
        made=walk[make_arms],
        models=readings.models,
        held_out=readings.held_out,
        learning=readings.learning,
        measured=walk[measure],
        judged=walk[judge],
        curves=walk[trace_curves].points,
        curve_items=walk[trace_curves].items,
        nearest=walk[find_nearest],
        compared=walk[compare_corpora],
        sentences={name: split.sentences for name, split in walk[split_corpora].items()},
        fields=walk[describe_documents],
    )


def run_study(plan: Plan, runner: Runner) -> Outcome:
    return Walk(plan, runner)[outcome]

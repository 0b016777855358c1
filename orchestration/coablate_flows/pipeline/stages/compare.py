"""Compare: the evaluator sets each two corpora of a language against each other."""

from collections import defaultdict
from itertools import combinations, product

from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH
from coablate.data.reasons import OTHER_SETTINGS
from coablate.v1.evaluator_pb2 import JudgeDifferencesRequest, MeasureDifferenceRequest, Model
from coablate_flows.design.experiment import LIFTS, Condition, ModelRef
from coablate_flows.outputs.outcome import ComparedCorpora, CorpusPair
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.measurements.lifts import questions_task
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.draw import draw_documents
from coablate_flows.pipeline.stages.items import find_unscorable
from coablate_flows.pipeline.stages.terms import analyze_datasets
from coablate_flows.pipeline.stages.train import choose_embeddings, read_models
from coablate_flows.results.rows import Relation
from coablate_flows.study.plan import Plan

STEP = "difference"


def corpus_pairs(plan: Plan) -> list[CorpusPair]:
    """The comparisons that a study makes, if each corpus can score each dataset."""
    asked = {treatment.group[:2] for treatment in plan.design.questions}
    return [
        CorpusPair(first, second, dataset)
        for (first, second), dataset in product(combinations(plan.corpora, 2), plan.datasets)
        if (first, dataset) in asked and (second, dataset) in asked
    ]


@stage(read_models)
def compare_corpora(walk: Walk) -> ComparedCorpora:
    """It trains nothing, but uses the models of the three questions."""
    plan, runner, models = walk.plan, walk.runner, _models(walk)
    unscored = {relation: why.reasons for relation, why in walk[find_unscorable].items()}
    pairs = [
        pair
        for pair in corpus_pairs(plan)
        if (pair.first, pair.dataset) in models and (pair.second, pair.dataset) in models
    ]
    if not pairs:
        return ComparedCorpora({}, None, unscored, [])
    measured = runner.run_stage(STEP, {p: _request(walk, p, models) for p in pairs})
    reasons = {pair: _why_untested(walk, pair) for pair in pairs}
    request = JudgeDifferencesRequest(equivalence=plan.study.equivalence)
    unshared = []
    for pair, reason in reasons.items():
        request.comparisons.add(
            differences=measured[pair].files["differences"], untested=bool(reason)
        )
        is_by_word = plan.datasets[pair.dataset].is_of_single_words
        if not (measured[pair].counts["differences"] or is_by_word):
            unshared.append(pair)
    [judged] = runner.run_stage("compare", {(plan.study.name,): request}).values()
    return ComparedCorpora(reasons, judged, unscored, unshared)


def _models(walk: Walk) -> dict[Relation, list[Model]]:
    readings = walk[read_models].models
    found: dict[Relation, dict[tuple[str, int], Model]] = defaultdict(dict)
    for (treatment, made), seed in product(walk[make_arms].items(), walk.plan.design.seeds):
        for condition in (Condition(treatment, arm) for arm in made.arms):
            if treatment.measured_by == LIFTS and condition.label in (WITH, BLIND, BLIND_PLACEBO):
                model = Model(arm=condition.label, seed=seed)
                model.MergeFrom(readings[ModelRef(condition, seed)])
                found[treatment.group[:2]][model.arm, seed] = model
    return {relation: list(models.values()) for relation, models in found.items()}


def _request(
    walk: Walk, pair: CorpusPair, models: dict[Relation, list[Model]]
) -> MeasureDifferenceRequest:
    first, second = models[pair.first, pair.dataset], models[pair.second, pair.dataset]
    # A corpus may be too small for a placebo.
    arms = {model.arm for model in first} & {model.arm for model in second}
    words, draws = walk[analyze_datasets][pair.dataset].words, walk[draw_documents]
    return MeasureDifferenceRequest(
        task=questions_task(walk.plan.datasets[pair.dataset], words),
        first=[model for model in first if model.arm in arms],
        second=[model for model in second if model.arm in arms],
        first_share=draws[pair.first].share,
        second_share=draws[pair.second].share,
    )


def _why_untested(walk: Walk, pair: CorpusPair) -> str:
    draws, trainings = walk[draw_documents], walk[choose_embeddings]
    if hidden := draws[pair.first].hidden_luck or draws[pair.second].hidden_luck:
        return hidden
    return OTHER_SETTINGS if trainings[pair.first] != trainings[pair.second] else ""

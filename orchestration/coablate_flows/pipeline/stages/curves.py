"""Learning curves: the evaluator scores every checkpoint of every arm's model."""

from collections import defaultdict
from typing import NamedTuple

from coablate.data import tables
from coablate.v1.evaluator_pb2 import Model
from coablate_flows.design.steps import Extent, Scale, Steps
from coablate_flows.outputs.outcome import CurvePoint
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.measurements.scores import evaluation_request
from coablate_flows.pipeline.stages.nouns import list_nouns
from coablate_flows.pipeline.stages.terms import analyze_datasets
from coablate_flows.pipeline.stages.train import read_models
from coablate_flows.results.rows import Relation
from coablate_flows.study.plan import CorpusPlan, Plan

_STEP = "curves"


class TracedCurves(NamedTuple):
    points: list[CurvePoint]
    # The digest of each item's score at those points.
    items: dict[Relation, str]


def _steps(plan: Plan, corpus: CorpusPlan, extent: Extent) -> list[Steps]:
    if not plan.study.checkpoints:
        return []
    models = plan.most_models * plan.study.checkpoints
    return [Steps(_STEP, len(corpus.datasets), Scale.NOTHING, load=models)]


@stage(read_models, steps=_steps)
def trace_curves(walk: Walk) -> TracedCurves:
    checkpoints = walk[read_models].checkpoints
    # Conditions share models, such as that of the full text. Each is scored once, under a number.
    labels: dict[Relation, dict[bytes, str]] = defaultdict(dict)
    points = []
    for model, readings in checkpoints.items():
        relation = model.condition.treatment.group[:2]
        for number, (words, reading) in enumerate(readings, 1):
            known = labels[relation]
            label = known.setdefault(reading.SerializeToString(), str(len(known)))
            points.append((relation, label, model, number, words))
    requests = {}
    for (corpus, name), known in labels.items():
        models = [Model.FromString(stored) for stored in known]
        for reading, label in zip(models, known.values(), strict=True):
            reading.arm = label
        terms, nouns = walk[analyze_datasets][name].words, walk[list_nouns][name]
        dataset = walk.plan.datasets[name]
        requests[corpus, name] = evaluation_request(walk.runner, dataset, terms, nouns, models)
    scores = defaultdict(list)
    evaluated = walk.runner.run_stage(_STEP, requests)
    for relation, done in evaluated.items():
        for row in walk.runner.artifacts.read_table(
            done.files["scores"], tables.SCORES
        ).to_pylist():
            chance = dict(row["baselines"]).get("shuffled")
            scores[relation, row["arm"]].append((row["probe"], row["score"], chance))
    scored = [
        CurvePoint(model, number, words, probe, score, chance, label)
        for relation, label, model, number, words in points
        for probe, score, chance in scores[relation, label]
    ]
    return TracedCurves(scored, {key: done.files["items"] for key, done in evaluated.items()})

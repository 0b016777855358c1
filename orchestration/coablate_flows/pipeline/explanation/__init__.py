"""`explain`, stage by stage.

read -> split, tag -> scan -> encode -> train -> differentiate -> explain -> retrain
"""

from typing import Any

import numpy as np

from coablate.data import tables
from coablate.data.arms import WITH
from coablate.v1.evaluator_pb2 import Model
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.inputs.corpora.metadata import document_fields
from coablate_flows.outputs.explanation.outcome import Explained, Ranking
from coablate_flows.pipeline.explanation.arm import ExplainedArm
from coablate_flows.pipeline.explanation.groups import measure_groups
from coablate_flows.pipeline.explanation.kinds import sentence_kinds
from coablate_flows.pipeline.explanation.verification import verify
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.probe import measure_learning, measure_lifts
from coablate_flows.pipeline.stages.statistics import answer_questions
from coablate_flows.study.inquiry import Inquiry


def explain(inquiry: Inquiry, runner: Runner) -> Explained:
    corpus, dataset = inquiry.corpus, inquiry.dataset
    arm = ExplainedArm(inquiry, runner)
    fields = document_fields(runner, corpus.name, corpus.source)
    gradients = arm.differentiate()
    knows = _knows(arm, runner)
    learning = _learning(arm, runner)
    explanations = arm.explain(gradients)
    ranking = rank(arm, runner, explanations)
    return Explained(
        inquiry=inquiry,
        log=runner.log,
        read=arm.searched.reads[corpus.name],
        matched=arm.searched.terms[dataset.name].pairs,
        shards=arm.searched.scanned[corpus.name].training_shards,
        scored_words=set(arm.searched.terms[dataset.name].words.values()),
        fields=fields,
        lifts=arm.values(gradients),
        knows=knows,
        learning=learning,
        n_items=gradients.counts["items"],
        ranking=ranking,
        explanations=explanations,
        checks=verify(arm, ranking) if inquiry.verify else [],
        groups=measure_groups(arm, runner, ranking, fields) if inquiry.verify else [],
    )


def rank(arm: ExplainedArm, runner: Runner, explanations: list[Artifact]) -> Ranking:
    def column(explanation: Artifact, name: str) -> Any:
        table = runner.artifacts.read_table(explanation.files["sentences"], tables.INFLUENCES, name)
        return table[name].to_numpy()

    ids = column(explanations[0], "id")
    by_seed = np.array([column(each, "influence") for each in explanations])
    return Ranking(ids, by_seed, sentence_kinds(arm, runner.artifacts, ids))


def _as_full_text(arm: ExplainedArm) -> list[Model]:
    """The arm's models, as the evaluator takes those that stand alone."""
    return [
        Model(arm=WITH, seed=m.seed, vectors=m.vectors, contexts=m.contexts) for m in arm.models
    ]


def _learning(arm: ExplainedArm, runner: Runner) -> Artifact:
    corpus, seed = arm.cell.corpus, arm.inquiry.seeds[0]
    models = {arm.cell.group: _as_full_text(arm)}
    return measure_learning(runner, {corpus: {seed: arm.encoded}}, models)[corpus]


def _knows(arm: ExplainedArm, runner: Runner) -> dict[str, Any] | None:
    """Noise has influential sentences too, so the reader is told whether the lift is more."""
    plan, dataset = arm.inquiry.plan, arm.inquiry.dataset
    lifts = measure_lifts(
        runner,
        {dataset.name: dataset},
        arm.searched.terms,
        {arm.cell: _as_full_text(arm)},
        arm.decoys,
        1,
    )
    answers = answer_questions(runner, plan.study.name, plan.equivalence, lifts, {})
    assert answers
    rows = runner.artifacts.read_table(answers.files["knowledge"], tables.KNOWLEDGE).to_pylist()
    return next((row for row in rows if row["question"] == "knows"), None)

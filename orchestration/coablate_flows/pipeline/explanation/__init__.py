"""The goal of `explain`. After the stages that a study has up to its arms, it has these.

train -> differentiate -> explain -> rank -> retrain
"""

from typing import Any

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import WITH
from coablate.v1.evaluator_pb2 import Model
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.families.word_vectors import learning_request
from coablate_flows.inputs.corpora.metadata import document_fields
from coablate_flows.outputs.explanation.outcome import Explained, Ranking
from coablate_flows.pipeline.explanation.arm import ExplainedArm, asked, explained_arm
from coablate_flows.pipeline.explanation.groups import measure_groups
from coablate_flows.pipeline.explanation.kinds import sentence_kinds
from coablate_flows.pipeline.explanation.verification import verify
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.measurements.lifts import (
    ByLifts,
    answers_outside_a_study,
    lifts_request,
)
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.nouns import list_nouns
from coablate_flows.pipeline.stages.read import read_corpora
from coablate_flows.study.inquiry import Inquiry


def walk_for(inquiry: Inquiry, runner: Runner) -> Walk:
    walk = Walk(inquiry.plan, runner)
    walk.give(asked, inquiry)
    # A probe that draws negatives has no gradient.
    walk.give(list_nouns, {inquiry.dataset.name: ""})
    if inquiry.arm == WITH:
        walk.give(make_arms, {})
    return walk


def explain(inquiry: Inquiry, runner: Runner) -> Explained:
    return walk_for(inquiry, runner)[explanation]


@stage(asked)
def _fields(walk: Walk) -> pa.Table:
    corpus = walk[asked].corpus
    return document_fields(walk.runner, corpus.name, corpus.source)


@stage(explained_arm)
def _gradients(walk: Walk) -> Artifact:
    return walk[explained_arm].differentiate()


@stage(explained_arm)
def _knows(walk: Walk) -> dict[str, Any] | None:
    """Noise has influential sentences too, so the reader is told whether the lift is more."""
    arm, study = walk[explained_arm], walk.plan.study
    # The evaluator takes models that stand alone as those of the full text.
    models = [
        Model(arm=WITH, seed=m.seed, vectors=m.vectors, contexts=m.contexts) for m in arm.models
    ]
    request = lifts_request(arm.inquiry.dataset, arm.terms.words, models, arm.decoys, family=1)
    measured = walk.runner.run_stage(ByLifts.step, {arm.group: request})
    ByLifts().notify(walk, measured)
    [rows] = answers_outside_a_study(
        walk.runner, study.name, [measured[arm.group]], study.equivalence
    )
    return next((row for row in rows if row["question"] == "knows"), None)


@stage(explained_arm)
def _learning(walk: Walk) -> Artifact:
    arm = walk[explained_arm]
    request = learning_request(arm.models[0], arm.encoded)
    [done] = walk.runner.run_stage("learning", {(arm.group.corpus,): request}).values()
    return done


@stage(_gradients)
def _influences(walk: Walk) -> list[Artifact]:
    return walk[explained_arm].explain(walk[_gradients])


@stage(explained_arm, _fields, _gradients, _knows, _learning, _influences)
def explanation(walk: Walk) -> Explained:
    inquiry, runner, arm, gradients = (
        walk[asked],
        walk.runner,
        walk[explained_arm],
        walk[_gradients],
    )
    ranking = rank(arm, runner, walk[_influences])
    return Explained(
        inquiry=inquiry,
        log=runner.log,
        read=walk[read_corpora][inquiry.corpus.name],
        matched=arm.terms.pairs,
        shards=arm.scanned.training_shards,
        scored_words=set(arm.terms.words.values()),
        fields=walk[_fields],
        lifts=arm.values(gradients),
        knows=walk[_knows],
        learning=walk[_learning],
        n_items=gradients.counts["items"],
        ranking=ranking,
        explanations=walk[_influences],
        checks=verify(arm, ranking) if inquiry.verify else [],
        groups=measure_groups(arm, runner, ranking, walk[_fields]) if inquiry.verify else [],
    )


def rank(arm: ExplainedArm, runner: Runner, explanations: list[Artifact]) -> Ranking:
    def column(influences: Artifact, name: str) -> Any:
        table = runner.artifacts.read_table(influences.files["sentences"], tables.INFLUENCES, name)
        return table[name].to_numpy()

    ids = column(explanations[0], "id")
    by_seed = np.array([column(of_seed, "influence") for of_seed in explanations])
    return Ranking(ids, by_seed, sentence_kinds(arm, runner.artifacts, ids))

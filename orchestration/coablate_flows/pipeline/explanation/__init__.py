"""The goal of `explain`. After the stages that a study has up to its arms, it has these.

train -> differentiate -> explain -> rank -> retrain

All that differs between the families of model is asked of one of the `explainers`.
"""

import pyarrow as pa

from coablate.data.arms import WITH
from coablate.plugins.loading import import_all
from coablate_flows.inputs.corpora.metadata import document_fields
from coablate_flows.outputs.explanation.outcome import (
    Explained,
    ExplainedScore,
    ListedScore,
    Ranking,
    Verification,
    allows_reliable,
)
from coablate_flows.pipeline.explanation.arm import asked
from coablate_flows.pipeline.explanation.explainers.base import EXPLAINERS, Explainer
from coablate_flows.pipeline.explanation.groups import measure_groups
from coablate_flows.pipeline.explanation.ranking import find_influences, rank, with_kinds
from coablate_flows.pipeline.explanation.verification import verify
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.decoys import choose_decoys
from coablate_flows.pipeline.stages.items import check_items
from coablate_flows.pipeline.stages.nouns import list_nouns
from coablate_flows.pipeline.stages.read import read_corpora
from coablate_flows.pipeline.stages.terms import analyze_datasets
from coablate_flows.pipeline.stages.train import choose_embeddings, store_start
from coablate_flows.study.inquiry import Inquiry

import_all(f"{__name__}.explainers")
# The page has so many sentences from each end of a ranking.
_LISTED, _LISTED_FOR_A_PART = 5000, 100


def walk_for(inquiry: Inquiry, runner: Runner) -> Walk:
    walk = Walk(inquiry.plan, runner)
    walk.give(asked, inquiry)
    # A probe that draws negatives has no gradient.
    walk.give(list_nouns, dict.fromkeys(inquiry.plan.datasets, ""))
    if inquiry.arm == WITH:
        walk.give(make_arms, {})
    return walk


def explain(inquiry: Inquiry, runner: Runner) -> Explained:
    return walk_for(inquiry, runner)[explanation]


@stage(asked, check_items, choose_decoys, make_arms, choose_embeddings, store_start)
def make_explainer(walk: Walk) -> Explainer:
    return EXPLAINERS[walk.plan.family.explainer](walk)


@stage(asked)
def _fields(walk: Walk) -> pa.Table:
    corpus = walk[asked].corpus
    return document_fields(walk.runner, corpus.name, corpus.source)


@stage(make_explainer, _fields)
def explanation(walk: Walk) -> Explained:
    inquiry, explainer = walk[asked], walk[make_explainer]
    knows, unlearnt = explainer.knows(), explainer.lack_of_learning()
    most_parts = explainer.default_parts if inquiry.parts is None else inquiry.parts
    scores = explainer.scores(most_parts)
    listed = [scores.asked, *scores.parts]
    values = dict(zip(listed, explainer.values(listed, explainer.arm.models).tolist(), strict=True))
    influences = find_influences(explainer, listed, inquiry.seeds)

    def ranking_of(score: ExplainedScore) -> Ranking:
        return rank(explainer, influences[score], allows_reliable(knows))

    def listing(score: ExplainedScore, ranking: Ranking, size: int) -> ListedScore:
        return ListedScore(score, values[score], influences[score], ranking.ends(size))

    parts = [listing(part, ranking_of(part), _LISTED_FOR_A_PART) for part in scores.parts]
    ranking = with_kinds(explainer, ranking_of(scores.asked))
    verification, groups = Verification(), []
    if inquiry.verify:
        verification = verify(explainer, scores, ranking)
        groups = measure_groups(explainer, scores.asked, ranking, walk[_fields])
    return Explained(
        inquiry=inquiry,
        log=walk.runner.log,
        read=walk[read_corpora][inquiry.corpus.name],
        matched=walk[analyze_datasets][inquiry.dataset.name].pairs,
        shards=explainer.arm.scanned.training_shards,
        is_scored=explainer.is_scored,
        fields=walk[_fields],
        meaning=explainer.meaning(),
        wording=explainer.wording(),
        asked=listing(scores.asked, ranking, _LISTED),
        parts=parts,
        knows=knows,
        unlearnt=unlearnt,
        n_items=explainer.count_items(),
        ranking=ranking,
        verification=verification,
        about_decoy=scores.about_decoy,
        groups=groups,
    )

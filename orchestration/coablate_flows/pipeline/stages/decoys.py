"""Decoys: the words that will stand in the traits' places, chosen before any model is trained."""

import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.decoys import Decoys
from coablate_flows.design.experiment import Group
from coablate_flows.inputs.vectors.frequencies import dictionary_counts
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.stages.encode import encode_corpora
from coablate_flows.pipeline.stages.feasible import feasible_design
from coablate_flows.pipeline.stages.terms import analyze_datasets


@stage(encode_corpora, feasible_design)
def choose_decoys(walk: Walk) -> dict[Group, Decoys]:
    """By the first seed's counts, so that adding seeds trains no model again."""
    counts: dict[str, dict[str, int]] = {}
    chosen: dict[Group, Decoys] = {}
    for treatment in walk[feasible_design].questions:
        corpus, dataset = treatment.corpus, treatment.dataset
        if not walk.plan.datasets[dataset].loaded.has_traits:
            chosen[treatment.group] = {}
            continue
        if corpus not in counts:
            counts[corpus] = _word_counts(walk, corpus)
        loaded, words = walk.plan.datasets[dataset].loaded, walk[analyze_datasets][dataset].words
        chosen[treatment.group] = loaded.choose_decoys(words, counts[corpus])
    return chosen


def _word_counts(walk: Walk, corpus: str) -> dict[str, int]:
    """A pretrained model has met its words far more often elsewhere than in the corpus."""
    if walk.plan.study.start:
        return dictionary_counts(walk.plan.corpora[corpus].language)
    vocabulary = walk[encode_corpora][corpus][1].vocabulary
    table = walk.runner.artifacts.read_table(vocabulary, tables.VOCABULARY)
    return dict(tables.to_rows(table.filter(pc.field("count") >= max(walk.plan.least_count, 1))))

"""Decoys: the words that will stand in the traits' places, chosen before any model is trained."""

import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.decoys import Decoys
from coablate_flows.design.experiment import LIFTS, Group
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.stages.encode import encode_corpora
from coablate_flows.pipeline.stages.feasible import feasible_design
from coablate_flows.pipeline.stages.terms import analyze_datasets


@stage(encode_corpora, feasible_design)
def choose_decoys(walk: Walk) -> dict[Group, Decoys]:
    """By the first seed's counts, so that adding seeds trains no model again."""
    least = max(walk.plan.least_count, 1)
    counts: dict[str, dict[str, int]] = {}
    chosen: dict[Group, Decoys] = {}
    for treatment in walk[feasible_design].measured_by(LIFTS):
        corpus, dataset = treatment.corpus, treatment.dataset
        if not walk.plan.datasets[dataset].loaded.has_traits:
            chosen[treatment.group] = {}
            continue
        if corpus not in counts:
            vocabulary = walk[encode_corpora][corpus][1].vocabulary
            table = walk.runner.artifacts.read_table(vocabulary, tables.VOCABULARY)
            counts[corpus] = dict(tables.to_rows(table.filter(pc.field("count") >= least)))
        loaded, words = walk.plan.datasets[dataset].loaded, walk[analyze_datasets][dataset].words
        chosen[treatment.group] = loaded.choose_decoys(words, counts[corpus])
    return chosen

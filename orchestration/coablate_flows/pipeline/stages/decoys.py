"""Decoys: the words that will stand in the traits' places, chosen before any model is trained."""

from collections.abc import Iterable, Mapping

import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.decoys import Decoys
from coablate.store.artifacts import Artifacts
from coablate.v1.trainer_pb2 import EncodedCorpus
from coablate_flows.pipeline.stages.terms import Terms
from coablate_flows.study.cells import Cell
from coablate_flows.study.plan import Plan


def choose_decoys(
    artifacts: Artifacts,
    plan: Plan,
    terms: Mapping[str, Terms],
    encoded: Mapping[str, Mapping[int, EncodedCorpus]],
    cells: Iterable[Cell],
) -> dict[Cell, Decoys]:
    """By the first seed's counts, so that adding seeds trains no model again."""
    # A language model can score any word.
    least = 1 if plan.reads_sentences else plan.training.min_count
    counts: dict[str, dict[str, int]] = {}
    chosen = {}
    for cell in cells:
        if cell.corpus not in counts:
            first = next(iter(encoded[cell.corpus].values()))
            table = artifacts.read_table(first.vocabulary, tables.VOCABULARY)
            counts[cell.corpus] = dict(tables.to_rows(table.filter(pc.field("count") >= least)))
        loaded = plan.datasets[cell.dataset].loaded
        chosen[cell] = loaded.choose_decoys(terms[cell.dataset].words, counts[cell.corpus])
    return chosen

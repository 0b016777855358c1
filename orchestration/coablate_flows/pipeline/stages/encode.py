"""Encode: the trainer turns each corpus into word ids, and divides it anew for each seed."""

import math
from collections.abc import Iterable, Mapping
from functools import partial, reduce

import pyarrow.compute as pc

from coablate.data import tables
from coablate.store.artifacts import Artifacts
from coablate.v1.trainer_pb2 import EncodedCorpus, EncodeRequest, IndexRequest, ResplitRequest
from coablate_flows.design.steps import Extent, Scale, Steps
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import BATCH_SHARDS, in_batches
from coablate_flows.pipeline.stages.draw import draw_documents
from coablate_flows.pipeline.stages.edits import added_words, prepare_edits
from coablate_flows.pipeline.stages.scan import scan_corpora
from coablate_flows.pipeline.stages.terms import analyze_datasets
from coablate_flows.study.inputs import no_concept
from coablate_flows.study.plan import CorpusPlan, Plan

# Encoding counts every word, and the rare ones are several times as many as a model has.
_BYTES_PER_ENTRY = 1200


def _steps(plan: Plan, corpus: CorpusPlan, extent: Extent) -> list[Steps]:
    whole = partial(
        Steps, scale=Scale.CORPUS, fixed_words=1_000_000, bytes_per_entry=_BYTES_PER_ENTRY
    )
    splits = {corpus.splits[seed].seed for seed in plan.design.seeds}
    if not corpus.source.corpus.words:
        splits.discard(corpus.first_split.seed)
    return [
        Steps("index", math.ceil(extent.shards / BATCH_SHARDS), Scale.BATCH, is_by_new_word=True),
        whole("encode", 1),
        whole("resplit", len(splits)),
    ]


@stage(draw_documents, prepare_edits, scan_corpora, steps=_steps)
def encode_corpora(walk: Walk) -> dict[str, dict[int, EncodedCorpus]]:
    """By corpus and seed. The study's first seed is always there."""
    plan, runner, corpora = walk.plan, walk.runner, walk.plan.corpora
    batches = {
        (name, number): IndexRequest(shards=shards, view=plan.setup.view)
        for name, scanned in walk[scan_corpora].items()
        for number, shards in enumerate(in_batches(scanned.training_shards))
    }
    requests = {(name,): EncodeRequest(split=corpora[name].first_split) for name in corpora}
    for (name, _), indexed in runner.run_stage("index", batches).items():
        requests[name,].indexed.add(**indexed.files)
    done = runner.run_stage("encode", requests)
    first = {name: EncodedCorpus(**artifact.files) for (name,), artifact in done.items()}
    if plan.least_count:
        for name, corpus in corpora.items():
            concepts = _concepts_of_the_text(walk, corpus)
            check_concepts_get_vectors(
                runner.artifacts, name, first[name], concepts, plan.least_count
            )
    # The first encoding has every document, so that each seed can draw its own from it.
    splits = {name: draws.splits for name, draws in walk[draw_documents].items()}
    further = {
        (name, f"seed {seed}"): ResplitRequest(corpus=first[name], split=split)
        for name, corpus in corpora.items()
        for seed, split in splits[name].items()
        if split != corpus.first_split
    }
    resplit = {s: EncodedCorpus(**a.files) for s, a in runner.run_stage("resplit", further).items()}
    return {
        name: {seed: resplit.get((name, f"seed {seed}"), first[name]) for seed in splits[name]}
        for name in corpora
    }


def _concepts_of_the_text(walk: Walk, corpus: CorpusPlan) -> dict[str, list[str]]:
    """By dataset that no other corpus has, its concepts' words, unless each of its edits inserts
    some of them."""
    found = {}
    for dataset in corpus.datasets:
        if dataset.name in walk.plan.shared_datasets:
            continue
        word_of = walk[analyze_datasets][dataset.name].words
        words = [word_of[pair.concept] for pair in dataset.loaded.pairs]
        added = added_words(corpus, walk[prepare_edits][corpus.name], dataset.name)
        if any(inserted.isdisjoint(words) for inserted in added):
            found[dataset.name] = words
    return found


def check_concepts_get_vectors(
    artifacts: Artifacts,
    name: str,
    corpus: EncodedCorpus,
    concepts: Mapping[str, list[str]],
    min_count: int,
) -> None:
    """Refuse a corpus in which no concept of a dataset is frequent enough for a vector."""
    table = artifacts.read_table(corpus.vocabulary, tables.VOCABULARY)
    for dataset, words in concepts.items():
        if not table.filter((pc.field("count") >= min_count) & pc.field("word").isin(words)):
            raise no_concept(name, dataset, words[0], min_count)


def frequent_words(
    artifacts: Artifacts, splits: Iterable[EncodedCorpus], min_count: int
) -> set[str]:
    """The words that reach `min_count` in the main part under every split."""

    def frequent(vocabulary: str) -> set[str]:
        table = artifacts.read_table(vocabulary, tables.VOCABULARY)
        return set(table.filter(pc.field("count") >= min_count)["word"].to_pylist())

    return reduce(set.intersection, map(frequent, {split.vocabulary for split in splits}))

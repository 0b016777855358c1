"""Encode and train: the trainer turns each corpus into word ids, and trains a model on each arm."""

from collections.abc import Mapping
from itertools import product

import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import BLIND, WITH
from coablate.data.decoys import Decoys, decoy_words
from coablate.data.text import is_plain_word
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import Model
from coablate.v1.trainer_pb2 import (
    Embedding,
    EncodedCorpus,
    EncodeRequest,
    IndexRequest,
    Keep,
    ResplitRequest,
    TrainRequest,
)
from coablate_flows.outputs.outcome import Removal
from coablate_flows.pipeline.edits import added_words
from coablate_flows.pipeline.runner import Runner, in_batches
from coablate_flows.pipeline.stages.scan import ScannedCorpus
from coablate_flows.pipeline.stages.terms import Terms
from coablate_flows.study.cells import Cell, Group, arm_label
from coablate_flows.study.inputs import no_concept
from coablate_flows.study.plan import CorpusPlan, TrainingPlan


def encode(
    runner: Runner,
    corpora: Mapping[str, CorpusPlan],
    scanned: Mapping[str, ScannedCorpus],
    terms: Mapping[str, Terms],
    min_count: int,
) -> dict[str, dict[int, EncodedCorpus]]:
    """By corpus and seed. The text is encoded once, and divided anew for each further split."""
    batches = {
        (name, number): IndexRequest(shards=shards, view=corpus.view)
        for name, corpus in corpora.items()
        for number, shards in enumerate(in_batches(scanned[name].training_shards))
    }
    requests = {(name,): EncodeRequest(split=each.first_split) for name, each in corpora.items()}
    for (name, _), indexed in runner.run_stage("index", batches).items():
        requests[name,].indexed.add(**indexed.files)
    done = runner.run_stage("encode", requests)
    first = {name: EncodedCorpus(**artifact.files) for (name,), artifact in done.items()}
    for name, corpus in corpora.items():
        concepts = {
            each.name: words
            for each in corpus.datasets
            if not each.loaded.reads_sentences
            for words in [[terms[each.name].words[pair.concept] for pair in each.loaded.pairs]]
            for added in added_words(corpus, scanned[name].edits, each.name)
            if added.isdisjoint(words)
        }
        check_concepts_get_vectors(runner.artifacts, name, first[name], concepts, min_count)
    further = {
        (name, f"seed {seed}"): ResplitRequest(corpus=first[name], split=split)
        for name, corpus in corpora.items()
        for seed, split in corpus.splits.items()
        if split != corpus.first_split
    }
    resplit = {s: EncodedCorpus(**a.files) for s, a in runner.run_stage("resplit", further).items()}
    return {
        name: {seed: resplit.get((name, f"seed {seed}"), first[name]) for seed in corpus.splits}
        for name, corpus in corpora.items()
    }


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


def vectors_to_keep(
    corpus: CorpusPlan, terms: Mapping[str, Terms], nouns: Mapping[str, str]
) -> dict[str | None, Keep]:
    """By dataset, the vectors that its arms store. Under None, those that the `with` arm does."""
    words = {each.name: set(terms[each.name].words.values()) for each in corpus.datasets}
    # The `with` model keeps every plain word, so that it also serves datasets added later.
    others = {word for own in words.values() for word in own if not is_plain_word(word)}
    return {
        None: Keep(plain_words=True, words=sorted(others)),
        **{name: Keep(words=sorted(own), word_list=nouns[name]) for name, own in words.items()},
    }


def train(
    runner: Runner,
    training: TrainingPlan,
    embeddings: Mapping[str, Embedding],
    encoded: Mapping[str, Mapping[int, EncodedCorpus]],
    removals: Mapping[Cell, Removal],
    keep: Mapping[str, Mapping[str | None, Keep]],
    decoys: Mapping[Cell, Decoys],
) -> dict[Group, list[Model]]:
    for notice in training.notices:
        runner.notify("embedding", notice)
    requests: dict[tuple[str, ...], TrainRequest] = {}
    subjects: dict[Group, dict[tuple[str, int], tuple[str, ...]]] = {}
    arms = [
        (cell, seed, arm)
        for cell, seed in product(removals, training.seeds)
        for arm in removals[cell].arms
    ]
    for cell, seed, arm in arms:
        overlay = removals[cell].overlay(arm, seed)
        # One `with` model serves all of a corpus's cells, and any arm that loses nothing.
        own = cell.group if arm == WITH else cell.subject
        subject = (*((*own, arm) if overlay else (cell.corpus, WITH)), f"seed {seed}")
        is_own = overlay and removals[cell].reads_dataset
        needed = keep[cell.corpus][cell.dataset if is_own else None]
        if is_own and arm == BLIND:
            words = sorted(decoy_words(decoys[cell]).union(needed.words))
            needed = Keep(words=words, word_list=needed.word_list)
        requests[subject] = TrainRequest(
            corpus=encoded[cell.corpus][seed],
            overlay=overlay,
            embedding=embeddings[cell.corpus],
            seed=seed,
            keep=Keep(everything=True) if training.keep_all else needed,
        )
        subjects.setdefault(cell.group, {})[arm_label(cell, arm), seed] = subject
    # Seed by seed, so that a study cut short can be finished at once with fewer seeds.
    trained = runner.run_stage("train", dict(sorted(requests.items(), key=lambda r: r[1].seed)))
    for notice in {notice for model in trained.values() for notice in model.notices}:
        runner.notify("embedding", notice)
    return {
        group: [Model(arm=arm, seed=seed, **trained[s].files) for (arm, seed), s in models.items()]
        for group, models in subjects.items()
    }

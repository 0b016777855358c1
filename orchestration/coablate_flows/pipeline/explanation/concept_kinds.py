"""Sorts the sentences by which of a dataset's terms they hold."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.data import tables
from coablate.data.arms import Ids
from coablate.data.pairs import Pair
from coablate.store.artifacts import Artifacts
from coablate.v1.trainer_pb2 import EncodedCorpus
from coablate_flows.pipeline.explanation.arm import ExplainedArm
from coablate_flows.pipeline.stages.targets import TargetKey

# A sentence is of the first kind that fits it.
KINDS = OWN, RIVAL, CONCEPT, TRAIT, NEITHER = (
    "concept with its trait",
    "concept with a rival trait",
    "concept alone",
    "trait alone",
    "neither",
)


def sentence_kinds(
    arm: ExplainedArm, target: TargetKey, words: Mapping[str, str], ids: Ids
) -> NDArray[np.int8]:
    """Meetings are those that the blind arm removes. With `--concept`, only that concept counts.

    `target` is the blind arm's, and `words` has the word that stands for each term.
    """
    inquiry, dataset = arm.inquiry, arm.inquiry.dataset
    scanned, artifacts = arm.scanned, arm.runner.artifacts
    true_pairs = {*dataset.loaded.pairs, *dataset.loaded.synonyms}
    concepts = {pair.concept for pair in true_pairs}
    if inquiry.concept:
        concepts = set(dataset.loaded.concept_words(inquiry.concept))
    found: dict[str, list[int]] = {OWN: [], RIVAL: [], CONCEPT: []}
    for shard in scanned.by_target[target]:
        hits = artifacts.read_table(shard.hits, tables.HITS, "id", "concept", "trait")
        for id_, concept, trait in tables.to_rows(hits):
            if concept in concepts:
                found[OWN if Pair(concept, trait) in true_pairs else RIVAL].append(id_)
        mentions = artifacts.read_table(shard.mentions, tables.MENTIONS)
        found[CONCEPT] += _holding(mentions["id"], mentions["concepts"], pa.array(concepts))
    traits = {pair.trait.text: pair.trait for pair in scanned.targets[target].pairs.pairs}
    forms = {words[text] for text in traits if text in words} | {
        form
        for term in traits.values()
        if len(term.tokens) == 1
        for form in (*term.tokens[0].keys, *term.tokens[0].inflections)
    }
    found[TRAIT] = _trained_on(artifacts, arm.encoded, forms)
    kinds = np.full(len(ids), KINDS.index(NEITHER), np.int8)
    for kind in (TRAIT, CONCEPT, RIVAL, OWN):
        kinds[np.isin(ids, found[kind])] = KINDS.index(kind)
    return kinds


def _trained_on(artifacts: Artifacts, corpus: EncodedCorpus, words: set[str]) -> list[int]:
    vocabulary = artifacts.read_table(corpus.vocabulary, tables.VOCABULARY, "word")["word"]
    numbers = pc.index_in(pa.array(words, pa.string()), vocabulary).drop_null()
    ids: list[int] = []
    for part in (corpus.main, corpus.reserve):
        with artifacts.open(part) as file:
            batches = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            for batch in map(batches.get_batch, range(batches.num_record_batches)):
                ids += _holding(batch["id"], batch["words"], numbers)
    return ids


def _holding(ids: pa.Array, lists: pa.Array, wanted: pa.Array) -> list[int]:
    rows = pc.list_parent_indices(lists).filter(pc.is_in(pc.list_flatten(lists), wanted))
    holding: list[int] = ids.take(rows).to_pylist()
    return holding

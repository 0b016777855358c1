"""Chooses the sentences on which a language model's loss is measured."""

from collections.abc import Collection, Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import Purpose, among, in_main_part, in_reserve, random_ranks, read_overlay
from coablate.store.artifacts import Artifacts
from coablate.v1.text_pb2 import Split
from coablate_flows.interventions.edit import PreparedEdit
from coablate_flows.pipeline.stages.scan import ScannedCorpus

_SENTENCES = 1000


def held_out(
    artifacts: Artifacts,
    scanned: ScannedCorpus,
    edits: Collection[PreparedEdit],
    split: Split,
    overlays: Iterable[str],
    of_documents: Iterable[str] = (),
) -> list[str]:
    """A seeded sample of the reserve's sentences that no arm has, and no edit or pair matches.

    `of_documents` has the overlays of the placebos that lose whole documents. Those documents are
    barred as the selected ones are, or only the placebo would be tested on what it has lost.
    """
    columns = [read_overlay(artifacts, overlay)[0]["replacement"] for overlay in overlays]
    for overlay in of_documents:
        columns += _whole_documents(artifacts, scanned, read_overlay(artifacts, overlay)[0])
    for edit in edits:
        columns.append(artifacts.read_optional(edit.selected, tables.SELECTION)["id"])
    for key, numbers in scanned.with_hits.items():
        digests = (scanned.by_target[key][number].hits for number in numbers)
        columns += (artifacts.read_table(hits, tables.HITS, "id")["id"] for hits in digests)
    barred = np.concatenate([column.to_numpy() for column in columns])
    drawn = tables.SENTENCES.empty_table().select(["id", "text"])
    for shard in scanned.training_shards:
        table = artifacts.read_table(shard.sentences, tables.SENTENCES, "id", "text")
        ids = table["id"].to_numpy()
        pool = pa.concat_tables([drawn, table.filter(in_reserve(ids, split) & ~among(ids, barred))])
        ranks = random_ranks(pool["id"].to_numpy(), split, Purpose.HELD_OUT)
        drawn = pool.take(np.argsort(ranks)[:_SENTENCES])
    # A corpus repeats sentences, and a model that has seen a copy has seen the sentence.
    texts = drawn["text"].unique()
    unseen = set(texts.to_pylist())
    for shard in scanned.training_shards:
        table = artifacts.read_table(shard.sentences, tables.SENTENCES, "id", "text")
        copies = table.filter(pc.is_in(table["text"], texts))
        ids = copies["id"].to_numpy()
        seen = copies.filter(in_main_part(ids, split) | among(ids, barred))
        unseen -= set(seen["text"].to_pylist())
    for edit in edits:
        unseen -= set(artifacts.read_optional(edit.added, tables.INSERTED)["text"].to_pylist())
    return sorted(unseen)


def _whole_documents(
    artifacts: Artifacts, scanned: ScannedCorpus, overlay: pa.Table
) -> list[pa.ChunkedArray]:
    """The ids of all the sentences of the documents from which an overlay removes any."""

    def shards() -> Iterator[pa.Table]:
        for shard in scanned.training_shards:
            yield artifacts.read_table(shard.sentences, tables.SENTENCES, "id", "document")

    removed, documents = overlay["removed"].to_numpy(), set()
    for table in shards():
        documents.update(
            table["document"].filter(among(table["id"].to_numpy(), removed)).to_pylist()
        )
    names = pa.array(documents, pa.string())
    return [table["id"].filter(pc.is_in(table["document"], names)) for table in shards()]

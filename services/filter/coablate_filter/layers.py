"""Reads a shard's annotations from the store: its lemmas, trees, hits and matches."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.views import lemmas_fit
from coablate.errors import require
from coablate.plugins.rules import Hit, Trees
from coablate.rpc.request_checks import check_optional_digest, numbered
from coablate.store.artifacts import Artifacts, check_digest
from coablate.v1.filter_pb2 import Rule, ScannedShard
from coablate_filter.matching import matching_hits
from coablate_filter.targets.scan import Parts


def check_shards(shards: Sequence[ScannedShard], *layers: str) -> None:
    """Refuse bad shards. `layers` are what the step needs beside the sentences and hits."""
    for name, shard in numbered(shards, "shards", least=1):
        for field in ("sentences", "hits", *layers):
            check_digest(getattr(shard, field), f"{name}.{field}")
        for field in ("lemmas", "mentions", "edges", "joins", "parts"):
            check_optional_digest(getattr(shard, field), f"{name}.{field}")


def with_lemmas(
    artifacts: Artifacts, sentences: pa.Table, digest: str, untagged_too: bool
) -> pa.Table:
    """The tagged sentences with their lemmas. In the others, each token is its own lemma."""
    lemmas = artifacts.read_table(digest, tables.LEMMAS)
    is_tagged = np.isin(sentences["id"].to_numpy(), lemmas["id"].to_numpy())
    tagged = sentences.filter(is_tagged)
    require(lemmas_fit(tagged, lemmas), f"Blob {digest} holds another shard's lemmas.", digest)
    tagged = tagged.append_column("lemmas", lemmas["lemmas"])
    if not untagged_too:
        return tagged
    untagged = sentences.filter(~is_tagged)
    return pa.concat_tables([tagged, untagged.append_column("lemmas", untagged["tokens"])])


def read_parts(artifacts: Artifacts, sentences: pa.Table, digest: str) -> Parts | None:
    """The parts of speech of those sentences that have them, if there is a digest."""
    if not digest:
        return None
    parts = artifacts.read_table(digest, tables.PARTS)
    tagged = sentences.filter(np.isin(sentences["id"].to_numpy(), parts["id"].to_numpy()))
    fit = lemmas_fit(tagged, parts.rename_columns(tables.LEMMAS.names))
    require(fit, f"Blob {digest} holds another shard's parts of speech.", digest)
    return dict(tables.to_rows(parts))


def read_trees(artifacts: Artifacts, shard: ScannedShard) -> Trees:
    edges = artifacts.read_optional(shard.edges, tables.EDGES)
    return {id_: set(zip(h, d, strict=True)) for id_, h, d, _ in tables.to_rows(edges)}


def read_hits(artifacts: Artifacts, shard: ScannedShard) -> list[Hit]:
    return list(map(Hit._make, tables.to_rows(artifacts.read_table(shard.hits, tables.HITS))))


def read_matches(
    artifacts: Artifacts,
    shard: ScannedShard,
    hits: list[Hit],
    rule: Rule,
    sentences: pa.Table | None = None,
) -> pa.Table:
    """A shard's matches under the rule. Give its `sentences` if they have been read already."""
    trees = read_trees(artifacts, shard)
    if not hits:
        return tables.MATCHES.empty_table()
    if sentences is None:
        sentences = artifacts.read_table(shard.sentences, tables.SENTENCES)
    meetings: dict[int, list[Hit]] = {}
    for hit in matching_hits(hits, rule, trees, sentences):
        meetings.setdefault(hit.id, []).append(hit)
    if not meetings:
        return tables.MATCHES.empty_table()
    sentences = sentences.filter(np.isin(sentences["id"].to_numpy(), list(meetings)))
    foreign = f"Blob {shard.hits} holds another shard's hits."
    require(len(sentences) == len(meetings), foreign, shard.hits)
    rows = []
    for id_, document, text, tokens, starts in tables.to_rows(sentences):
        ends = (max(hit.concept_end, hit.trait_end) for hit in meetings[id_])
        require(max(ends) <= len(tokens), foreign, shard.hits)
        spans = {
            (starts[first], starts[end - 1] + len(tokens[end - 1]))
            for hit in meetings[id_]
            for first, end in [
                (hit.concept_start, hit.concept_end),
                (hit.trait_start, hit.trait_end),
            ]
        }
        pairs = {(hit.concept, hit.trait) for hit in meetings[id_]}
        rows.append((id_, document, text, sorted(pairs), sorted(spans)))
    return tables.from_rows(tables.MATCHES, rows)

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate import tables
from coablate.arms import Arm, check_split, in_reserve
from coablate.artifacts import check_digest
from coablate.errors import require
from coablate.steps import Step, Work
from coablate.v1.filter_pb2 import (
    AblateRequest,
    MatchRequest,
    PairSet,
    Rule,
    ScannedShard,
    ScanRequest,
)
from coablate_filter.audit import audit
from coablate_filter.replacement import draw_replacements
from coablate_filter.rules import Trees, check_rule, matches
from coablate_filter.scan import Hit, Scan


def check_pairs(dataset: PairSet, field: str) -> None:
    terms = [term for pair in dataset.pairs for term in (pair.concept, pair.trait)]
    require(
        terms and all(term.tokens and all(t.keys for t in term.tokens) for term in terms),
        f"{field} must have pairs as the lemmatizer's AnalyzePairs gives them.",
    )


def _read_lemmatized(work: Work, shard: ScanRequest | ScannedShard) -> pa.Table:
    sentences = work.artifacts.read_table(shard.sentences, tables.SENTENCES)
    lemmas = work.artifacts.read_table(shard.lemmas, tables.LEMMAS)
    require(sentences["id"].equals(lemmas["id"]), "lemmas belongs to another shard.")
    return sentences.append_column("lemmas", lemmas["lemmas"])


def _read_trees(work: Work, shard: ScannedShard) -> Trees:
    if not shard.edges:
        return {}
    edges = work.artifacts.read_table(shard.edges, tables.EDGES, "id", "heads", "dependents")
    return {id_: set(zip(h, d, strict=True)) for id_, h, d in tables.to_rows(edges)}


def _check_scan(request: ScanRequest) -> dict[str, str]:
    check_digest(request.sentences, "sentences")
    check_digest(request.lemmas, "lemmas")
    for number, dataset in enumerate(request.datasets):
        check_pairs(dataset, f"datasets[{number}]")
    return {}


def _scan(request: ScanRequest, work: Work) -> None:
    pairs = [pair for dataset in request.datasets for pair in dataset.pairs]
    scan = Scan(_read_lemmatized(work, request), pairs)
    for number, dataset in enumerate(request.datasets):
        hits = scan.hits(dataset.pairs)
        work.save(f"hits/{number}", tables.from_rows(tables.HITS, hits))
        work.counts[f"candidates/{number}"] = len({hit.id for hit in hits})
    if joins := scan.joins():
        work.save("joins", tables.from_rows(tables.JOINS, joins))


def _check_match(request: MatchRequest | AblateRequest) -> dict[str, str]:
    check_rule(request.rule)
    require(request.shards, "shards is empty.")
    for number, shard in enumerate(request.shards):
        for field in ("sentences", "lemmas", "hits", *(["edges"] if shard.edges else [])):
            check_digest(getattr(shard, field), f"shards[{number}].{field}")
    return {}


def _find_matches(
    work: Work, shards: Sequence[ScannedShard], rule: Rule, share_of_step: float
) -> pa.Table:
    rows: list[tuple[Any, ...]] = []
    for done, shard in enumerate(shards, 1):
        hits = map(Hit._make, tables.to_rows(work.artifacts.read_table(shard.hits, tables.HITS)))
        if found := matches(hits, rule, _read_trees(work, shard)):
            texts = work.artifacts.read_table(
                shard.sentences, tables.SENTENCES, "id", "document", "text"
            )
            texts = texts.filter(pc.is_in(texts["id"], pa.array(found.keys())))
            require(len(texts) == len(found), "hits belongs to another shard.")
            rows += [(*row, found[row[0]]) for row in tables.to_rows(texts)]
        work.report_progress(share_of_step * done / len(shards))
    return tables.from_rows(tables.MATCHES, rows)


def _match(request: MatchRequest, work: Work) -> None:
    found = _find_matches(work, request.shards, request.rule, share_of_step=1)
    work.counts["matches"] = len(found)
    work.save("matches", found)


def _check_ablate(request: AblateRequest) -> dict[str, str]:
    check_split(request.split)
    check_pairs(request.dataset, "dataset")
    return _check_match(request)


def _ablate(request: AblateRequest, work: Work) -> None:
    found = _find_matches(work, request.shards, request.rule, share_of_step=0.2)
    matched = found["id"].to_numpy()
    removed = found.filter(~in_reserve(matched, request.split))
    shard_ids = (
        work.artifacts.read_table(shard.sentences, tables.SENTENCES, "id")["id"].to_numpy()
        for shard in request.shards
    )
    replacements = draw_replacements(shard_ids, matched, len(removed), request.split)
    overlay = pa.table([np.sort(removed["id"].to_numpy()), replacements], schema=tables.OVERLAY)

    def shards() -> Iterator[tuple[pa.Table, Trees]]:
        for done, shard in enumerate(request.shards):
            work.report_progress(0.2 + 0.8 * done / len(request.shards))
            yield _read_lemmatized(work, shard), _read_trees(work, shard)

    arm = Arm.from_overlay(request.split, overlay)
    sentences, residual = audit(shards(), arm, request.dataset.pairs, request.rule)
    work.counts.update(
        sentences=sentences, removed=len(removed), replaced=len(replacements), residual=residual
    )
    work.save("overlay", overlay)
    work.save("removed", removed)


SCAN = Step("scan", 1, ScanRequest, _check_scan, _scan)
MATCH = Step("match", 1, MatchRequest, _check_match, _match)
ABLATE = Step("ablate", 1, AblateRequest, _check_ablate, _ablate)

"""The filter's steps: associate, scan and match."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import check_split, in_main_part
from coablate.data.pair_index import PairIndex
from coablate.data.views import check_view, read_joins
from coablate.errors import require
from coablate.rpc.pair_sets import pair_index, read_pairs
from coablate.rpc.request_checks import (
    MAX_ENTRIES,
    check_count,
    check_digests,
    check_distinct_sentences,
    check_optional_digest,
    check_pairs,
    numbered,
)
from coablate.store.artifacts import check_digest
from coablate.store.steps import Step, Work
from coablate.v1.filter_pb2 import AssociateRequest, MatchRequest, ScanRequest
from coablate.v1.text_pb2 import VIEW_LEMMAS
from coablate_filter.layers import (
    check_shards,
    read_hits,
    read_matches,
    read_parts,
    with_lemmas,
)
from coablate_filter.matching import choose_rule
from coablate_filter.targets.associates import find_associates
from coablate_filter.targets.scan import Parts, Scan


def _check_associate(request: AssociateRequest) -> dict[str, str]:
    check_digests(request.shards, "shards", MAX_ENTRIES, least=1)
    check_digests(request.parts, "parts", MAX_ENTRIES)
    require(len(request.parts) in (0, len(request.shards)), "parts must have one for each shard.")
    check_count(request.excluded, "excluded")
    check_split(request.split)
    check_pairs(request.dataset, "dataset")
    require(request.words > 0, "words must be at least 1.")
    return {}


def _associate(request: AssociateRequest, work: Work) -> None:
    def main_parts() -> Iterator[tuple[pa.Table, Parts | None]]:
        for done, shard in enumerate(request.shards):
            work.report_progress(done / len(request.shards))
            sentences = work.artifacts.read_table(shard, tables.SENTENCES)
            parts = read_parts(work.artifacts, sentences, "".join(request.parts[done : done + 1]))
            yield sentences.filter(in_main_part(sentences["id"].to_numpy(), request.split)), parts

    check_distinct_sentences(work.artifacts, request.shards)
    pairs = read_pairs(work.artifacts, request.dataset).pairs
    excluded, apart = set(request.excluded), request.apart_from_concepts
    rows = find_associates(main_parts(), pairs, excluded, request.words, apart)
    work.save("associates", tables.from_rows(tables.ASSOCIATES, rows))


def _check_scan(request: ScanRequest) -> dict[str, str]:
    check_digest(request.sentences, "sentences")
    check_optional_digest(request.parts, "parts")
    check_view(request.view)
    for name, target in numbered(request.targets, "targets"):
        check_digest(target.lemmas, f"{name}.lemmas")
        check_pairs(target.dataset, f"{name}.dataset", least=0)
    return {}


@lru_cache(maxsize=64)
def _concepts_among(every: PairIndex, dataset: PairIndex) -> set[int]:
    """The numbers that one dataset's concepts have in the index of all."""
    return {every.number_of(dataset.terms[number]) for number in dataset.traits_of}


def _scan(request: ScanRequest, work: Work) -> None:
    sentences = work.artifacts.read_table(request.sentences, tables.SENTENCES)
    parts = read_parts(work.artifacts, sentences, request.parts)
    joining = [target.dataset for target in request.targets if not target.by_forms]
    every = pair_index(work.artifacts, *joining)
    # Joins and mentions go by forms, so they do not depend on which sentences were tagged. In the
    # view of lemmas all are tagged, and every form of a name is trained as its word.
    if request.view == VIEW_LEMMAS and every.has_names:
        lemmatized = with_lemmas(work.artifacts, sentences, request.targets[0].lemmas, False)
        require(len(lemmatized) == len(sentences), "VIEW_LEMMAS needs every sentence's lemmas.")
        forms = Scan(lemmatized, every, parts=parts)
    else:
        forms = Scan(sentences, every, parts=parts)
    if rows := forms.joins():
        work.save("joins", tables.from_rows(tables.JOINS, rows))
    joins = read_joins(work.artifacts, work.files.get("joins", ""))
    lengths = np.diff(forms.forms.offsets).astype(np.int32)
    for number, target in enumerate(request.targets):
        dataset = pair_index(work.artifacts, target.dataset)
        tagged = with_lemmas(work.artifacts, sentences, target.lemmas, target.by_forms)
        hits = Scan(tagged, dataset, parts=parts).hits(joins, request.view) if len(tagged) else []
        work.save(f"hits/{number}", tables.from_rows(tables.HITS, hits))
        work.counts[f"candidates/{number}"] = len({hit.id for hit in hits})
        if target.by_forms:
            continue
        held = forms.mentioned(_concepts_among(every, dataset))
        columns = [sentences["id"], lengths, [held.get(row, ()) for row in range(len(sentences))]]
        work.save(f"mentions/{number}", pa.table(columns, schema=tables.MENTIONS))


def _check_match(request: MatchRequest) -> dict[str, str]:
    rule = choose_rule(request.rule)
    check_shards(request.shards)
    return rule.plugin.versions()


def _match(request: MatchRequest, work: Work) -> None:
    artifacts, found = work.artifacts, []
    check_distinct_sentences(artifacts, [shard.sentences for shard in request.shards])
    for done, shard in enumerate(request.shards, 1):
        found.append(read_matches(artifacts, shard, read_hits(artifacts, shard), request.rule))
        work.report_progress(done / len(request.shards))
    work.counts["matches"] = sum(map(len, found))
    work.save("matches", pa.concat_tables(found).combine_chunks())


ASSOCIATE = Step("associate", 2, AssociateRequest, _check_associate, _associate)
SCAN = Step("scan", 2, ScanRequest, _check_scan, _scan)
MATCH = Step("match", 2, MatchRequest, _check_match, _match)

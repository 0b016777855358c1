"""The filter's steps: associate, scan, match and ablate."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import Arm, Ids, check_split, in_reserve
from coablate.data.views import check_view, read_joins
from coablate.errors import require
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
from coablate.v1.filter_pb2 import AblateRequest, AssociateRequest, MatchRequest, ScanRequest
from coablate.v1.text_pb2 import VIEW_LEMMAS
from coablate_filter.audit import AuditedShard, Found, audit, scan_afresh
from coablate_filter.interventions.removal import Removal, check_removal
from coablate_filter.interventions.replacement import TooFewSentencesError
from coablate_filter.layers import (
    check_shards,
    read_hits,
    read_matches,
    read_parts,
    read_trees,
    with_lemmas,
)
from coablate_filter.matching import choose_rule
from coablate_filter.near_misses import NearMisses
from coablate_filter.targets.associates import find_associates
from coablate_filter.targets.scan import Parts, Scan

_last_scan: dict[bytes, Found] = {}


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
            yield sentences.filter(~in_reserve(sentences["id"].to_numpy(), request.split)), parts

    check_distinct_sentences(work.artifacts, request.shards)
    rows = find_associates(
        main_parts(), request.dataset.pairs, set(request.excluded), request.words
    )
    work.save("associates", tables.from_rows(tables.ASSOCIATES, rows))


def _check_scan(request: ScanRequest) -> dict[str, str]:
    check_digest(request.sentences, "sentences")
    check_optional_digest(request.parts, "parts")
    check_view(request.view)
    for name, target in numbered(request.targets, "targets"):
        check_digest(target.lemmas, f"{name}.lemmas")
        check_pairs(target.dataset, f"{name}.dataset", least=0)
    return {}


def _scan(request: ScanRequest, work: Work) -> None:
    sentences = work.artifacts.read_table(request.sentences, tables.SENTENCES)
    parts = read_parts(work.artifacts, sentences, request.parts)
    every = [pair for target in request.targets for pair in target.dataset.pairs]
    # Joins and mentions go by forms, so they do not depend on which sentences were tagged. In the
    # view of lemmas all are tagged, and every form of a name is trained as its word.
    if request.view == VIEW_LEMMAS and any(pair.concept.word or pair.trait.word for pair in every):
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
        pairs = target.dataset.pairs
        tagged = with_lemmas(work.artifacts, sentences, target.lemmas, untagged_too=False)
        hits = Scan(tagged, pairs, parts=parts).hits(pairs, joins, request.view)
        work.save(f"hits/{number}", tables.from_rows(tables.HITS, hits))
        work.counts[f"candidates/{number}"] = len({hit.id for hit in hits})
        held = forms.mentioned(pair.concept for pair in pairs)
        columns = [sentences["id"], lengths, [held.get(row, ()) for row in range(len(sentences))]]
        work.save(f"mentions/{number}", pa.table(columns, schema=tables.MENTIONS))


def _check_match(request: MatchRequest | AblateRequest) -> dict[str, str]:
    rule = choose_rule(request.rule)
    layers = ("lemmas", "mentions") if isinstance(request, AblateRequest) else ()
    check_shards(request.shards, *layers)
    return rule.plugin.versions()


def _find_matches(
    request: MatchRequest | AblateRequest, work: Work, share_of_step: float
) -> tuple[pa.Table, Ids]:
    """The rule's matches, and the sentences that hold a pair at all."""
    check_distinct_sentences(work.artifacts, [shard.sentences for shard in request.shards])
    found, with_hits = [], set()
    for done, shard in enumerate(request.shards, 1):
        hits = read_hits(work.artifacts, shard)
        with_hits |= {hit.id for hit in hits}
        found.append(read_matches(work.artifacts, shard, hits, request.rule))
        work.report_progress(share_of_step * done / len(request.shards))
    return pa.concat_tables(found).combine_chunks(), np.array(sorted(with_hits), np.int64)


def _match(request: MatchRequest, work: Work) -> None:
    found, _ = _find_matches(request, work, share_of_step=1)
    work.counts["matches"] = len(found)
    work.save("matches", found)


def _check_ablate(request: AblateRequest) -> dict[str, str]:
    check_split(request.split)
    check_pairs(request.dataset, "dataset")
    check_view(request.view)
    check_removal(request.dose, request.replacement, request.spare)
    return _check_match(request)


def _ablate(request: AblateRequest, work: Work) -> None:
    artifacts, pairs = work.artifacts, request.dataset.pairs
    found, with_hits = _find_matches(request, work, share_of_step=0.2)

    def mentions() -> Iterator[pa.Table]:
        return (artifacts.read_table(shard.mentions, tables.MENTIONS) for shard in request.shards)

    matched = dict(tables.to_rows(found.select(["id", "pairs"])))
    removal = Removal(mentions, matched, with_hits, request.split, request.dose)
    arms: dict[str, tuple[Arm, Ids]] = {}
    try:
        without = removal.without(request.replacement)
        arms["overlay"] = (without, removal.kept)
        work.counts["replaced"] = without.filled
        if request.placebo:
            arms["placebo"] = (removal.placebo(without, request.spare), removal.in_main)
    except TooFewSentencesError as error:
        if not request.if_possible:
            raise
        work.notices.append(str(error).removesuffix("."))
    if arms:
        _audit_arms(request, work, list(arms.values()))
    for name, (arm, _) in arms.items():
        work.save(name, pa.table([arm.removed, arm.replacements], schema=tables.OVERLAY))
    work.save("removed", found.filter(np.isin(found["id"].to_numpy(), removal.removed)))
    work.save("concepts", removal.concepts({pair.concept.text for pair in pairs}))
    work.notices += removal.notices
    work.counts.update(
        removal.counts,
        with_pair=len(with_hits),
        matched=len(found),
        removed=len(removal.removed),
        kept=len(removal.kept),
    )


def _scan_afresh(request: AblateRequest, work: Work) -> Found:
    """It is most of a removal's cost and the same for every split, so a worker keeps the last."""
    artifacts = work.artifacts

    def shards() -> Iterator[AuditedShard]:
        for done, shard in enumerate(request.shards):
            work.report_progress(0.3 + 0.5 * done / len(request.shards))
            sentences = artifacts.read_table(shard.sentences, tables.SENTENCES)
            yield AuditedShard(
                with_lemmas(artifacts, sentences, shard.lemmas, untagged_too=True),
                read_trees(artifacts, shard),
                read_joins(artifacts, shard.joins),
                read_parts(artifacts, sentences, shard.parts),
            )

    read = AblateRequest(
        shards=request.shards, dataset=request.dataset, rule=request.rule, view=request.view
    )
    if (key := read.SerializeToString(deterministic=True)) not in _last_scan:
        _last_scan.clear()
        _last_scan[key] = scan_afresh(shards(), request.dataset.pairs, request.rule, request.view)
    return _last_scan[key]


def _audit_arms(request: AblateRequest, work: Work, arms: list[tuple[Arm, Ids]]) -> None:
    """Run both audits. The first arm is `without`."""
    artifacts, fresh = work.artifacts, _scan_afresh(request, work)
    near_misses = NearMisses(request.dataset.pairs, *arms[0])

    def shard_ids() -> Iterator[Ids]:
        for done, shard in enumerate(request.shards):
            work.report_progress(0.8 + 0.2 * done / len(request.shards))
            sentences = artifacts.read_table(
                shard.sentences, tables.SENTENCES, "id", "document", "text", "starts"
            )
            hits = artifacts.read_table(shard.hits, tables.HITS)
            joins = artifacts.read_optional(shard.joins, tables.JOINS)
            near_misses.add(
                sentences, hits, joins, artifacts.read_optional(shard.parts, tables.PARTS)
            )
            yield sentences["id"].to_numpy()

    work.counts["residual"] = audit(shard_ids(), arms, fresh)
    work.counts.update(near_misses.counts())
    work.save("near_misses", near_misses.sample())
    work.notices += near_misses.notices()


ASSOCIATE = Step("associate", 2, AssociateRequest, _check_associate, _associate)
SCAN = Step("scan", 2, ScanRequest, _check_scan, _scan)
MATCH = Step("match", 2, MatchRequest, _check_match, _match)
ABLATE = Step("ablate", 3, AblateRequest, _check_ablate, _ablate)

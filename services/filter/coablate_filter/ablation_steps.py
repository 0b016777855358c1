"""The filter's steps for a rule's removal.

`survey` reads the text, a few shards at a time. `ablate` then works from the surveys alone, so a
further split, dose or replacement never reads the text again.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import Arm, Ids, among, check_split
from coablate.data.pair_index import PairIndex
from coablate.data.views import check_view, group_joins
from coablate.errors import require
from coablate.plugins.rules import Hit
from coablate.rpc.pair_sets import pair_index
from coablate.rpc.request_checks import check_distinct_sentences, check_pairs, numbered
from coablate.store.artifacts import Artifacts, check_digest
from coablate.store.spool import Spool
from coablate.store.steps import Step, Work
from coablate.v1.filter_pb2 import AblateRequest, ScannedShard, Surveyed, SurveyRequest
from coablate_filter.audit import AuditedShard, FreshScan, audit, scan_afresh
from coablate_filter.interventions.removal import SentenceRemoval, check_removal, paired_concepts
from coablate_filter.interventions.replacement import TooFewSentencesError
from coablate_filter.layers import check_shards, read_matches, read_parts, read_trees, with_lemmas
from coablate_filter.matching import choose_rule
from coablate_filter.near_misses import NearMisses, NearMissSearch
from coablate_filter.surveys import SCHEMAS, Survey, union

_MAX_FURTHER = 100


def _check_survey(request: SurveyRequest | AblateRequest) -> dict[str, str]:
    check_pairs(request.dataset, "dataset")
    check_view(request.view)
    rule = choose_rule(request.rule)
    check_shards(request.shards, "lemmas", "mentions")
    return rule.plugin.versions()


@lru_cache(maxsize=1)
def _near_miss_search(index: PairIndex) -> NearMissSearch:
    return NearMissSearch(*index.datasets)


def _survey_shard(
    artifacts: Artifacts, shard: ScannedShard, request: SurveyRequest | AblateRequest
) -> Survey:
    index = pair_index(artifacts, request.dataset)
    sentences = artifacts.read_table(shard.sentences, tables.SENTENCES)
    hits = artifacts.read_table(shard.hits, tables.HITS)
    joins = artifacts.read_optional(shard.joins, tables.JOINS)
    listed = list(map(Hit._make, tables.to_rows(hits)))
    matches = read_matches(artifacts, shard, listed, request.rule, sentences)
    audited = AuditedShard(
        with_lemmas(artifacts, sentences, shard.lemmas, untagged_too=True),
        read_trees(artifacts, shard),
        group_joins(tables.to_rows(joins)),
        read_parts(artifacts, sentences, shard.parts),
    )
    fresh, ids = scan_afresh(audited, index, request.rule, request.view), sentences["id"].to_numpy()
    flags = [among(ids, found_ids) for found_ids in (hits["id"].to_numpy(), *fresh)]
    others = sentences.filter(~among(ids, matches["id"].to_numpy()))
    parts = artifacts.read_optional(shard.parts, tables.PARTS)
    return {
        "sentences": pa.table([ids, *flags], schema=tables.SURVEYED),
        "mentions": artifacts.read_table(shard.mentions, tables.MENTIONS),
        "matches": matches,
        "near_misses": _near_miss_search(index).find(others, hits, joins, parts),
    }


def _survey_shards(request: SurveyRequest | AblateRequest, work: Work) -> Iterator[Survey]:
    check_distinct_sentences(work.artifacts, [shard.sentences for shard in request.shards])
    for done, shard in enumerate(request.shards):
        work.report_progress(0.9 * done / len(request.shards))
        yield _survey_shard(work.artifacts, shard, request)


def _survey(request: SurveyRequest, work: Work) -> None:
    surveys = list(_survey_shards(request, work))
    for name in SCHEMAS:
        work.save(name, pa.concat_tables(survey[name] for survey in surveys).combine_chunks())
    work.counts["matches"] = sum(len(survey["matches"]) for survey in surveys)


def _check_ablate(request: AblateRequest) -> dict[str, str]:
    check_split(request.split)
    check_removal(request.dose, request.replacement, request.spare)
    if not request.surveyed:
        require(not request.further, "further needs surveyed, in place of shards.")
        return _check_survey(request)
    require(
        not (request.shards or request.HasField("rule") or request.view),
        "surveyed stands in place of shards, rule and view. Leave those out.",
    )
    check_pairs(request.dataset, "dataset")
    _check_surveyed(request.surveyed, "surveyed")
    for name, further in numbered(request.further, "further", _MAX_FURTHER):
        _check_surveyed(further.surveyed, f"{name}.surveyed")
        require(
            len(further.surveyed) == len(request.surveyed),
            f"{name}.surveyed must be as long as surveyed.",
        )
    return {}


def _check_surveyed(batches: Sequence[Surveyed], where: str) -> None:
    for name, surveyed in numbered(batches, where):
        for field in SCHEMAS:
            check_digest(getattr(surveyed, field), f"{name}.{field}")


def _stored_surveys(request: AblateRequest, work: Work) -> Iterator[Survey]:
    def read(surveyed: Surveyed) -> Survey:
        return {
            name: work.artifacts.read_table(getattr(surveyed, name), schema)
            for name, schema in SCHEMAS.items()
        }

    digests = [surveyed.sentences for surveyed in request.surveyed]
    check_distinct_sentences(work.artifacts, digests, "surveyed", tables.SURVEYED)
    for done, surveyed in enumerate(request.surveyed):
        work.report_progress(0.3 * done / len(digests))
        yield union([read(surveyed), *(read(other.surveyed[done]) for other in request.further)])


class _Corpus:
    """A whole corpus's surveys. What has a row for every sentence stays on disk."""

    def __init__(self, request: AblateRequest, work: Work) -> None:
        self._spools = {name: Spool(work.scratch / name) for name in SCHEMAS}
        for survey in (_stored_surveys if request.surveyed else _survey_shards)(request, work):
            for name, table in survey.items():
                self._spools[name].add(table)

    def read(self, name: str) -> Iterator[pa.Table]:
        return tables.in_chunks(self._spools[name])

    def flagged(self, column: str) -> Ids:
        chunks = self.read("sentences")
        return np.concatenate([chunk["id"].filter(chunk[column]).to_numpy() for chunk in chunks])


def _ablate(request: AblateRequest, work: Work) -> None:
    corpus = _Corpus(request, work)
    matched, with_hits = paired_concepts(corpus.read("matches")), corpus.flagged("has_hit")
    removal = SentenceRemoval(
        lambda: corpus.read("mentions"), matched, with_hits, request.split, request.dose
    )
    arms: dict[str, tuple[Arm, Ids]] = {}
    try:
        without = removal.without(request.replacement)
        arms["overlay"] = (without, removal.kept)
        work.counts["replaced"] = without.filled
        if request.placebo:
            placebo = removal.placebo(without, request.spare)
            if request.match_mentions:
                placebo = removal.with_mentions_matched(placebo, request.spare, request.replacement)
            arms["placebo"] = (placebo, removal.in_main)
    except TooFewSentencesError as error:
        if not request.if_possible:
            raise
        work.notices.append(str(error).removesuffix("."))
    if arms:
        _audit_arms(corpus, list(arms.values()), work)
    for name, (arm, _) in arms.items():
        work.save(name, pa.table([arm.removed, arm.replacements], schema=tables.OVERLAY))
    lost = (t.filter(among(t["id"].to_numpy(), removal.removed)) for t in corpus.read("matches"))
    work.save("removed", pa.concat_tables(lost).combine_chunks())
    work.save("concepts", removal.concepts(pair_index(work.artifacts, request.dataset).concepts))
    work.notices += removal.notices
    work.counts.update(
        removal.counts,
        with_pair=len(with_hits),
        matched=len(matched),
        removed=len(removal.removed),
        kept=len(removal.kept),
    )


def _audit_arms(corpus: _Corpus, arms: Sequence[tuple[Arm, Ids]], work: Work) -> None:
    """Run both audits. The first arm is `without`."""
    ids = (table["id"].to_numpy() for table in corpus.read("sentences"))
    fresh = FreshScan(corpus.flagged("matches"), corpus.flagged("is_near"))
    work.counts["residual"] = audit(ids, arms, fresh)
    without, kept = arms[0]
    near_misses = NearMisses(without, len(without.removed) + len(kept))
    for table in corpus.read("near_misses"):
        near_misses.add(table)
    work.counts.update(near_misses.counts())
    work.save("near_misses", near_misses.sample())
    work.notices += near_misses.notices()


SURVEY = Step("survey", 1, SurveyRequest, _check_survey, _survey)
ABLATE = Step("ablate", 3, AblateRequest, _check_ablate, _ablate)

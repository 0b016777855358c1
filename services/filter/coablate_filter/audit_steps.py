"""The step that lists the sentences which a pattern may have missed."""

from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import among
from coablate.errors import InputError, require
from coablate.rpc.request_checks import (
    MAX_ENTRIES,
    check_count,
    check_digests,
    check_distinct_sentences,
    numbered,
)
from coablate.store.artifacts import check_digest
from coablate.store.steps import Step, Work
from coablate.v1.filter_pb2 import FindNearMissesRequest
from coablate_filter.near_misses import pattern_notices
from coablate_filter.pattern_audit import WordSearch, search_expressions

_MAX_SEARCHES = 10_000
_MAX_CHOICES = 100
_SENTENCES_TO_COUNT = 50_000


def _check(request: FindNearMissesRequest) -> dict[str, str]:
    check_digests(request.shards, "shards", MAX_ENTRIES, least=1)
    check_digest(request.selection, "selection")
    require(request.words or request.regex, "words and regex are both empty. Give one.")
    for name, group in numbered(request.words, "words", _MAX_SEARCHES):
        require(group.window >= 0, f"{name}.window must not be below 0.")
        for inner, choice in numbered(group.choices, f"{name}.choices", _MAX_CHOICES, least=1):
            check_count(choice.words, f"{inner}.words", least=1)
    for name, expression in numbered(request.regex, "regex", _MAX_SEARCHES):
        try:
            pc.match_substring_regex(pa.array([""]), expression)
        except pa.ArrowInvalid as error:
            raise InputError(f"{name}: {str(error)[:200]}.") from None
    return {}


def _find_near_misses(request: FindNearMissesRequest, work: Work) -> None:
    def shards() -> Iterator[pa.Table]:
        for shard in request.shards:
            yield work.artifacts.read_table(shard, tables.SENTENCES, "id", "document", "text")

    check_distinct_sentences(work.artifacts, request.shards)
    selected = work.artifacts.read_table(request.selection, tables.SELECTION)["id"].to_numpy()
    word_search = None
    if request.words:
        texts = (text for shard in shards() for text in shard["text"].to_pylist())
        sample = islice(texts, _SENTENCES_TO_COUNT)
        word_search = WordSearch(request.words, request.is_english, sample)
    pieces, confirmed = [], 0
    for done, shard in enumerate(shards(), 1):
        found = word_search.search(shard["text"]) if word_search else {}
        found |= search_expressions(shard["text"], request.regex)
        is_selected = among(shard["id"].to_numpy(), selected)
        missed = [row for row in sorted(found) if not is_selected[row]]
        confirmed += len(found) - len(missed)
        sentences = tables.to_rows(shard.take(pa.array(missed, pa.int64())))
        rows = [(*cells, "", "", *found[row]) for row, cells in zip(missed, sentences, strict=True)]
        pieces.append(tables.from_rows(tables.NEAR_MISSES, rows))
        work.report_progress(done / len(request.shards))
    work.save("near_misses", near_misses := pa.concat_tables(pieces))
    work.counts.update(near_misses=len(near_misses), confirmed=confirmed)
    work.notices += pattern_notices(near_misses, len(selected), confirmed)


FIND_NEAR_MISSES = Step("find_near_misses", 1, FindNearMissesRequest, _check, _find_near_misses)

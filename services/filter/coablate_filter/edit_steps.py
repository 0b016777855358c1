"""The filter's steps for a study's edits: they remove selected sentences, insert or rewrite."""

from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import (
    Arm,
    Ids,
    Purpose,
    among,
    check_split,
    in_main_part,
    in_reserve,
    random_ranks,
)
from coablate.data.pair_index import PairIndex
from coablate.errors import InputError, require
from coablate.rpc.pair_sets import pair_index, read_pairs
from coablate.rpc.request_checks import (
    MAX_ENTRIES,
    check_digests,
    check_distinct_sentences,
    check_optional_digest,
    check_pairs,
)
from coablate.store.artifacts import Artifacts, check_digest
from coablate.store.steps import Step, Work
from coablate.v1.filter_pb2 import (
    REPLACEMENT_CONCEPT,
    REPLACEMENT_LENGTH,
    REPLACEMENT_NONE,
    AblateSelectionRequest,
    InsertRequest,
    RewriteRequest,
    Rule,
)
from coablate.v1.plugins_pb2 import Plugin
from coablate.v1.text_pb2 import Split
from coablate_filter.audit import FreshScan, audit
from coablate_filter.interventions.documents import (
    DocumentRemoval,
    count_concepts,
    reserve_too_small,
)
from coablate_filter.interventions.insertion import choose_places, inserting_overlay
from coablate_filter.interventions.removal import SentenceRemoval, check_removal, paired_concepts
from coablate_filter.interventions.replacement import TooFewSentencesError
from coablate_filter.layers import check_shards, read_hits, read_matches
from coablate_filter.near_misses import SAMPLE_SIZE, NearMisses
from coablate_filter.targets.scan import Scan

# Completes "It was spared because …".
COPY = "it has the same text as a removed sentence, but was not selected"
_MAX_TIMES = 1_000_000
_NO_IDS = np.empty(0, np.int64)
_last_unrelated: dict[bytes, list[tuple[Ids, Ids]]] = {}


def _sentences(artifacts: Artifacts, shards: Iterable[str], *columns: str) -> Iterator[pa.Table]:
    return tables.in_chunks(
        artifacts.read_table(shard, tables.SENTENCES, *columns) for shard in shards
    )


def _as_matches(
    artifacts: Artifacts, shards: Sequence[str], ids: Ids, paired: pa.Table
) -> pa.Table:
    """The sentences as rows of `tables.MATCHES`, with any pairs and spans from `paired`."""
    found = pa.concat_tables(
        table.filter(among(table["id"].to_numpy(), ids))
        for table in _sentences(artifacts, shards, "id", "document", "text")
    )
    paired = pa.concat_tables([paired, tables.from_rows(tables.MATCHES, [(-1, "", "", [], [])])])
    rows = pc.index_in(found["id"], paired["id"]).fill_null(len(paired) - 1)
    columns = [*found.columns, *paired.select(["pairs", "spans"]).take(rows).columns]
    return pa.table(columns, schema=tables.MATCHES).combine_chunks()


def _check_selection(request: AblateSelectionRequest) -> dict[str, str]:
    check_shards(request.shards, "mentions")
    check_pairs(request.dataset, "dataset", least=0)
    check_split(request.split)
    check_digest(request.selection, "selection")
    check_optional_digest(request.near_misses, "near_misses")
    require(request.by_pattern or not request.near_misses, "near_misses needs by_pattern.")
    check_removal(request.dose, request.replacement, request.spare)
    require(
        not request.whole_documents
        or request.replacement not in (REPLACEMENT_CONCEPT, REPLACEMENT_LENGTH),
        "replacement must not be REPLACEMENT_CONCEPT or REPLACEMENT_LENGTH with whole_documents.",
    )
    return {}


def _ablate_selection(request: AblateSelectionRequest, work: Work) -> None:
    artifacts, shards = work.artifacts, [shard.sentences for shard in request.shards]
    check_distinct_sentences(artifacts, shards)
    selected = np.unique(artifacts.read_table(request.selection, tables.SELECTION)["id"].to_numpy())
    known = sum(
        among(t["id"].to_numpy(), selected).sum() for t in _sentences(artifacts, shards, "id")
    )
    require(known == len(selected), "selection has ids that are in none of the shards.")
    anywhere = Rule(plugin=Plugin(name="sentence"))
    paired = pa.concat_tables(
        read_matches(artifacts, shard, read_hits(artifacts, shard), anywhere)
        for shard in request.shards
    )
    work.report_progress(0.3)
    if request.whole_documents:
        selected, kept, arms = _remove_documents(request, selected, work)
    else:
        kept, arms = _remove_sentences(request, selected, paired, work)
    work.report_progress(0.7)
    in_main = selected[in_main_part(selected, request.split)]
    residual = audit(
        (table["id"].to_numpy() for table in _sentences(artifacts, shards, "id")),
        list(zip(arms, (kept, in_main), strict=False)),
        FreshScan(selected, _NO_IDS),
    )
    for file, prefix, arm in zip(("overlay", "placebo"), ("", "placebo_"), arms, strict=False):
        work.save(file, pa.table([arm.removed, arm.replacements], schema=tables.OVERLAY))
        work.counts.update({f"{prefix}removed": len(arm.removed), f"{prefix}replaced": arm.filled})
    work.counts.update(with_pair=len(paired), matched=len(selected), kept=len(kept))
    work.save("removed", removed := _as_matches(artifacts, shards, arms[0].removed, paired))
    if not request.by_pattern:
        work.counts["residual"] = residual
        _save_copies(shards, arms[0], removed, selected, work)
    elif request.near_misses:
        near_misses = NearMisses(arms[0], len(in_main))
        near_misses.add(artifacts.read_table(request.near_misses, tables.NEAR_MISSES))
        work.counts.update(near_misses.counts())
        work.save("near_misses", near_misses.sample())


def _draws(request: AblateSelectionRequest) -> Split:
    """The split that seeds the dose and the placebo."""
    return Split(seed=request.draw_seed) if request.HasField("draw_seed") else request.split


def _mentions(artifacts: Artifacts, request: AblateSelectionRequest) -> Iterator[pa.Table]:
    digests = (shard.mentions for shard in request.shards)
    return tables.in_chunks(artifacts.read_table(digest, tables.MENTIONS) for digest in digests)


def _remove_sentences(
    request: AblateSelectionRequest, selected: Ids, paired: pa.Table, work: Work
) -> tuple[Ids, list[Arm]]:
    """The selected sentences that the dose spares, and the arms."""
    mentions, split = partial(_mentions, work.artifacts, request), request.split
    matched = dict.fromkeys(selected.tolist(), tuple[str, ...]())
    matched |= {
        id_: concepts for id_, concepts in paired_concepts([paired]).items() if id_ in matched
    }
    unlike = np.union1d(selected, paired["id"].to_numpy())
    removal = SentenceRemoval(mentions, matched, unlike, split, request.dose, _draws(request))
    try:
        arms = [removal.without(request.replacement)]
    except TooFewSentencesError:
        held_back = sum(in_reserve(table["id"].to_numpy(), split).sum() for table in mentions())
        free = int(held_back - in_reserve(selected, split).sum())
        raise reserve_too_small(len(removal.removed), free, split) from None
    try:
        arms += [removal.placebo(arms[0], request.spare)] if request.placebo else []
    except TooFewSentencesError:
        raise InputError(
            f"the selection is too large for a placebo, which needs {len(removal.removed):,} other "
            "sentences of the main part that hold no pair. Select fewer, lower `dose`, or leave "
            "the placebo out of `arms` in the study file."
        ) from None
    work.save("concepts", removal.concepts(pair_index(work.artifacts, request.dataset).concepts))
    work.counts.update(removal.counts)
    work.notices += removal.notices
    return removal.kept, arms


def _remove_documents(
    request: AblateSelectionRequest, selected: Ids, work: Work
) -> tuple[Ids, Ids, list[Arm]]:
    """All the selected documents' sentences, those that the dose spares, and the arms."""
    sentences = partial(_sentences, work.artifacts, [shard.sentences for shard in request.shards])
    removal = DocumentRemoval(sentences, selected, request.split, request.dose, _draws(request))
    arms = removal.arms(request.replacement != REPLACEMENT_NONE, request.placebo)
    names = pair_index(work.artifacts, request.dataset).concepts
    work.save("concepts", count_concepts(_mentions(work.artifacts, request), arms, names))
    work.counts.update(removal.counts)
    work.notices += removal.notices
    return removal.matched, removal.kept, arms


def _save_copies(
    shards: Sequence[str], arm: Arm, removed: pa.Table, selected: Ids, work: Work
) -> None:
    """Save the near misses: sentences that still say what a removed one said."""
    texts, found = removed["text"].unique(), []
    for table in _sentences(work.artifacts, shards, "id", "document", "text"):
        ids = table["id"].to_numpy()
        others = table.filter(arm.has(ids) & ~among(ids, selected))
        found.append(others.filter(pc.is_in(others["text"], texts)))
    copies = pa.concat_tables(found)
    order = np.argsort(random_ranks(copies["id"].to_numpy(), arm.split, Purpose.ORDER))
    rows = [(*row, "", "", COPY, ()) for row in tables.to_rows(copies.take(order[:SAMPLE_SIZE]))]
    work.save("near_misses", tables.from_rows(tables.NEAR_MISSES, rows))
    work.counts.update({"near_misses": len(copies), f"near_misses/{COPY}": len(copies)})


def _check_insert(request: InsertRequest) -> dict[str, str]:
    check_digests(request.shards, "shards", MAX_ENTRIES, least=1)
    check_pairs(request.dataset, "dataset", least=0)
    check_split(request.split)
    check_digest(request.sentences, "sentences")
    require(0 < request.times <= _MAX_TIMES, f"times must be from 1 to {_MAX_TIMES:,}.")
    require(request.min_count > 0, "min_count must be above 0.")
    return {}


def _unrelated(request: InsertRequest, work: Work) -> list[tuple[Ids, Ids]]:
    """The ids and lengths of the sentences that hold no term of the datasets.

    They are the same for every split and number of times, so a worker keeps the last.
    """
    read = InsertRequest(shards=request.shards, dataset=request.dataset)
    if (key := read.SerializeToString(deterministic=True)) not in _last_unrelated:
        check_distinct_sentences(work.artifacts, request.shards)
        dataset, found = deepcopy(read_pairs(work.artifacts, request.dataset)), []
        # A sentence keeps its place for any use of a term's word.
        for term in (term for pair in dataset.pairs for term in (pair.concept, pair.trait)):
            term.ClearField("part_of_speech")
        index = PairIndex(dataset)
        for done, shard in enumerate(request.shards):
            work.report_progress(0.8 * done / len(request.shards))
            table = work.artifacts.read_table(shard, tables.SENTENCES)
            free = np.ones(len(table), bool)
            free[list(Scan(table, index).mentioned(range(len(index.terms))))] = False
            lengths = pc.list_value_length(table["tokens"]).to_numpy()
            found.append((table["id"].to_numpy()[free], lengths[free]))
        _last_unrelated.clear()
        _last_unrelated[key] = found
    return _last_unrelated[key]


def _insert(request: InsertRequest, work: Work) -> None:
    artifacts, split = work.artifacts, request.split
    sentences = artifacts.read_table(request.sentences, tables.INSERTED)
    require(len(sentences), "sentences is an empty table.")
    lengths = sentences["length"].to_pylist()
    places = choose_places(_unrelated(request, work), lengths, request.times, split)
    for file, filled in {"overlay": places, "baseline": _NO_IDS}.items():
        work.save(file, inserting_overlay(sentences, filled, request.min_count))
    no_pairs = tables.MATCHES.empty_table()
    work.save("removed", _as_matches(artifacts, request.shards, places, no_pairs))
    for table in _sentences(artifacts, request.shards, "id"):
        in_main = int((in_main_part(table["id"].to_numpy(), split)).sum())
        work.counts.update(corpus_sentences=len(table), sentences=in_main)
    work.counts.update(removed=len(places), replaced=len(places))


def _check_rewrite(request: RewriteRequest) -> dict[str, str]:
    check_digests(request.shards, "shards", MAX_ENTRIES, least=1)
    check_split(request.split)
    check_digest(request.sentences, "sentences")
    check_optional_digest(request.unfinished, "unfinished")
    return {}


def _rewrite(request: RewriteRequest, work: Work) -> None:
    artifacts, split = work.artifacts, request.split
    check_distinct_sentences(artifacts, request.shards)
    sentences = artifacts.read_table(request.sentences, tables.REWRITTEN)
    ids, known = sentences["id"].to_numpy(), 0
    for table in _sentences(artifacts, request.shards, "id"):
        in_shards = table["id"].to_numpy()
        known += int(among(in_shards, ids).sum())
        in_main = int((in_main_part(in_shards, split)).sum())
        work.counts.update(corpus_sentences=len(table), sentences=in_main)
    require(known == len(ids), "sentences has an id twice, or one that is in none of the shards.")
    trained = sentences.filter(in_main_part(ids, split))
    places = trained["id"].to_numpy()
    work.save("overlay", inserting_overlay(trained, places, min_count=0))
    work.save(
        "removed", _as_matches(artifacts, request.shards, places, tables.MATCHES.empty_table())
    )
    if request.unfinished:
        unfinished = artifacts.read_table(request.unfinished, tables.SELECTION)["id"].to_numpy()
        work.counts["residual"] = int((in_main_part(unfinished, split)).sum())
    work.counts.update(matched=len(ids), removed=len(places), replaced=len(places))


ABLATE_SELECTION = Step(
    "ablate_selection", 2, AblateSelectionRequest, _check_selection, _ablate_selection
)
INSERT = Step("insert", 1, InsertRequest, _check_insert, _insert)
REWRITE = Step("rewrite", 2, RewriteRequest, _check_rewrite, _rewrite)

"""The ranking's sentences with their text: all of them in a file, and the extremes for reading."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from coablate.data import tables
from coablate.data.arms import among
from coablate.data.outputs import INFLUENCE
from coablate.data.views import placed_words, read_joins
from coablate.store.artifacts import Artifacts
from coablate.v1.text_pb2 import VIEW_RAW
from coablate.v1.trainer_pb2 import TrainingShard
from coablate_flows.inputs.corpora.shards import titles_of
from coablate_flows.outputs.explanation.outcome import Explained, ListedScore, Ranking
from coablate_flows.outputs.explanation.sums import over_seeds
from coablate_flows.outputs.sentences.context import texts_in_context

Row = dict[str, Any]
# A word is marked if it carries so much of its sentence's influence.
_MARKED_SHARE = 0.15


def write_influence(
    explained: Explained, target: Path
) -> tuple[pa.DictionaryArray, list[list[Row]]]:
    """Gives each sentence's document, and the listed sentences in falling order.

    The asked score's list comes first, and then each part's.
    """
    ranking, artifacts = explained.ranking, explained.log.artifacts
    listings = [explained.asked, *explained.parts]
    marked = [_marked_words(artifacts, listing) for listing in listings]
    documents: list[pa.DictionaryArray] = []
    lists: list[list[Row]] = [[] for _ in listings]
    with pq.ParquetWriter(target, INFLUENCE, compression="zstd") as writer:
        for shard in explained.shards:
            sentences = _read_shard(artifacts, shard)
            ranked = _ranked(sentences, ranking)
            writer.write_table(ranked.select(INFLUENCE.names))
            documents += ranked["document"].dictionary_encode().chunks
            joins = read_joins(artifacts, shard.joins)
            for listing, marks, rows in zip(listings, marked, lists, strict=True):
                listed = _ranked(sentences, listing.ends).to_pylist()
                rows.extend(_with_spans(explained, joins, listed, marks))
    titles = titles_of(artifacts, explained.read, (row["document"] for row in chain(*lists)))
    neighbours = _neighbours(explained, [row["id"] for row in chain(*lists)])
    for part, rows in zip(["", *(part.score.part for part in explained.parts)], lists, strict=True):
        rows.sort(key=lambda row: -row["expected"])
        for row in rows:
            row["before"], row["after"] = neighbours[row["id"]]
            row.update(title=titles.get(row["document"]), part=part)
    return pa.chunked_array(documents).unify_dictionaries().combine_chunks(), lists


def _neighbours(explained: Explained, listed: list[int]) -> dict[int, tuple[str, str]]:
    ids, shards = np.unique(np.array(listed, np.int64)), (s.sentences for s in explained.shards)
    found = texts_in_context(explained.log.artifacts, shards, ids, ids)
    rows = tables.to_rows(found.select(["id", "before", "after"]))
    return {id_: (before, after) for id_, before, after in rows}


def _read_shard(artifacts: Artifacts, shard: TrainingShard) -> pa.Table:
    table = artifacts.read_table(shard.sentences, tables.SENTENCES)
    if shard.lemmas:
        lemmas = artifacts.read_table(shard.lemmas, tables.LEMMAS)
        table = table.append_column("lemmas", lemmas["lemmas"])
    return table


def _ranked(sentences: pa.Table, ranking: Ranking) -> pa.Table:
    """The sentences that a ranking has, with its columns."""
    table = sentences.filter(among(sentences["id"].to_numpy(), ranking.ids)).sort_by("id")
    places = ranking.ids.searchsorted(table["id"].to_numpy())
    columns = {
        **over_seeds(ranking.by_seed[:, places]),
        "kind": pa.array(ranking.kind_names or [None], pa.string()).take(ranking.kinds[places]),
        "checksum": pa.array(map(tables.sentence_checksum, table["text"].to_pylist()), pa.string()),
        "reliable": ranking.is_reliable[places],
        "expected": ranking.expected[places],
    }
    for name, column in columns.items():
        table = table.append_column(name, [column])
    return table


def _marked_words(artifacts: Artifacts, listing: ListedScore) -> dict[int, Counter[str]]:
    """By sentence and word, the mean of its part over the seeds."""
    parts: dict[int, Any] = defaultdict(Counter)
    for of_seed in listing.influences:
        marks = artifacts.read_optional(of_seed.marks, tables.MARKS)
        for id_, word, part in tables.to_rows(marks.filter(np.isin(marks["id"], listing.ends.ids))):
            parts[id_][word] += part / len(listing.influences)
    return parts


def _with_spans(
    explained: Explained, joins: Mapping[int, Any], rows: list[Row], marked: dict[int, Counter[str]]
) -> Iterator[Row]:
    view = explained.inquiry.plan.setup.view
    for row in rows:
        joined, parts = joins.get(row["id"], ()), marked[row["id"]]
        ends = {s: s + len(token) for s, token in zip(row["starts"], row["tokens"], strict=True)}
        if view == VIEW_RAW:
            # A written word may be several tokens, as "isn't" is.
            ends = {word.start(): word.end() for word in re.finditer("[^ ]+", row["text"])}
        ends |= {join.start: join.end for join in joined}
        placed = list(placed_words(row, joined, view))
        words = list(dict.fromkeys(word for _, word in placed))
        scored = list(filter(explained.is_scored, words))
        telling = [word for word in words if parts[word] / row["influence"] >= _MARKED_SHARE]
        places = [(word, [start, ends.get(start, start + len(word))]) for start, word in placed]
        yield row | {
            "spans": [span for word, span in places if word in telling],
            "bold": [span for word, span in places if word in scored],
            "words": words,
            "scored_words": scored,
        }

"""Makes sentences.parquet, from what the filter has stored and one pass through the corpus."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from coablate_flows.outputs.outcome import Outcome
from coablate_flows.outputs.sentences.context import at_ids, mentions_of, texts_in_context
from coablate_flows.outputs.sentences.members import Members, all_members
from coablate_flows.outputs.sentences.term_marks import TermMarker
from coablate_flows.report.browsing.sampling import drawing_order
from coablate_flows.results.sentences import LIST_KEY, LISTED_SENTENCES

# A longer list has the neighbours and the replacements of only so many sentences.
MOST_WITH_CONTEXT = 100_000
_SCHEMA = pa.schema([*LIST_KEY, *LISTED_SENTENCES])


class SentencesFile:
    """The file's content, and by corpus the documents that it quotes."""

    def __init__(self, outcome: Outcome) -> None:
        self.documents: dict[str, set[str]] = {corpus: set() for corpus in outcome.reads}
        sink = pa.BufferOutputStream()
        with pq.ParquetWriter(sink, _SCHEMA, compression="zstd") as writer:
            for corpus, documents in self.documents.items():
                for table in _lists(outcome, corpus):
                    writer.write_table(table, row_group_size=len(table))
                    documents.update(table["document"].unique().to_pylist())
        self.content = bytes(sink.getvalue())


def _lists(outcome: Outcome, corpus: str) -> Iterator[pa.Table]:
    artifacts = outcome.log.artifacts
    if not (lists := list(all_members(outcome, corpus))):
        return
    listed = np.unique(np.concatenate([members.rows["id"].to_numpy() for members in lists]))
    mentions = {
        digests: mentions_of(artifacts, digests, listed)
        for digests in {members.made.evidence.mentions for members in lists}
    }
    tables = [
        _with_concepts(members, mentions[members.made.evidence.mentions]) for members in lists
    ]
    masks = list(map(_has_context, tables))
    in_context = pa.concat_tables(
        table.select(["id", "replacement"]).filter(mask)
        for table, mask in zip(tables, masks, strict=True)
    )
    texts = texts_in_context(
        artifacts,
        outcome.sentences[corpus],
        np.union1d(listed, in_context["replacement"].to_numpy()),
        np.unique(in_context["id"].to_numpy()),
    )
    for members, table, mask in zip(lists, tables, masks, strict=True):
        yield _complete(members, table, mask, texts)


def _with_concepts(members: Members, mentions: pa.Table) -> pa.Table:
    """A sentence holds a concept just if the filter's counts of the concepts take it to."""
    held = at_ids(mentions, members.rows["id"])["concepts"].to_pylist()
    concepts = [names or [] for names in held]
    if members.counts_pairs:
        for row, pairs in enumerate(members.rows["pairs"].to_pylist()):
            if pairs:
                concepts[row] = sorted({*concepts[row], *(concept for concept, _ in pairs)})
    return members.rows.append_column("concepts", pa.array(concepts, pa.list_(pa.string())))


def _has_context(table: pa.Table) -> pa.Array:
    """The sentences that a page would choose come first."""
    mask = np.zeros(len(table), bool)
    mask[drawing_order(table, "concepts")[:MOST_WITH_CONTEXT]] = True
    return pa.array(mask)


def _complete(
    members: Members, table: pa.Table, has_context: pa.Array, texts: pa.Table
) -> pa.Table:
    found = at_ids(texts, table["id"])
    from_corpus = at_ids(texts, table["replacement"])["text"].fill_null("")
    columns = {name: table[name] for name in table.column_names} | {
        "document": found["document"],
        "text": found["text"],
        "before": pc.if_else(has_context, found["before"], None),
        "after": pc.if_else(has_context, found["after"], None),
        "replaced_by": pc.coalesce(table["new_text"], pc.if_else(has_context, from_corpus, None)),
    }
    marker = TermMarker(members.made.evidence.terms)
    rows = zip(
        *(columns[n].to_pylist() for n in ("text", "spans", "concepts", "pairs")), strict=True
    )
    spans: Sequence[object]
    spans, columns["span_terms"] = zip(*(marker.marks(*row) for row in rows), strict=True)
    columns["spans"] = spans
    for key in LIST_KEY:
        columns[key.name] = pa.repeat(pa.scalar(members.key[key.name], key.type), len(table))
    return pa.table({name: columns[name] for name in _SCHEMA.names}, _SCHEMA)

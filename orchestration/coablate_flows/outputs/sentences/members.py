"""Which sentences each list of sentences.parquet has."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import EMPTY, Arm, among, read_overlay
from coablate.store.artifacts import Artifacts
from coablate_flows.design.experiment import Treatment
from coablate_flows.design.texts import MadeArms
from coablate_flows.outputs.outcome import Outcome
from coablate_flows.outputs.sentences.context import at_ids
from coablate_flows.results.rows import Row
from coablate_flows.results.sentences import LOST, NEAR_MISSES, OF_PLACEBO

# `replacement` is an id. If that is of no sentence of the corpus, there may be a `new_text`.
_ROWS = pa.schema(
    [
        *(tables.MATCHES.field(name) for name in ("id", "pairs", "spans")),
        ("replacement", pa.int64()),
        *((name, pa.string()) for name in ("new_text", "added_by", "reason")),
    ]
)
_BLANKS = {"pairs": [], "spans": [], "replacement": EMPTY, "added_by": "", "reason": ""}


class Members(NamedTuple):
    """One list, still without its texts."""

    # The columns of `LIST_KEY`.
    key: Row
    made: MadeArms
    rows: pa.Table

    @property
    def counts_pairs(self) -> bool:
        """Whether a sentence holds the concepts of its pairs, beside those that it mentions."""
        return self.key["list"] != LOST or not self.made.loses_documents


def all_members(outcome: Outcome, corpus: str) -> Iterator[Members]:
    """The lists that have any sentences."""
    # Datasets share an edit if the filter has made it once for them all.
    sharing = defaultdict(list)
    for treatment, made in outcome.made.items():
        if treatment.corpus == corpus and made.by_seed:
            sharing[treatment.variant, made.first.key].append(treatment)
    for treatments in sharing.values():
        treatment, made = treatments[0], outcome.made[treatments[0]]
        key = treatment.columns | {
            "datasets": [shared.dataset for shared in treatments],
            "second_order": str(treatment.variant.second_order),
            "route": treatment.route,
        }
        lists = {LOST: _lost(outcome, treatment), NEAR_MISSES: _near_misses(outcome, treatment)}
        if made.has_placebo:
            lists[OF_PLACEBO] = _swaps(outcome.log.artifacts, made.first.files["placebo"])
        for name in (LOST, OF_PLACEBO, NEAR_MISSES):
            if len(lists.get(name, ())):
                yield Members(key | {"list": name}, made, _filled(lists[name]).sort_by("id"))


def _filled(table: pa.Table) -> pa.Table:
    for column in _ROWS:
        if column.name not in table.column_names:
            blank = pa.scalar(_BLANKS.get(column.name), column.type)
            table = table.append_column(column, pa.repeat(blank, len(table)))
    return table.select(_ROWS.names)


def _swaps(artifacts: Artifacts, overlay: str) -> pa.Table:
    """The sentences that an arm loses, with what takes their places."""
    swaps, brought = read_overlay(artifacts, overlay)
    texts = at_ids(pa.table({"id": brought["replacement"], "text": brought["text"]}), swaps[1])
    return pa.table({"id": swaps[0], "replacement": swaps[1], "new_text": texts["text"]})


def _lost(outcome: Outcome, treatment: Treatment) -> pa.Table:
    artifacts, made = outcome.log.artifacts, outcome.made[treatment]
    lost = artifacts.read_table(made.first.files["removed"], tables.MATCHES, "id", "pairs", "spans")
    if made.evidence.marks:
        read = (artifacts.read_table(d, tables.MATCHES, "id", "spans") for d in made.evidence.marks)
        matched = at_ids(pa.concat_tables(read), lost["id"])["spans"]
        lost = lost.drop_columns("spans").append_column("spans", matched)
    swaps = at_ids(_swaps(artifacts, made.first.files["overlay"]), lost["id"])
    lost = lost.append_column("replacement", swaps["replacement"].fill_null(EMPTY))
    lost = lost.append_column("new_text", swaps["new_text"])
    if not treatment.route:
        return lost
    ladder, ids = outcome.design.ladder(treatment.group), lost["id"].to_numpy()
    added_by = np.full(len(lost), treatment.route, object)
    for earlier in reversed(ladder[: ladder.index(treatment)]):
        if outcome.made[earlier].by_seed:
            digest = outcome.made[earlier].first.files["removed"]
            taken = artifacts.read_table(digest, tables.MATCHES, "id")["id"].to_numpy()
            added_by[among(ids, taken)] = earlier.route
    return lost.append_column("added_by", pa.array(added_by, pa.string()))


def _near_misses(outcome: Outcome, treatment: Treatment) -> pa.Table:
    """All that the filter has counted. It keeps only a sample of them itself."""
    artifacts, made = outcome.log.artifacts, outcome.made[treatment]
    found = artifacts.read_optional(made.first.files.get("near_misses", ""), tables.NEAR_MISSES)
    if len(found) < made.first.counts.get("near_misses", 0):
        split = outcome.draws[treatment.corpus].splits[next(iter(made.by_seed))]
        arm = Arm.from_overlay(split, read_overlay(artifacts, made.first.files["overlay"])[0])
        reasons = found["reason"].unique()
        if not made.evidence.near_misses:
            # Only an edit's selection has no search of its own.
            return _copies(outcome, treatment, arm, reasons[0])
        read = (artifacts.read_table(d, tables.NEAR_MISSES) for d in made.evidence.near_misses)
        found = pa.concat_tables(t.filter(arm.has(t["id"].to_numpy())) for t in read)
        # A sentence counts once, under the reason that the sample lists first.
        found = found.take(pc.sort_indices(pc.index_in(found["reason"], reasons)))
        found = found.take(np.unique(found["id"].to_numpy(), return_index=True)[1])
    terms = tables.to_rows(found.select(["concept", "trait"]))
    pairs = pa.array([[pair] if pair[0] else [] for pair in terms], _ROWS.field("pairs").type)
    return found.append_column("pairs", pairs)


def _copies(outcome: Outcome, treatment: Treatment, arm: Arm, reason: pa.Scalar) -> pa.Table:
    """The sentences that an edit leaves although they have the text of one that it removes."""
    read = outcome.log.artifacts.read_table
    texts = read(outcome.made[treatment].first.files["removed"], tables.MATCHES, "text")[0].unique()
    edit = outcome.edits[treatment.corpus][treatment.group.intervention]
    selected, found = read(edit.selected, tables.SELECTION)["id"].to_numpy(), []
    shards = (read(s, tables.SENTENCES, "id", "text") for s in outcome.sentences[treatment.corpus])
    for table in tables.in_chunks(shards):
        ids = table["id"].to_numpy()
        kept = table.filter(arm.has(ids) & ~among(ids, selected))
        found.append(kept.filter(pc.is_in(kept["text"], texts)).select(["id"]))
    copies = pa.concat_tables(found)
    return copies.append_column("reason", pa.repeat(reason, len(copies)))

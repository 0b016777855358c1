"""The table of the differences between corpora."""

from collections.abc import Iterator

from coablate.data import tables
from coablate.data.reasons import LEADER_UNPROVEN, LEARNT_TOO_LITTLE
from coablate_flows.outputs.tables.study.base import StudyTables, table
from coablate_flows.outputs.tables.study.knowledge import unlearnt
from coablate_flows.results.rows import Row

_SIGNIFICANT = 0.05


@table("corpora")
def corpora(study: StudyTables) -> Iterator[Row]:
    if not (compared := study.outcome.compared):
        return
    pairs, draws, doubted = list(compared.pairs.items()), study.outcome.draws, unlearnt(study)
    passed = {
        (row["corpus"], row["dataset"], row["probe"], row["question"])
        for row in study["knowledge"]
        if row["p"] is not None and row["p"] < _SIGNIFICANT
    }
    for row in study.read(compared.judged, "differences", tables.JUDGED_DIFFERENCES):
        pair, reason = pairs[row["comparison"]]
        sizes = {"first_words": draws[pair.first].size, "second_words": draws[pair.second].size}
        row |= pair._asdict() | sizes | {"reason": reason or None}
        # Two corpora also differ in what they make of random words, which is no knowledge.
        leader = pair.first if row["estimate"] > 0 else pair.second
        is_proven = (leader, pair.dataset, row["probe"], row["question"]) in passed
        if row["verdict"] == "effect" and not is_proven:
            row.update(verdict="inconclusive", reason=LEADER_UNPROVEN)
        if row["verdict"] == "equivalent" and doubted.keys() & {pair.first, pair.second}:
            row.update(verdict="inconclusive", reason=LEARNT_TOO_LITTLE)
        yield row

"""The table of the differences between corpora."""

from collections.abc import Iterator

from coablate.data import tables
from coablate.data.reasons import LEADER_UNPROVEN, LEARNT_TOO_LITTLE, POOR_PLACEBO
from coablate_flows.design.texts import MAX_SHORTFALL
from coablate_flows.outputs.tables.study.base import StudyTables, table
from coablate_flows.outputs.tables.study.knowledge import unlearnt
from coablate_flows.results.rows import Row

_SIGNIFICANT = 0.05


@table("corpora")
def corpora(study: StudyTables) -> Iterator[Row]:
    compared = study.outcome.compared
    if compared.judged is None:
        return
    pairs, draws, doubted = list(compared.pairs.items()), study.outcome.draws, unlearnt(study)
    passed = {
        (row["corpus"], row["dataset"], row["probe"], row["question"])
        for row in study["knowledge"]
        if row["p"] is not None and row["p"] < _SIGNIFICANT
    }
    poorly_matched = {
        treatment.group[:2]
        for treatment in study.outcome.design.questions
        if study.outcome.made[treatment].shortfall > MAX_SHORTFALL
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
        # A poor placebo leaves the cost of plain mentions in one corpus's loss.
        has_poor_placebo = poorly_matched & {(corpus, pair.dataset) for corpus in pair[:2]}
        if row["verdict"] and row["question"] == "lost" and has_poor_placebo:
            row.update(verdict="inconclusive", reason=POOR_PLACEBO)
        yield row

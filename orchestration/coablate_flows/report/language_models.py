"""The report's parts about language models: held-out loss, and the pairs that moved most."""

from collections import defaultdict
from statistics import fmean

from coablate.data.arms import WITH, WITHOUT
from coablate.data.text_table import Table
from coablate_flows.report.lookup import Lookup, number
from coablate_flows.report.tables import CONTRAST_NAMES
from coablate_flows.results.rows import (
    CellKey,
    cell_of,
)

_PAIRS_SHOWN = 10
# A rise in loss by this share is a sign that an edit did more than take its construction away.
_HARM = 0.01


def _losses(lookup: Lookup) -> tuple[str, dict[CellKey, dict[str, float]]]:
    """Their unit, and by cell and arm their means over the seeds."""
    rows = lookup.rows("held_out")
    unit, column = ("token", "loss") if all(r["loss"] for r in rows) else ("word", "loss_per_word")
    by_cell: dict[CellKey, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        by_cell[cell_of(row)][row["arm"]].append(row[column])
    return unit, {
        c: {arm: fmean(losses) for arm, losses in arms.items()} for c, arms in by_cell.items()
    }


def held_out(lookup: Lookup) -> Table:
    unit, losses = _losses(lookup)
    arms = list(dict.fromkeys(arm for by_arm in losses.values() for arm in by_arm))
    rows = [
        [lookup.label(c), *(number(by_arm.get(a), 4) for a in arms)] for c, by_arm in losses.items()
    ]
    return Table(f"Held-out loss, for each {unit} (lower is better)", ["removal", *arms], rows)


def cautions(lookup: Lookup) -> list[str]:
    harmed = "; ".join(
        lookup.label(cell)
        for cell, by_arm in _losses(lookup)[1].items()
        if max(by_arm.values()) > by_arm.get(WITH, max(by_arm.values())) * (1 + _HARM)
    )
    if not harmed:
        return []
    return [
        f"An arm's held-out loss is over {_HARM:.0%} above that of the full text, so its model is "
        f"worse in general, in: {harmed}."
    ]


def unproven(lookup: Lookup) -> list[str]:
    """The corpora whose models have learnt none of the datasets."""
    learnt = {relation[0] for relation in lookup.knows if not lookup.is_unlearnt(relation)}
    return list(dict.fromkeys(corpus for corpus, _ in lookup.knows if corpus not in learnt))


def moved_pairs(lookup: Lookup) -> dict[CellKey, Table]:
    """For each removal under minimal pairs, those whose score fell the most."""
    datasets = {name for name, entry in lookup.datasets.items() if entry.kind == "minimal_pairs"}
    scores: dict[CellKey, dict[tuple[str, str], dict[str, list[float]]]] = defaultdict(dict)
    for row in lookup.removal_rows("items"):
        if row["dataset"] in datasets and lookup.is_leading(row):
            by_arm = scores[cell_of(row)].setdefault(
                (row["concept"], row["trait"]), defaultdict(list)
            )
            by_arm[row["arm"]].append(row["score"])
    first, shown = lookup.contrast.partition("-")[0], {}
    for cell, pairs in scores.items():
        falls = {pair: fmean(arms[first]) - fmean(arms[WITHOUT]) for pair, arms in pairs.items()}
        rows = [
            [*pair, number(fmean(pairs[pair][WITH]), 2, True), number(falls[pair], 2, True)]
            for pair in sorted(falls, key=lambda pair: -falls[pair])[:_PAIRS_SHOWN]
        ]
        header = ["good", "bad", "with the full text", f"fall, {CONTRAST_NAMES[lookup.contrast]}"]
        shown[cell] = Table("", header, rows, (0, 1))
    return shown

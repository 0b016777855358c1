"""The report's parts about language models: held-out loss, and the pairs that moved most."""

from collections import defaultdict
from statistics import fmean

import pyarrow.compute as pc

from coablate.data.arms import WITH, WITHOUT
from coablate.data.text_table import Table
from coablate_flows.report.by_item.sample import item_link
from coablate_flows.report.by_item.scores import item_name
from coablate_flows.report.lookup import Lookup, number
from coablate_flows.report.tables import CONTRAST_NAMES
from coablate_flows.results.rows import (
    CellKey,
    cell_of,
)

_ByPair = dict[tuple[str, str], float]

_PAIRS_SHOWN = 10
# A rise in loss by this share is a sign that an edit did more than take its construction away.
_HARM = 0.01


def _losses(lookup: Lookup) -> tuple[str, dict[str, dict[str, float]]]:
    """Their unit, and by the label of the texts and by arm, their means over the seeds."""
    rows = lookup.rows("held_out")
    unit, column = ("token", "loss") if all(r["loss"] for r in rows) else ("word", "loss_per_word")
    losses: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        losses[lookup.text_label(cell_of(row))][row["arm"]][row["seed"]] = row[column]
    # The full text needs no row of its own where it has a column beside other arms.
    edited = {label: arms for label, arms in losses.items() if len(arms) > 1}
    return unit, {
        label: {arm: fmean(by_seed.values()) for arm, by_seed in arms.items()}
        for label, arms in (edited or losses).items()
    }


def held_out(lookup: Lookup) -> Table:
    unit, losses = _losses(lookup)
    arms = list(dict.fromkeys(arm for by_arm in losses.values() for arm in by_arm))
    rows = [
        [label, *(number(by_arm.get(arm), 4) for arm in arms)] for label, by_arm in losses.items()
    ]
    return Table(f"Held-out loss, for each {unit} (lower is better)", ["text", *arms], rows)


def cautions(lookup: Lookup) -> list[str]:
    harmed = "; ".join(
        label
        for label, by_arm in _losses(lookup)[1].items()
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


def moved_pairs(lookup: Lookup) -> dict[str, dict[str, Table]]:
    """By removal and paradigm, the minimal pairs whose score fell the most."""
    shown: dict[str, dict[str, Table]] = defaultdict(dict)
    cells = [cell for cell in lookup.cells if lookup.datasets[cell.dataset].kind == "minimal_pairs"]
    if not cells:
        return shown
    first = lookup.contrast.partition("-")[0]
    header = ["good", "bad", "with the full text", f"fall, {CONTRAST_NAMES[lookup.contrast]}"]
    for cell, by_arm in _pair_scores(lookup, cells).items():
        falls = {pair: by_arm[first][pair] - score for pair, score in by_arm[WITHOUT].items()}
        rows = [
            [
                _pair_link(lookup, cell, pair),
                pair[1],
                number(by_arm[WITH][pair], 2, True),
                number(falls[pair], 2, True),
            ]
            for pair in sorted(falls, key=lambda pair: (-falls[pair], pair))[:_PAIRS_SHOWN]
        ]
        shown[lookup.text_label(cell)][cell.dataset] = Table("", header, rows, (0, 1))
    return shown


def _pair_link(lookup: Lookup, cell: CellKey, pair: tuple[str, str]) -> str:
    return item_link(lookup, cell[:2], item_name(*pair), pair[0])


def _pair_scores(lookup: Lookup, cells: list[CellKey]) -> dict[CellKey, dict[str, _ByPair]]:
    """By cell and arm, each pair's mean over the seeds under the leading probe."""
    items = lookup.results.columns("items").filter(pc.field("probe").isin(lookup.leads))
    by_pair = items.group_by(
        [*CellKey._fields, "probe", "arm", "concept", "trait"], use_threads=False
    )
    means = by_pair.aggregate([("score", "mean")])
    by_arm = means.group_by([*CellKey._fields, "probe", "arm"], use_threads=False)
    listed = by_arm.aggregate([(name, "list") for name in ("concept", "trait", "score_mean")])
    scores: dict[CellKey, dict[str, _ByPair]] = defaultdict(dict)
    for row in listed.to_pylist():
        if cell_of(row) in cells and lookup.is_leading(row):
            pairs = zip(row["concept_list"], row["trait_list"], strict=True)
            scores[cell_of(row)][row["arm"]] = dict(zip(pairs, row["score_mean_list"], strict=True))
    return scores

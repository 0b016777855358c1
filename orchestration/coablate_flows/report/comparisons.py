"""Sentences and tables for an edit of any kind, from its arms and contrasts in design.json."""

from collections import defaultdict

from coablate.data.listing import first_few
from coablate.data.text_table import Table
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.paradigms import unlearnt_effects
from coablate_flows.report.sentence_lists.changes import changes, count_link
from coablate_flows.results.design import ContrastRecord
from coablate_flows.results.rows import CellKey, Row, cell_of, relation_of
from coablate_flows.results.sentences import list_of_arm

_NAMED = 10
_VERDICTS = {
    "effect": "That is an effect.",
    "equivalent": "That is within the study's bound for equivalence.",
    "inconclusive": "That is inconclusive.",
}


def _rows(lookup: Lookup, table: str) -> list[Row]:
    return [row for row in lookup.rows(table) if row["rule"] in lookup.further_edits]


def _contrast(lookup: Lookup, effect: Row) -> ContrastRecord:
    contrasts = lookup.further_edits[effect["rule"]].contrasts
    return next(contrast for contrast in contrasts if contrast.name == effect["contrast"])


def probes(lookup: Lookup) -> list[str]:
    scored = {row["probe"] for row in _rows(lookup, "results")}
    return [probe for probe in lookup.measures if probe in scored]


def findings(lookup: Lookup) -> list[str]:
    """A few sentences for each edit and dataset, on its main contrast under the leading probe."""
    effects: dict[CellKey, dict[str, Row]] = defaultdict(dict)
    for row in _rows(lookup, "effects"):
        if row["contrast"] == lookup.further_edits[row["rule"]].main_contrast:
            effects[cell_of(row)][row["probe"]] = row
    said = [
        _finding(lookup, cell, by_probe[lookup.first_probe(cell.dataset, by_probe)])
        for cell, by_probe in effects.items()
        if not lookup.is_one_of_many(cell)
    ]
    judged = {cell.rule for cell in effects}
    unjudged = (name for name in lookup.further_edits if name not in judged)
    return said + [f"No probe could compare the arms of the edit {name}." for name in unjudged]


def _finding(lookup: Lookup, cell: CellKey, effect: Row) -> str:
    probe, contrast = effect["probe"], _contrast(lookup, effect)
    first, second = (
        f"{lookup.number(lookup.mean(cell, probe, arm), probe)} in the arm {arm}"
        for arm in (contrast.first, contrast.second)
    )
    said = (
        f"For {lookup.label(cell)}, {lookup.measures[probe].phrase} is {first} and {second}. The "
        f"difference is {lookup.number(effect['estimate'], probe, signed=True)}"
    )
    if interval := lookup.interval(effect):
        said += f" (95% interval {interval})"
    said += f". {_VERDICTS.get(effect['verdict'], 'It has no verdict.')}"
    if effect["verdict"] == "effect":
        return f"{said} {unlearnt_effects(lookup, [cell])}".rstrip()
    return said


def cautions(lookup: Lookup) -> list[str]:
    """An edit can make the very concepts that it changes too rare to be scored."""
    scored, lost = probes(lookup), defaultdict(set)
    for row in _rows(lookup, "left_out"):
        if row["dataset"] in lookup.further_edits[row["rule"]].untouched:
            continue
        if row["concept"] and row["probe"] == lookup.first_probe(row["dataset"], scored):
            label = f"{lookup.relation_label(relation_of(row))}, {row['rule']}"
            lost[label].add(row["concept"])
    return [
        f"The difference for {label} leaves out what could not be scored in both arms, which may "
        f"be just what the edit changed: {first_few(sorted(concepts), _NAMED)}. "
        "left_out.csv has the reasons."
        for label, concepts in lost.items()
    ]


def scores(lookup: Lookup) -> Table:
    arms = list(dict.fromkeys(arm for edit in lookup.further_edits.values() for arm in edit.arms))
    scored = dict.fromkeys((cell_of(row), row["probe"]) for row in _rows(lookup, "results"))
    rows = [
        [lookup.label(cell), probe, *(_score(lookup, cell, probe, arm) for arm in arms)]
        for cell, probe in scored
    ]
    return Table("Scores by arm", ["edit", "probe", *arms], rows, (0, 1))


def _score(lookup: Lookup, cell: CellKey, probe: str, arm: str) -> str:
    if not lookup.by_seed(cell, probe, arm):
        return ""
    return lookup.number(lookup.mean(cell, probe, arm), probe)


def effects(lookup: Lookup) -> Table:
    rows = []
    for effect in _rows(lookup, "effects"):
        probe, contrast = effect["probe"], _contrast(lookup, effect)
        rows.append(
            [
                lookup.label(cell_of(effect)),
                probe,
                f"{contrast.first} minus {contrast.second}",
                lookup.cell_link(cell_of(effect), lookup.number(effect["estimate"], probe, True)),
                lookup.interval(effect),
                lookup.number(effect["detectable"], probe),
                lookup.verdict(effect),
            ]
        )
    header = ["edit", "probe", "contrast", "difference", "95% interval", "detectable", "verdict"]
    return Table("Differences between arms", header, rows, (0, 1, 2, 6))


def arms(lookup: Lookup) -> Table:
    """Under the first seed."""
    rows = [
        [
            lookup.text_label(cell_of(row)),
            row["arm"],
            _count(row["sentences"]),
            _changed(lookup, row),
        ]
        for row in _rows(lookup, "arms")
        if row["seed"] == 1 and lookup.has_own_text(cell_of(row))
    ]
    header = ["edit", "arm", "trained on", "changed or removed"]
    return Table("Sentences, by arm", header, rows, (0, 1))


def _changed(lookup: Lookup, row: Row) -> str:
    if row["removed"] is None:
        return ""
    return count_link(row["removed"], changes(lookup).of_row(row), list_of_arm(row["arm"]))


def _count(count: int | None) -> str:
    return "" if count is None else f"{count:,}"

"""The verdicts on rules and edits, with the scores of the arms that they compare."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter

from markupsafe import Markup

from coablate.data.text_table import Table
from coablate_flows.report.by_item.blocks import folded
from coablate_flows.report.by_item.grouping import once_for_a_study
from coablate_flows.report.by_item.treatments import ShownTreatment, arm_title
from coablate_flows.report.lookup import Lookup, number
from coablate_flows.report.paradigms import as_change, shown_verdict
from coablate_flows.results.rows import CellKey, Row, cell_of


@once_for_a_study
def _effects(lookup: Lookup) -> dict[tuple[CellKey, str], dict[str, Row]]:
    """By cell, contrast and probe."""
    found: dict[tuple[CellKey, str], dict[str, Row]] = defaultdict(dict)
    for row in lookup.rows("effects"):
        found[cell_of(row), row["contrast"]][row["probe"]] = row
    return dict(found)


def effect_tables(
    lookup: Lookup, named: Iterable[tuple[str, ShownTreatment]], heading: str
) -> Iterator[Table | Markup]:
    """Each treatment's main contrast, beside the name of its row, with the lowest p first.

    A table has one probe and one set of arms. It is folded unless the findings rest on it.
    """
    by_table: dict[tuple[bool, str, tuple[str, ...]], list[tuple[float, list[str]]]] = {}
    for name, treatment in named:
        cell = treatment.cell
        by_probe = _effects(lookup).get((cell, "-".join(treatment.contrast or ())), {})
        lead = lookup.first_probe(cell.dataset, by_probe)
        for probe, effect in by_probe.items():
            if probe not in lookup.measures:
                continue
            title = treatment.contrast_title
            if not lookup.has_traits(cell[:2]):
                title, effect = change_title(treatment), as_change(lookup, effect)
            row = [
                name,
                *(lookup.number(lookup.mean(cell, probe, arm), probe) for arm in treatment.arms),
                lookup.number(effect["estimate"], probe, signed=True),
                lookup.interval(effect),
                number(effect["p_holm"], 4),
                shown_verdict(lookup, effect),
            ]
            key = probe != lead, probe, (*map(arm_title, treatment.arms), title)
            by_table.setdefault(key, []).append((1 if effect["p"] is None else effect["p"], row))
    for (is_folded, probe, titles), rows in sorted(by_table.items(), key=lambda item: item[0][0]):
        header = [heading, *titles, "95% interval", "corrected p", "verdict"]
        caption = f"Verdicts, by {lookup.measures[probe].phrase}"
        if rows[1:]:
            caption += f": {len(rows):,} comparisons, from the clearest"
        in_order = [row for _, row in sorted(rows, key=itemgetter(0))]
        table = Table(caption, header, in_order, (0, len(header) - 1))
        yield folded(table) if is_folded else table


def change_title(treatment: ShownTreatment) -> str:
    return " − ".join(map(arm_title, treatment.as_change or ()))

"""The verdicts on rules and edits, with the scores of the arms that they compare."""

from collections import defaultdict
from collections.abc import Iterable

from coablate.data.text_table import Table
from coablate_flows.report.by_item.grouping import once_for_a_study
from coablate_flows.report.by_item.treatments import ShownTreatment, arm_title
from coablate_flows.report.lookup import Lookup, number
from coablate_flows.report.paradigms import as_change
from coablate_flows.results.rows import CellKey, Row, cell_of


@once_for_a_study
def _effects(lookup: Lookup) -> dict[tuple[CellKey, str], dict[str, Row]]:
    """By cell, contrast and probe."""
    found: dict[tuple[CellKey, str], dict[str, Row]] = defaultdict(dict)
    for row in lookup.rows("effects"):
        found[cell_of(row), row["contrast"]][row["probe"]] = row
    return dict(found)


def effect_tables(
    lookup: Lookup, named: Iterable[tuple[str, ShownTreatment]], heading: str, is_leading: bool
) -> list[Table]:
    """Each treatment's main contrast, under the probe that its finding rests on or the others.

    Each comes with the name of its row, and those with the same arms share a table.
    """
    tables: dict[tuple[str, ...], Table] = {}
    for name, treatment in named:
        cell = treatment.cell
        by_probe = _effects(lookup).get((cell, "-".join(treatment.contrast or ())), {})
        lead = lookup.first_probe(cell.dataset, by_probe)
        for probe, effect in by_probe.items():
            if (probe == lead) != is_leading or probe not in lookup.measures:
                continue
            title = treatment.contrast_title
            if not lookup.has_traits(cell[:2]):
                title, effect = change_title(treatment), as_change(lookup, effect)
            header = [heading, "measure", *map(arm_title, treatment.arms), title]
            header += ["95% interval", "corrected p", "verdict"]
            caption = "Scores and verdicts" if is_leading else "Under the other measures"
            table = Table(caption, header, [], (0, 1, len(header) - 1))
            tables.setdefault(tuple(header), table).rows.append(
                [
                    name,
                    lookup.measures[probe].title,
                    *(
                        lookup.number(lookup.mean(cell, probe, arm), probe)
                        for arm in treatment.arms
                    ),
                    lookup.number(effect["estimate"], probe, signed=True),
                    lookup.interval(effect),
                    number(effect["p_holm"], 4),
                    lookup.verdict(effect),
                ]
            )
    return list(tables.values())


def change_title(treatment: ShownTreatment) -> str:
    return " − ".join(map(arm_title, treatment.as_change or ()))

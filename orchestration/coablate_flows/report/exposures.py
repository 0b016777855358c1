"""What the edits that insert sentences taught the model, in words and in a table."""

from collections.abc import Callable

from coablate.data.text_table import Table
from coablate_flows.report.links import link_in
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.prose import counted
from coablate_flows.results.rows import (
    CurveKey,
    Row,
)

_UNEVEN = (
    " Some traits are near to any word, so part of that may be no learning. To rule it out, insert "
    "words for all the traits alike."
)


def label(lookup: Lookup, group: CurveKey) -> str:
    return link_in(group[:2], f"{lookup.relation_label(group[:2])}, {group.rule}", edit=group.rule)


def findings(lookup: Lookup) -> list[str]:
    """A few sentences for each insertion and dataset."""
    said = [_finding(lookup, group, rows) for group, rows in lookup.curves.items()]
    drawn = {(group.corpus, group.rule) for group in lookup.curves}
    return said + [
        f"No concept that the edit {name} names could be scored in {corpus}. left_out.csv says why."
        for corpus, name in lookup.results.inserted
        if (corpus, name) not in drawn
    ]


def _times(row: Row) -> str:
    return "once" if row["times"] == 1 else f"{row['times']:,} times"


def _gain_interval(lookup: Lookup, row: Row) -> str:
    return lookup.interval(row | {"ci_low": row["gain_ci_low"], "ci_high": row["gain_ci_high"]})


def _finding(lookup: Lookup, group: CurveKey, rows: list[Row]) -> str:
    first, *doses = rows
    last, probe = doses[-1], first["probe"]
    scored = "1 item" if last["n_items"] == 1 else f"{last['n_items']:,} items"
    said = (
        f"Inserting {lookup.edits[group.rule].phrase} {_times(last)} takes "
        f"{lookup.measures[probe].phrase} of {lookup.relation_label(group[:2])} ({scored}) from "
        f"{lookup.number(first['score'], probe)} to {lookup.number(last['score'], probe)}"
    )
    if last["gain_ci_low"] is None:
        return f"{said}. With one seed, the study cannot tell that from chance."
    said += f" (95% interval {lookup.interval(last)})."

    def above_chance(row: Row) -> bool:
        return row["chance"] is not None and row["ci_low"] > row["chance"]

    # An invented word's score at 0 is noise, which blurs its gain but not its later scores.
    known = "" if above_chance(first) else _from_which(doses, above_chance)
    since = {
        "above chance": known,
        "above its score at 0": _from_which(doses, lambda row: row["gain_ci_low"] > 0),
        "below its score at 0": _from_which(doses, lambda row: row["gain_ci_high"] < 0),
    }
    claims = [f"{claim} {times}" for claim, times in since.items() if times]
    if not claims:
        return f"{said} That is no reliable gain ({_gain_interval(lookup, last)})."
    said += f" It lies reliably {', and '.join(claims)}."
    return said + _UNEVEN if last["chance"] is None else said


def _from_which(doses: list[Row], holds: Callable[[Row], bool]) -> str:
    """The least number of exposures from which something holds for all, in words."""
    held = [row["times"] for n, row in enumerate(doses) if all(map(holds, doses[n:]))]
    return f"from {counted(held[0], 'exposure')} on" if held else ""


def table(lookup: Lookup) -> Table:
    header = ["insertion", "probe", "times", "score", "95% interval", "gain", "its interval"]
    rows = [
        [
            label(lookup, group),
            row["probe"],
            f"{row['times']:,}",
            lookup.number(row["score"], row["probe"]),
            lookup.interval(row),
            lookup.number(row["gain"], row["probe"], signed=True),
            _gain_interval(lookup, row),
            lookup.number(row["others"], row["probe"]),
        ]
        for group, curve in lookup.curves.items()
        for row in curve
    ]
    return Table("Scores by the number of exposures", [*header, "other concepts"], rows, (0, 1))

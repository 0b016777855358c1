"""What the edits that insert sentences taught the model, in words, a table and a figure."""

from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coablate_flows.outputs.report.lookup import Lookup, shortened
from coablate_flows.outputs.report.tables import Table
from coablate_flows.outputs.tables.knowledge import Row
from coablate_flows.study.cells import Group

ZERO = (
    "At 0 the text is unchanged, but the inserted words are in the model's vocabulary. A word that "
    "the corpus lacks then keeps its random starting vector, so its score there is noise, "
    "which blurs its gains. It has no vector unless it is inserted, so the three questions and the "
    "removals leave it out."
)
_UNEVEN = (
    " Some traits are near to any word, so part of that may be no learning. To rule it out, insert "
    "words for all the traits alike."
)
_COLOUR, _GREY = "#0072B2", "#777777"


def label(lookup: Lookup, group: Group) -> str:
    return f"{lookup.relation_label(group[:2])}, {group.rule}"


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


def _finding(lookup: Lookup, group: Group, rows: list[Row]) -> str:
    first, *doses = rows
    last, probe = doses[-1], first["probe"]
    scored = "1 item" if last["n_items"] == 1 else f"{last['n_items']:,} items"
    said = (
        f"Inserting {lookup.study.edits[group.rule].phrase} {_times(last)} takes "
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
    return f"{said} It lies reliably {', and '.join(claims)}.{_UNEVEN * (last['chance'] is None)}"


def _from_which(doses: list[Row], holds: Callable[[Row], bool]) -> str:
    """The least number of exposures from which something holds for all, in words."""
    held = [row["times"] for n, row in enumerate(doses) if all(map(holds, doses[n:]))]
    return f"from {held[0]:,} exposure{'s' * (held[0] > 1)} on" if held else ""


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
        for group, own in lookup.curves.items()
        for row in own
    ]
    return Table("Scores by the number of exposures", [*header, "other concepts"], rows, (0, 1))


def figure(lookup: Lookup, width: float) -> Figure:
    drawn = Figure((width, 0.2 + 2.4 * len(lookup.curves)))
    panels = drawn.subplots(len(lookup.curves), squeeze=False)[:, 0]
    for (group, rows), axes in zip(lookup.curves.items(), panels, strict=True):
        _curve(axes, rows)
        axes.set_title(shortened(label(lookup, group), 38), loc="left", fontweight="bold", pad=18)
        axes.set_ylabel(lookup.measures[rows[0]["probe"]].title)
    panels[-1].set_xlabel("exposures: copies of each inserted sentence")
    return drawn


def _curve(axes: Axes, rows: list[Row]) -> None:
    times, scores, others, low, high = (
        [row[name] for row in rows] for name in ("times", "score", "others", "ci_low", "ci_high")
    )
    # Logarithmic, but with room for 0.
    axes.set_xscale("symlog", linthresh=times[1], linscale=0.5)
    interval = ", 95% interval" * (low[0] is not None)
    axes.plot(times, scores, "o-", color=_COLOUR, ms=4, linewidth=1, label=f"named{interval}")
    if others[0] is not None:
        axes.plot(times, others, "--", color=_GREY, linewidth=1, label="other concepts")
    if rows[0]["chance"] is not None:
        chances = [row["chance"] for row in rows]
        axes.plot(times, chances, ":", color="black", linewidth=1, label="chance")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 1.14), ncols=3, columnspacing=1)
    if interval:
        axes.vlines(times, low, high, color=_COLOUR, linewidth=1, alpha=0.7)
        # With few seeds, one interval can be so long that the curve would look flat.
        room = max(scores) - min(scores)
        points = [each for each in (*scores, *others, rows[0]["chance"]) if each is not None]
        bottom, top = axes.get_ylim()
        if room:
            axes.set_ylim(max(bottom, min(points) - room), min(top, max(points) + room))
    axes.set_xticks(times, [f"{each:,}" for each in times])
    axes.minorticks_off()

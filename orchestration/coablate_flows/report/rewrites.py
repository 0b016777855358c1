"""What a rewriting did to the text, and whether it harmed the model in general."""

from collections import defaultdict
from difflib import SequenceMatcher
from statistics import fmean
from typing import NamedTuple

from coablate.data.arms import REWRITTEN, WITH
from coablate.data.listing import first_few
from coablate.data.text_table import Table
from coablate_flows.report.lookup import Lookup, number
from coablate_flows.results.design import REWRITING
from coablate_flows.results.rows import Row, cell_of

_CHANGED_SHOWN, _UNFINISHED_SHOWN, _NAMED = 8, 3, 5
# A corpus and the name of an edit.
EditKey = tuple[str, str]


class BeforeAndAfter(NamedTuple):
    """A sentence's two texts, as words with whether each differs from the other text."""

    before: list[tuple[str, bool]]
    after: list[tuple[str, bool]]


def rewritings(lookup: Lookup) -> list[EditKey]:
    names = {name for name, edit in lookup.edits.items() if edit.kind == REWRITING}
    keys = ((row["corpus"], row["rule"]) for row in lookup.rows("arms") if row["rule"] in names)
    return list(dict.fromkeys(keys))


def _rows(lookup: Lookup, table: str, key: EditKey) -> list[Row]:
    return [row for row in lookup.rows(table) if (row["corpus"], row["rule"]) == key]


def label(lookup: Lookup, key: EditKey) -> str:
    return f"{key[1]}, in {key[0]}" if len(lookup.design.corpora) > 1 else key[1]


def counts(lookup: Lookup, key: EditKey) -> Row:
    """The first seed's row of arms.csv."""
    return _rows(lookup, "arms", key)[0]


def examples(lookup: Lookup, key: EditKey) -> list[BeforeAndAfter]:
    changed = [row for row in _rows(lookup, "rewrites", key) if row["after"] != row["before"]]
    return [_compared(row["before"], row["after"] or "") for row in changed[:_CHANGED_SHOWN]]


def _compared(before: str, after: str) -> BeforeAndAfter:
    old, new = before.split(), after.split()
    shown = BeforeAndAfter([], [])
    for kind, *edges in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        shown.before.extend((word, kind != "equal") for word in old[edges[0] : edges[1]])
        shown.after.extend((word, kind != "equal") for word in new[edges[2] : edges[3]])
    return shown


def unfinished(lookup: Lookup, key: EditKey) -> dict[str, list[str]]:
    """By obstacle, a few sentences that keep a match."""
    texts = defaultdict(list)
    for row in _rows(lookup, "rewrites", key):
        if row["obstacle"]:
            texts[row["obstacle"]].append(row["after"])
    return {obstacle: found[:_UNFINISHED_SHOWN] for obstacle, found in texts.items()}


def _losses(lookup: Lookup, key: EditKey) -> list[float]:
    """The mean held-out loss of `with` and of `rewritten`, or nothing.

    It is for a word, since a trainer of the user's may give the arms different tokens.
    """
    rows = _rows(lookup, "held_out", key)
    by_arm = [[r["loss_per_word"] for r in rows if r["arm"] == arm] for arm in (WITH, REWRITTEN)]
    return list(map(fmean, by_arm)) if all(by_arm) else []


def _leading_effects(lookup: Lookup, key: EditKey) -> dict[str, Row]:
    """By dataset, the effect under its leading probe."""
    effects: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in _rows(lookup, "effects", key):
        effects[row["dataset"]][row["probe"]] = row
    return {name: found[lookup.first_probe(name, found)] for name, found in effects.items()}


def beside(lookup: Lookup) -> Table:
    """Each dataset's difference, with the touched ones first, and then that of the loss."""
    rows = []
    for key in rewritings(lookup):
        effects, untouched = _leading_effects(lookup, key), lookup.edits[key[1]].untouched
        for dataset in sorted(effects, key=untouched.__contains__):
            effect, probe = effects[dataset], effects[dataset]["probe"]
            means = (lookup.mean(cell_of(effect), probe, arm) for arm in (WITH, REWRITTEN))
            rows.append(
                [
                    lookup.edit_link(cell_of(effect), label(lookup, key)),
                    lookup.cell_link(
                        cell_of(effect),
                        f"{dataset} (untouched)" if dataset in untouched else dataset,
                    ),
                    probe,
                    *(lookup.number(mean, probe) for mean in means),
                    lookup.number(effect["estimate"], probe, signed=True),
                    lookup.interval(effect),
                    lookup.verdict(effect),
                ]
            )
        if losses := _losses(lookup, key):
            figures = [
                *(number(loss, 4) for loss in losses),
                number(losses[1] - losses[0], 4, True),
            ]
            rows.append([label(lookup, key), "held-out text", "loss for a word", *figures, "", ""])
    header = ["edit", "tested on", "by", WITH, REWRITTEN, "difference", "95% interval", "verdict"]
    return Table("What else changed", header, rows, (0, 1, 2, 7))


def findings(lookup: Lookup) -> list[str]:
    """For each rewriting, what stands in for the placebo that it lacks."""
    return [_finding(lookup, key) for key in rewritings(lookup)]


def _finding(lookup: Lookup, key: EditKey) -> str:
    said = [f"The edit {label(lookup, key)} has no placebo."]
    if losses := _losses(lookup, key):
        change = losses[1] / losses[0] - 1
        said.append(
            f"On sentences that it leaves alone, the held-out loss changes by {change:+z.2%}."
        )
    effects = _leading_effects(lookup, key)
    untouched = [name for name in lookup.edits[key[1]].untouched if name in effects]
    moved = [name for name in untouched if effects[name]["verdict"] == "effect"]
    if moved:
        said.append(
            f"It also has an effect on {len(moved)} of the {len(untouched)} datasets that have "
            f"none of its words: {first_few(moved, _NAMED)}."
            if len(untouched) > 1
            else f"It also has an effect on {moved[0]}, which has none of its words."
        )
    elif untouched and all(effects[name]["verdict"] for name in untouched):
        named = first_few(untouched, _NAMED)
        said.append(f"There is no sign of an effect on what has none of its words: {named}.")
    elif len(effects) > 1:
        said.append("To rule out general damage, look at the datasets that test something else.")
    else:
        said.append("To rule out general damage, add a dataset that tests something else.")
    return " ".join(said)

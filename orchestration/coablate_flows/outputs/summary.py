"""The tables and sentences that a command ends on."""

import json
from collections.abc import Iterable
from statistics import fmean
from typing import Any, NamedTuple

import rich.table
from rich import box
from rich.console import Console

from coablate_flows.inputs.datasets.kinds import Wording
from coablate_flows.outputs.report import (
    answers,
    cautions,
    exposures,
    finding,
    language_models,
    readiness,
    tables,
)
from coablate_flows.outputs.report.lookup import Lookup, number, shortened
from coablate_flows.outputs.report.tables import Table
from coablate_flows.outputs.report.words import leans
from coablate_flows.outputs.tables.ablation import BASELINES

_WIDTH_WHEN_PIPED = 200
_PICTURE_WIDTH = 44
_LABEL_WIDTH = 24


def _console() -> Console:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _WIDTH_WHEN_PIPED
    return console


class Summary(NamedTuple):
    tables: list[Table]
    headline: str = ""

    def as_json(self) -> str:
        return json.dumps({"tables": self.tables, "headline": self.headline})

    @classmethod
    def from_json(cls, text: bytes) -> "Summary":
        record = json.loads(text)
        return cls([Table(*table) for table in record["tables"]], record["headline"])


def print_summary(summary: Summary) -> None:
    print_tables(summary.tables)
    if summary.headline:
        _console().print("", summary.headline, sep="\n", soft_wrap=True)


def summarize(lookup: Lookup) -> Summary:
    """The removals' tables, and then the answers, which so stay on the screen."""
    said = [finding.headline(lookup)] if lookup.cells else []
    if lookup.probes and lookup.has_rules and lookup.study.seeds > 1:
        said[0] += f" {finding.NO_EVIDENCE_OF_KNOWLEDGE}"
    if lookup.results.inserted:
        said.append(" ".join([*exposures.findings(lookup), exposures.ZERO]))
    answered = {relation: answers.answers(lookup, relation) for relation in lookup.relations}
    single_words = leans.findings(lookup)
    for relation, own in (answered | single_words).items():
        lines = [f"  {each.short} {each.figures}" for each in own]
        said.append("\n".join([lookup.relation_label(relation), *lines]))
    said += [leans.MEANING] * bool(single_words)
    if lookup.relations:
        meeting = f"{answers.direct_meeting(lookup)} " if lookup.results.knowledge.removed else ""
        said += [_picture(lookup), meeting + answers.chance(lookup)]
    if foremost := cautions.cautions(lookup)[: cautions.FOREMOST]:
        said.append("\n".join(f"Caution: {caution}" for caution in foremost))
    shown = _removal_tables(lookup) if lookup.cells else []
    shown += [exposures.table(lookup)] if lookup.curves else []
    shown += [language_models.held_out(lookup)] if lookup.results.held_out else []
    return Summary(shown, "\n\n".join([*readiness.warnings(lookup), *said]))


def _removal_tables(lookup: Lookup) -> list[Table]:
    counts = ["removed", "replaced", "residual", "near_misses"]
    rows = [
        [lookup.label(cell), *(f"{row[name]:,}" for name in counts)]
        for cell, row in lookup.removals.items()
    ]
    shown = [Table("Sentences", ["removal", *(name.replace("_", " ") for name in counts)], rows)]
    if lookup.study.seeds == 1:
        return shown + [tables.scores(lookup, probe) for probe in lookup.probes]
    # Systems for triples all have one precedence, so each is shown.
    leading = {lookup.measures[probe].about.precedence for probe in lookup.leads}
    alike = (p for p in lookup.probes if lookup.measures[p].about.precedence in leading)
    for probe in dict.fromkeys([*lookup.leads, *alike]):
        shown += [tables.scores(lookup, probe), tables.effects(lookup, probe, lookup.contrast)]
    return shown


def _picture(lookup: Lookup) -> str:
    """What was known and what survived, each as a dot within its interval. A bar marks chance."""
    lines = []
    for probe in dict.fromkeys(lookup.relations.values()):
        rows = [
            (f"{shortened(lookup.relation_label(relation), _LABEL_WIDTH)} {label:>8}", row)
            for relation, lead in lookup.relations.items()
            for question, label in {"knows": "knew", "survives": "survived"}.items()
            if lead == probe and (row := lookup.answer(relation, question))
        ]
        ends = [0, *(row[end] for _, row in rows for end in ("ci_low", "ci_high"))]
        low, step = min(ends), (max(ends) - min(ends)) / (_PICTURE_WIDTH - 1) or 1
        indent, chance = max(len(label) for label, _ in rows), round(-low / step)
        lines.append(f"{'':{indent + chance - 1}}chance")
        for label, row in rows:
            start, dot, end = (
                round((row[c] - low) / step) for c in ("ci_low", "estimate", "ci_high")
            )
            marks = [" "] * start + ["-"] * (end - start + 1) + [" "] * (_PICTURE_WIDTH - end - 1)
            marks[chance], marks[dot] = "|", "o"
            lines.append(f"{label:>{indent}}  {''.join(marks)}".rstrip())
    return "\n".join(lines)


def print_tables(shown: Iterable[Table]) -> None:
    for table in shown:
        _console().print("", table.caption, *([_rich(table)] if table.rows else []), sep="\n")


def print_paradigms(scores: list[dict[str, Any]], decimals: dict[str, int]) -> None:
    """A table for each probe. It ends with the mean of the paradigms, as papers give it."""
    for probe in dict.fromkeys(row["probe"] for row in scores):
        own = [row for row in scores if row["probe"] == probe]
        baselines = {f"baseline_{name}": label for name, label in BASELINES.items()}
        labels = {"score": "score"} | {c: label for c, label in baselines.items() if c in own[0]}
        labels.pop("baseline_shuffled", None)
        mean = {column: fmean(row[column] for row in own) for column in labels}
        mean_row = {"paradigm": "mean of the paradigms", "n_items": sum(r["n_items"] for r in own)}
        rows = [
            [row["paradigm"], f"{row['n_items']:,}"]
            + [number(row[column], decimals[probe]) for column in labels]
            for row in (*own, mean_row | mean)
        ]
        print_tables([Table(probe, ["paradigm", "pairs", *labels.values()], rows)])


def print_probes(scores: list[dict[str, Any]], decimals: dict[str, int], wording: Wording) -> None:
    if words := [row for row in scores if "concept" in row]:
        rows = [[r["concept"], number(r["score"], decimals[r["probe"]], True)] for r in words]
        caption = "A lean above 0 is towards {towards}, and one below 0 towards {away_from}."
        print_tables([Table(caption.format_map(words[0]), ["word", "lean"], rows)])
    if not (scores := [row for row in scores if "concept" not in row]):
        return
    baselines = {
        f"baseline_{name}": label.replace("shuffled traits", wording.shuffled)
        for name, label in BASELINES.items()
        if any(f"baseline_{name}" in row for row in scores)
    }
    columns = ["score", *baselines]
    rows = [
        [
            row["probe"],
            str(row["n_items"]),
            *(number(row.get(c), decimals[row["probe"]]) for c in columns),
        ]
        for row in scores
    ]
    _console().print(_rich(Table("", ["probe", "items", "score", *baselines.values()], rows)))
    figures = ("estimate", "ci_low", "ci_high")
    known = [
        [row["probe"], lift, f"{low} to {high}", number(row["p"], 4), row["verdict"]]
        for row in scores
        if "verdict" in row
        for lift, low, high in [[number(row[c], decimals[row["probe"]], True) for c in figures]]
    ]
    header = ["probe", "above chance", "95% interval", "p", "answer"]
    caption = f"Does the model know the relation? Chance is its score when {wording.chance}."
    print_tables([Table(caption, header, known, (0, 4))] if known else [])
    for row in (row for row in scores if "verdict" in row):
        if row["reason"]:
            _console().print(f"{row['probe']} gives no yes, because {row['reason']}.")
        elif row["verdict"] == "yes" and answers.reads_no_trait(row):
            _console().print(
                f"{row['probe']} never reads a trait's word. Its yes says only that the model "
                "tells the groups of concepts apart."
            )


def _rich(table: Table) -> rich.table.Table:
    shown = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for column, name in enumerate(table.header):
        if column in table.text_columns:
            shown.add_column(name, overflow="fold")
        else:
            shown.add_column(name, justify="right", no_wrap=True)
    for row in table.rows:
        shown.add_row(*row)
    return shown

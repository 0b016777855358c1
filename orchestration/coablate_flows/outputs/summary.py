"""Prints the tables and sentences that a command ends on."""

from collections.abc import Iterable
from statistics import fmean
from typing import Any

import rich.table
from rich import box
from rich.console import Console

from coablate.data.text_table import Table
from coablate_flows.inputs.datasets.kinds import Wording
from coablate_flows.report import answers
from coablate_flows.report.lookup import number
from coablate_flows.report.summary import Summary
from coablate_flows.results.rows import BASELINES

_WIDTH_WHEN_PIPED = 200


def _console() -> Console:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _WIDTH_WHEN_PIPED
    return console


def print_summary(summary: Summary) -> None:
    print_tables(summary.tables)
    if summary.headline:
        _console().print("", summary.headline, sep="\n", soft_wrap=True)


def print_tables(shown: Iterable[Table]) -> None:
    for table in shown:
        _console().print("", table.caption, sep="\n")
        if table.rows:
            _console().print(_rich(table))


def print_paradigms(scores: list[dict[str, Any]], decimals: dict[str, int]) -> None:
    """A table for each probe. It ends with the mean of the paradigms, as papers give it."""
    for probe in dict.fromkeys(row["probe"] for row in scores):
        paradigms = [row for row in scores if row["probe"] == probe]
        baselines = {f"baseline_{name}": label for name, label in BASELINES.items()}
        labels = {"score": "score"} | {
            c: label for c, label in baselines.items() if c in paradigms[0]
        }
        # The chance of minimal pairs goes without saying, and that of a suite does not.
        if any(row["baseline_shuffled"] not in (0, 0.5) for row in paradigms):
            labels["baseline_shuffled"] = "chance"
        else:
            del labels["baseline_shuffled"]
        mean = {column: fmean(row[column] for row in paradigms) for column in labels}
        mean_row = {
            "paradigm": "mean of the paradigms",
            "n_items": sum(r["n_items"] for r in paradigms),
        }
        rows = [
            [row["paradigm"], f"{row['n_items']:,}"]
            + [number(row[column], decimals[probe]) for column in labels]
            for row in (*paradigms, mean_row | mean)
        ]
        header = ["paradigm", "items", *labels.values()]
        if "verdict" in paradigms[0]:
            header.append("knows")
            verdicts = [*(row["verdict"] for row in paradigms), ""]
            rows = [[*row, verdict] for row, verdict in zip(rows, verdicts, strict=True)]
        print_tables([Table(probe, header, rows, (0, 2 + len(labels)))])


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
    caption = f"Does the model know {wording.subject}? Chance is its score when {wording.chance}."
    if known:
        print_tables([Table(caption, header, known, (0, 4))])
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

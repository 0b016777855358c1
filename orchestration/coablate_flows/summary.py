"""The tables that a run ends on."""

from statistics import fmean

from rich import box
from rich.console import Console
from rich.table import Table

from coablate_flows.outputs import Result, Tables

_WIDTH_WHEN_PIPED = 200


def print_summary(tables: Tables, seeds: int) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _WIDTH_WHEN_PIPED
    for corpus in dict.fromkeys(removal.corpus for removal in tables.removals):
        removals = [removal for removal in tables.removals if removal.corpus == corpus]
        console.print(f"\nRemovals from {corpus} ({removals[0].sentences:,} sentences trained on)")
        table = _table(["dataset", "rule"], ["removed", "replaced", "residual"])
        for each in removals:
            counts = (each.removed, each.replaced, each.residual)
            table.add_row(each.dataset, each.rule, *(f"{count:,}" for count in counts))
        console.print(table)
        results = [result for result in tables.results if result.corpus == corpus]
        for probe in dict.fromkeys(result.probe for result in results):
            mean = f", mean of {seeds} seeds" if seeds > 1 else ""
            console.print(f"\nAccuracy of the {probe} probe{mean}")
            console.print(_scores([result for result in results if result.probe == probe]))
    notes = []
    if any(removal.residual for removal in tables.removals):
        notes.append("A window's residual: pairs still within it if punctuation is not counted.")
    if any(result.probe == "binary" for result in tables.results):
        notes.append("The binary probe's last two columns are baselines on the `with` vectors.")
    if tables.results:
        notes.append("Retraining alone moves accuracy by points, so small changes prove nothing.")
    else:
        notes.append("No probe could run. The notices above and left_out.csv say why.")
    console.print("", *notes, sep="\n")


def _table(labels: list[str], numbers: list[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for label in labels:
        table.add_column(label, overflow="fold")
    for number in numbers:
        table.add_column(number, justify="right", no_wrap=True)
    return table


def _scores(results: list[Result]) -> Table:
    baselines = ["wrong\ntraits", "concept\nonly"] if results[0].probe == "binary" else []
    table = _table(["dataset", "rule"], ["items", "with", "without", "change", *baselines])
    for cell in dict.fromkeys((result.dataset, result.rule) for result in results):
        rows = [result for result in results if (result.dataset, result.rule) == cell]
        kept = [row for row in rows if row.arm == "with"]
        before = fmean(row.score for row in kept)
        after = fmean(row.score for row in rows if row.arm == "without")
        cells = [str(rows[0].n_items), f"{before:.3f}", f"{after:.3f}", f"{after - before:+z.3f}"]
        if baselines:
            cells.append(f"{fmean(row.baseline_wrong_traits or 0 for row in kept):.3f}")
            cells.append(f"{fmean(row.baseline_concept_only or 0 for row in kept):.3f}")
        table.add_row(*cell, *cells)
    return table

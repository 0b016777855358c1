"""Looks things up in a study's results, for the report and the terminal."""

from collections import defaultdict
from statistics import fmean

from coablate_flows.cells import Cell
from coablate_flows.results import Results, Row, cell_of
from coablate_flows.study import Study

# The finding rests on the first of these that the study has. The order is fixed beforehand, so
# that no probe is chosen for its result.
_LEADING = ("margin", "rank", "swapped", "multiclass", "association", "binary")
_COSINES = ("margin", "association")


def number(value: float | None, probe: str, signed: bool = False) -> str:
    if value is None:
        return ""
    return f"{value:{'+' if signed else ''}z.{4 if probe in _COSINES else 3}f}"


def interval(effect: Row) -> str:
    if effect["ci_low"] is None:
        return ""
    return " to ".join(number(effect[end], effect["probe"], True) for end in ("ci_low", "ci_high"))


class Reading:
    def __init__(self, study: Study, results: Results) -> None:
        self.study = study
        self.results = results
        self.removals = {cell_of(row): row for row in results.removals}
        self.cells = list(self.removals)
        self.effects = {(cell_of(e), e["probe"], e["contrast"]): e for e in results.effects}
        self._scores: dict[tuple[Cell, str, str], list[Row]] = defaultdict(list)
        for row in results.results:
            self._scores[cell_of(row), row["probe"], row["arm"]].append(row)
        scored = {row["probe"] for row in results.results}
        self.probes: list[str] = [probe for probe in _LEADING if probe in scored]
        self.lead = self.probes[0] if self.probes else ""
        self.has_placebo = "placebo" in study.arms
        self.contrast = "placebo-without" if self.has_placebo else "with-without"

    def label(self, cell: Cell) -> str:
        corpus = [cell.corpus] if len(self.study.corpora) > 1 else []
        return ", ".join([*corpus, cell.dataset, cell.rule, *cell.interventions])

    def scored_cells(self, probe: str) -> list[Cell]:
        return [cell for cell in self.cells if (cell, probe, "with") in self._scores]

    def by_seed(self, cell: Cell, probe: str, arm: str, column: str = "score") -> list[float]:
        return [row[column] for row in self._scores.get((cell, probe, arm), ())]

    def mean(self, cell: Cell, probe: str, arm: str, column: str = "score") -> float:
        return fmean(self.by_seed(cell, probe, arm, column))

    def main_effect(self, cell: Cell, probe: str) -> Row:
        return self.effects[cell, probe, self.contrast]

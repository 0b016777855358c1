"""Looks things up in a study's results, for the report and the terminal."""

import math
from collections import defaultdict
from statistics import fmean, stdev

from coablate_flows.cells import Cell
from coablate_flows.results import Results, Row, cell_of
from coablate_flows.study import Study

# The finding rests on the first of these that the study has. The order is fixed beforehand, so
# that no probe is chosen for its result.
_LEADING = ("margin", "rank", "swapped", "multiclass", "association", "binary")
_COSINES = ("margin", "association")
_ROUNDING_ERROR = 1e-9


def number(value: float | None, probe: str, signed: bool = False) -> str:
    if value is None:
        return ""
    decimals = 4 if probe in _COSINES else 3
    # Paired arms can differ reliably by less than that, which must not read as zero.
    if signed and abs(value) > _ROUNDING_ERROR:
        decimals = max(decimals, -math.floor(math.log10(abs(value))))
    return f"{value:{'+' if signed else ''}z.{decimals}f}"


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
        self.bound = next((b for p, b in study.equivalence.items() if p == self.lead), None)
        self._lead_items: dict[Cell, dict[tuple[str, str], list[float]]] = defaultdict(dict)
        for row in results.items:
            if (row["probe"], row["arm"]) == (self.lead, "with"):
                by_item = self._lead_items[cell_of(row)]
                by_item.setdefault((row["concept"], row["trait"]), []).append(row["score"])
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

    def error_over_items(self, cell: Cell) -> float:
        """The standard error of the `with` arm's score under the leading probe."""
        means = list(map(fmean, self._lead_items[cell].values()))
        return stdev(means) / math.sqrt(len(means)) if len(means) > 1 else math.inf

    def main_effect(self, cell: Cell, probe: str) -> Row:
        return self.effects[cell, probe, self.contrast]

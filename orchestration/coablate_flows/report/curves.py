"""The learning curves as the report shows them: a panel for each dataset, a line for each arm."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coablate.data.arms import WITH
from coablate.data.text_table import Table
from coablate_flows.report.lookup import Lookup, number
from coablate_flows.results.design import MeasureRecord
from coablate_flows.results.rows import Relation, Row, cell_of, relation_of

# All of BLiMP, with its mean.
MAX_PANELS = 68


class Line(NamedTuple):
    # The edit with its setting, or "" for the full text.
    edit: str
    arm: str

    @property
    def label(self) -> str:
        return f"{self.edit}: {self.arm}" if self.edit else "the full text"


FULL_TEXT = Line("", WITH)


@dataclass(frozen=True)
class Panel:
    title: str
    # By checkpoint, the mean over the seeds.
    words: NDArray[np.float64]
    # By seed and checkpoint.
    scores: dict[Line, NDArray[np.float64]]
    # That of the finished model of the full text.
    chance: float | None


def probes_shown(lookup: Lookup) -> list[str]:
    """Each dataset's first two probes, which for minimal pairs are the accuracy and the gap."""
    scored = defaultdict(set)
    for row in lookup.rows("curves"):
        scored[row["dataset"]].add(row["probe"])
    shown = set()
    for dataset, probes in scored.items():
        names = [measure.name for measure in lookup.datasets[dataset].measures]
        shown.update([name for name in names if name in probes][:2])
    return sorted(shown)


def measure_of(lookup: Lookup, probe: str) -> MeasureRecord:
    measures = (measure for dataset in lookup.datasets.values() for measure in dataset.measures)
    return next(measure for measure in measures if measure.name == probe)


def panels(lookup: Lookup, probe: str) -> list[Panel]:
    """A benchmark of several paradigms begins with their mean."""
    by_relation: dict[Relation, list[Row]] = defaultdict(list)
    for row in lookup.rows("curves"):
        if row["probe"] == probe:
            by_relation[relation_of(row)].append(row)
    benchmarks: dict[Relation, dict[str, list[Row]]] = defaultdict(dict)
    for (corpus, dataset), rows in by_relation.items():
        benchmark, _, paradigm = dataset.partition("/")
        benchmarks[corpus, benchmark][paradigm] = rows
    shown = []
    for relation, paradigms in benchmarks.items():
        name = lookup.relation_label(relation)
        # The one benchmark of a study is named once, above its mean.
        prefix = "" if len(benchmarks) == 1 and len(paradigms) > 1 else f"{name}: "
        parts = [_panel(prefix + part if part else name, rows) for part, rows in paradigms.items()]
        if len(parts) > 1:
            shown.append(_mean(f"{name}: the mean of {len(parts):,} paradigms", parts))
        shown += parts
    return shown


def _panel(title: str, rows: Sequence[Row]) -> Panel:
    # Every edit repeats the full text's rows, and only the first of those are kept.
    by_line: dict[Line, dict[tuple[int, int], Row]] = defaultdict(dict)
    for row in rows:
        by_line[_line(row)].setdefault((row["seed"], row["checkpoint"]), row)
    checkpoints = max(row["checkpoint"] for row in rows)

    def grid(line: Line, column: str) -> NDArray[np.float64]:
        values = [row[column] for _, row in sorted(by_line[line].items())]
        return np.array(values, np.float64).reshape(-1, checkpoints)

    chance = float(grid(FULL_TEXT, "chance")[:, -1].mean())
    return Panel(
        title,
        grid(FULL_TEXT, "words").mean(axis=0),
        {line: grid(line, "score") for line in by_line},
        None if np.isnan(chance) else chance,
    )


def _line(row: Row) -> Line:
    if row["arm"] == WITH:
        return FULL_TEXT
    # A language model's replacements have the same length unless the study says otherwise.
    cell = cell_of(row | {"replacement": row["replacement"].replace("length", "")})
    return Line(", ".join([cell.rule, *cell.qualifiers]), row["arm"])


def _mean(title: str, parts: Sequence[Panel]) -> Panel:
    """It has the lines that every part has."""
    lines = [line for line in parts[0].scores if all(line in part.scores for part in parts)]
    chances = [part.chance for part in parts if part.chance is not None]
    return Panel(
        title,
        parts[0].words,
        {line: np.mean([part.scores[line] for part in parts], axis=0) for line in lines},
        fmean(chances) if len(chances) == len(parts) else None,
    )


def table(shown: Sequence[Panel], measure: MeasureRecord) -> Table:
    """The full text's curves in numbers. Each corpus has its own words seen."""
    rows, last_words = [], None
    for panel in shown:
        words = [f"{count:,.0f}" for count in panel.words]
        if words != last_words:
            rows.append(["words seen", *words])
        last_words = words
        means = panel.scores[FULL_TEXT].mean(axis=0)
        rows.append([panel.title, *(number(mean, measure.about.decimals) for mean in means)])
    header = ["checkpoint", *map(str, range(1, len(shown[0].words) + 1))]
    return Table(f"The full text's models while they were trained: {measure.title}", header, rows)

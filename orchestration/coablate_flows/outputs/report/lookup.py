"""Looks things up in a study's results, for the report and the terminal."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean, stdev

from coablate.v1.plugins_pb2 import DescribePluginResponse as About
from coablate_flows.inputs.datasets.kinds import Measure, Wording
from coablate_flows.inputs.edits.base import Selection
from coablate_flows.outputs.tables.ablation import BASELINES, Results, cell_of
from coablate_flows.outputs.tables.knowledge import Relation, Row, relation_of
from coablate_flows.study.cells import Cell, Group
from coablate_flows.study.keys import Study
from coablate_flows.study.plugins import Plugins

_ROUNDING_ERROR = 1e-9


def number(value: float | None, decimals: int, signed: bool = False) -> str:
    if value is None:
        return ""
    # Paired arms can differ reliably by less than that, which must not read as zero.
    if signed and abs(value) > _ROUNDING_ERROR:
        decimals = max(decimals, -math.floor(math.log10(abs(value))))
    return f"{value:{'+' if signed else ''}z.{decimals}f}"


def shortened(text: str, most: int) -> str:
    """On one line, and cut in the middle, since names often differ only at an end."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


class Lookup:
    """A study's results, indexed by removal, probe and arm."""

    def __init__(
        self,
        study: Study,
        plugins: Plugins,
        measures: Mapping[str, Sequence[Measure]],
        results: Results,
    ) -> None:
        """`measures` has what scores each dataset."""
        self.study = study
        self.plugins = plugins
        self.results = results = results.without_insertions()
        self.removals = {cell_of(row): row for row in results.removals}
        self.cells = list(self.removals)
        # The edits that remove text, by name, and whether any cell is under a rule instead.
        self.selections = {n: e for n, e in study.edits.items() if isinstance(e, Selection)}
        self.has_rules = any(cell.rule not in study.edits for cell in self.cells)
        self.effects = {(cell_of(e), e["probe"], e["contrast"]): e for e in results.effects}
        self._scores: dict[tuple[Cell, str, str], list[Row]] = defaultdict(list)
        for row in results.results:
            self._scores[cell_of(row), row["probe"], row["arm"]].append(row)
        known = results.knowledge.answers
        self.answers = {(relation_of(row), row["probe"], row["question"]): row for row in known}
        compared = {row["probe"] for row in results.results}
        others = *known, *results.exposures, *results.knowledge.leans
        scored = compared | {row["probe"] for row in others}
        ran = {
            name: [each for each in own if each.name in scored] for name, own in measures.items()
        }
        # Those that gave a score, by name. The probes come before the systems for triples.
        in_order = sorted(
            (m for own in ran.values() for m in own), key=lambda m: m.name not in plugins.probes
        )
        self.measures = {measure.name: measure for measure in in_order}
        # Those that scored the arms of a rule.
        self.probes = [name for name in self.measures if name in compared]
        # A dataset's finding rests on its first. That order is fixed before any result is known.
        self._preferred = {n: each.effect_probes for n, each in results.knowledge.datasets.items()}
        order = {
            name: [*self._preferred.get(name, ()), *(each.name for each in own)]
            for name, own in ran.items()
        }
        self._leads = {
            name: names[0]
            for name, own in ran.items()
            if (names := [p for p in order[name] if p in compared & {m.name for m in own}])
        }
        # By corpus and dataset, the probe on which the three answers rest.
        self.relations = {
            relation: next(
                m.name for m in ran[relation[1]] if (relation, m.name, "knows") in self.answers
            )
            for relation in map(relation_of, known)
        }
        self.leads = [probe for probe in self.probes if probe in self._leads.values()]
        self.probe_sets = [{each.name for each in own} for own in measures.values()]
        curves: dict[Group, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        for row in results.exposures:
            curves[Group(row["corpus"], row["dataset"], row["rule"])][row["probe"]].append(row)
        # By insertion, the rows of `exposures` under the first probe that scored its concepts.
        self.curves = {
            group: next(own[probe] for probe in order[group.dataset] if probe in own)
            for group, own in curves.items()
        }
        self.reads_sentences = "sentences" in plugins.engine.offers
        # What chance is the score with.
        self.shuffled = " or ".join(dict.fromkeys(self.wording(n).shuffled for n in measures))
        self.has_placebo = "placebo" in study.arms
        self.contrast = "placebo-without" if self.has_placebo else "with-without"

    def label(self, cell: Cell) -> str:
        corpus = [cell.corpus] if len(self.study.corpora) > 1 else []
        return ", ".join([*corpus, cell.dataset, cell.rule, *cell.interventions])

    def relation_label(self, relation: Relation) -> str:
        return ", ".join(relation) if len(self.study.corpora) > 1 else relation[1]

    def wording(self, dataset: str) -> Wording:
        loaded = self.results.knowledge.datasets.get(dataset)
        return loaded.wording if loaded else Wording()

    def placebo_phrase(self, edit: str) -> str:
        return self.selections[edit].placebo_phrase(bool(self.results.concepts))

    def answer(self, relation: Relation, question: str) -> Row:
        """Under the relation's leading probe. It is empty if the study lacks the arms for it."""
        return self.answers.get((relation, self.relations[relation], question), {})

    def lead_of(self, cell: Cell) -> str:
        """The probe that the finding about a removal rests on, or "" if none could run."""
        return self._leads.get(cell.dataset, "")

    def reason_for_lead(self, cell: Cell) -> str:
        """Why its finding rests on another probe than the three questions do, if it does."""
        return self._preferred.get(cell.dataset, {}).get(self.lead_of(cell), "")

    def number(self, value: float | None, probe: str, signed: bool = False) -> str:
        return number(value, self.measures[probe].about.decimals, signed)

    def interval(self, effect: Row) -> str:
        ends = (self.number(effect[end], effect["probe"], True) for end in ("ci_low", "ci_high"))
        return "" if effect["ci_low"] is None else " to ".join(ends)

    def baselines(self, probe: str) -> list[str]:
        """The names of the probe's baselines, as in the columns `baseline_NAME`."""
        cell = self.scored_cells(probe)[0]
        return [
            b
            for b in BASELINES
            if self.by_seed(cell, probe, "with", f"baseline_{b}")[0] is not None
        ]

    @property
    def described(self) -> list[About]:
        """The lab's formats, the rules, the engine and the measures that the study used."""
        measures = (measure.about for measure in self.measures.values())
        plugins = self.plugins
        return [*plugins.formats.values(), *plugins.rules.values(), plugins.engine, *measures]

    def scored_cells(self, probe: str) -> list[Cell]:
        return [cell for cell in self.cells if (cell, probe, "with") in self._scores]

    def led_cells(self, probe: str) -> list[Cell]:
        """Those whose finding rests on the probe. It may also score another dataset's."""
        return [cell for cell in self.scored_cells(probe) if self.lead_of(cell) == probe]

    def is_leading(self, row: Row) -> bool:
        """Whether a row is of its own dataset's leading probe."""
        return bool(row["probe"] == self._leads.get(row["dataset"]))

    def by_seed(self, cell: Cell, probe: str, arm: str, column: str = "score") -> list[float]:
        return [row[column] for row in self._scores.get((cell, probe, arm), ())]

    def mean(self, cell: Cell, probe: str, arm: str, column: str = "score") -> float:
        return fmean(self.by_seed(cell, probe, arm, column))

    @cached_property
    def _lead_items(self) -> dict[Cell, dict[tuple[str, ...], list[float]]]:
        by_cell: dict[Cell, dict[tuple[str, ...], list[float]]] = defaultdict(dict)
        for row in self.results.items:
            if self.is_leading(row) and row["arm"] == "with":
                item = (row["concept"], row["trait"], row.get("other", ""))
                by_cell[cell_of(row)].setdefault(item, []).append(row["score"])
        return by_cell

    def error_over_items(self, cell: Cell) -> float:
        """The standard error of the `with` arm's score under the leading probe."""
        means = list(map(fmean, self._lead_items[cell].values()))
        return stdev(means) / math.sqrt(len(means)) if len(means) > 1 else math.inf

    def main_effect(self, cell: Cell, probe: str) -> Row:
        return self.effects[cell, probe, self.contrast]

"""Looks things up in a study's results, for the report and the terminal."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Collection, Set
from functools import cached_property
from statistics import fmean, stdev

from coablate_flows.report.links import link_in
from coablate_flows.results.design import (
    BLIND_KIND,
    KINDS,
    RULE,
    SELECTION,
    DatasetWording,
    InterventionRecord,
    MeasureRecord,
    PluginRecord,
)
from coablate_flows.results.rows import (
    ANY_TRAIT,
    BASELINES,
    CellKey,
    CurveKey,
    Relation,
    Row,
    cell_of,
    relation_of,
)
from coablate_flows.results.study import StudyFolder

UNLEARNT_EFFECT = "effect, not learnt"
_FEW_PARADIGMS = 3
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


def wrapped(text: str, width: int, most_lines: int = 2) -> str:
    """A figure's label, on lines of at most `width` letters. It is shortened until it fits."""
    most = width * most_lines
    while len(lines := textwrap.wrap(shortened(text, most), width)) > most_lines:
        most -= 2
    return "\n".join(lines)


class Lookup:
    """A study's results, indexed by removal, probe and arm."""

    def __init__(self, results: StudyFolder) -> None:
        self.results, self.design, self.record = results, results.design, results.record
        self.study, self.datasets = self.design.study, self.design.datasets
        self.interventions = {entry.name: entry for entry in self.design.interventions}
        self.rules = self._of_kinds({RULE})
        self.selections = self._of_kinds({SELECTION})
        kinds = {entry.kind for entry in self.design.interventions}
        self.edits = self._of_kinds(kinds - {RULE, BLIND_KIND})
        # The report knows no more of these than design.json says.
        self.further_edits = self._of_kinds(kinds.difference(KINDS))

        # The cells are the removals by a rule or a selection, which all have the same arms.
        self.removals = {cell_of(row): row for row in self.removal_rows("removals")}
        self.cells = list(self.removals)
        self.has_rules = any(cell.rule in self.rules for cell in self.cells)
        removal = next(iter((self.rules | self.selections).values()), None)
        self.arms = removal.arms if removal else []
        self.contrasts = [contrast.name for contrast in removal.contrasts] if removal else []
        self.contrast = removal.main_contrast if removal else ""
        self.has_placebo = "placebo" in self.arms
        self.effects = {
            (cell_of(row), row["probe"], row["contrast"]): row
            for row in self.removal_rows("effects")
        }
        self._scores: dict[tuple[CellKey, str, str], list[Row]] = defaultdict(list)
        for row in self.rows("results"):
            self._scores[cell_of(row), row["probe"], row["arm"]].append(row)

        # Those of the three questions. A paradigm is asked only the first, and is shown apart.
        self.answers = {
            (relation_of(row), row["probe"], row["question"]): row
            for row in self.rows("knowledge")
            if self.datasets[row["dataset"]].has_traits
        }
        # By corpus and dataset, the answer to `knows` under the leading probe.
        self.knows = self._leading_knows()
        self.paradigms = {r: row for r, row in self.knows.items() if not self.has_traits(r)}
        self.shortfalls = {
            (relation.corpus, relation.dataset): relation.shortfall
            for relation in self.design.relations
            if relation.shortfall is not None
        }

        self.measures = self._measures_with_scores()
        compared = {row["probe"] for row in self.removal_rows("results")}
        # Those that scored the arms of a removal.
        self.probes = [name for name in self.measures if name in compared]
        self._leads = {dataset: self.first_probe(dataset, compared) for dataset in self.datasets}
        self.leads = [probe for probe in self.probes if probe in self._leads.values()]
        # By corpus and dataset, the probe on which the three answers rest.
        self.relations = {r: row["probe"] for r, row in self.knows.items() if self.has_traits(r)}
        datasets = self.datasets.values()
        self.probe_sets = [{measure.name for measure in dataset.measures} for dataset in datasets]
        # What chance is the score with.
        self.shuffled = " or ".join(dict.fromkeys(dataset.wording.shuffled for dataset in datasets))
        self.curves = self._curves()

    def _of_kinds(self, kinds: Set[str]) -> dict[str, InterventionRecord]:
        return {name: entry for name, entry in self.interventions.items() if entry.kind in kinds}

    def _leading_knows(self) -> dict[Relation, Row]:
        by_probe: dict[Relation, dict[str, Row]] = defaultdict(dict)
        for row in self.rows("knowledge"):
            if row["question"] == "knows":
                by_probe[relation_of(row)][row["probe"]] = row
        return {
            relation: next(
                rows[m.name] for m in self.datasets[relation[1]].measures if m.name in rows
            )
            for relation, rows in by_probe.items()
        }

    def _measures_with_scores(self) -> dict[str, MeasureRecord]:
        """By name. The probes come before the systems for triples."""
        tables = (self.rows(name) for name in ("knowledge", "exposures", "leans"))
        scored = {row["probe"] for rows in tables for row in rows}
        inserting = {name for _, name in self.results.inserted}
        scored.update(probe for cell, probe, _ in self._scores if cell.rule not in inserting)
        measures = [measure for dataset in self.datasets.values() for measure in dataset.measures]
        measures.sort(key=lambda measure: not measure.is_probe)
        return {measure.name: measure for measure in measures if measure.name in scored}

    def _curves(self) -> dict[CurveKey, list[Row]]:
        """By insertion, the rows of `exposures` under the first probe that scored its concepts."""
        curves: dict[CurveKey, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        for row in self.rows("exposures"):
            curves[CurveKey(row["corpus"], row["dataset"], row["rule"])][row["probe"]].append(row)
        return {
            curve: by_probe[self.first_probe(curve.dataset, by_probe)]
            for curve, by_probe in curves.items()
        }

    def size(self, corpus: str) -> int:
        """The words that a seed had of a corpus, with the reserve, on average."""
        if draw := self.design.corpora[corpus].draw:
            return round(fmean(draw.words))
        return int(self.record["corpora"][corpus]["counts"]["words"])

    def rows(self, table: str) -> list[Row]:
        """All the rows of a CSV file, by its name without the ending."""
        return self.results.rows(table)

    @property
    def has_residuals(self) -> bool:
        """Whether any removal has one. A pattern has none."""
        return any(row["residual"] is not None for row in self.removals.values())

    def removal_rows(self, table: str) -> list[Row]:
        """A table's rows without those of the edits that have sections of their own."""
        apart = self.edits.keys() - self.selections.keys()
        if not apart:
            return self.rows(table)
        return [row for row in self.rows(table) if row["rule"] not in apart]

    def first_probe(self, dataset: str, probes: Collection[str]) -> str:
        """Of some probes, the one that a difference between arms rests on, or "".

        The order is fixed before any result is known.
        """
        names = [measure.name for measure in self.datasets[dataset].measures]
        in_order = [*self.datasets[dataset].effect_probes, *names]
        return next((probe for probe in in_order if probe in probes and probe in names), "")

    def label(self, cell: CellKey) -> str:
        return self.cell_link(cell, f"{self.relation_label(cell[:2])}, {self.edit_label(cell)}")

    def cell_link(self, cell: CellKey, text: str) -> str:
        """The text, which opens a paradigm's items, or else the concepts under the rule or edit."""
        if self.has_traits(cell[:2]):
            return self.edit_link(cell, text)
        return self.relation_link(cell[:2], text)

    def edit_link(self, cell: CellKey, text: str) -> str:
        """The text, which opens the cell's rule or edit. A blind removal opens its dataset."""
        if cell.rule in self.edits:
            return link_in(cell[:2], text, edit=cell.rule)
        if cell.rule in self.rules:
            return link_in(cell[:2], text, rule=cell.rule)
        return self.relation_link(cell[:2], text)

    def relation_link(self, relation: Relation, text: str) -> str:
        """The text, which opens a dataset's view, if it has one."""
        if relation in self.paradigms:
            return link_in(relation, text, paradigm=relation[1])
        return link_in(relation, text, relation=relation[1]) if relation in self.relations else text

    def edit_label(self, cell: CellKey) -> str:
        """A rule or an edit, with its setting. For a paradigm, a sole replacement is left out."""
        if not self.has_traits(cell[:2]) and self.study.replacement == [cell.replacement]:
            cell = cell._replace(replacement="random")
        return ", ".join([cell.rule, *cell.qualifiers])

    def text_label(self, cell: CellKey) -> str:
        """Names a cell's texts. Those of a paradigm do not depend on it."""
        if self.has_traits(cell[:2]):
            return self.label(cell)
        label = "full text" if cell.rule == ANY_TRAIT else self.edit_label(cell)
        if len(self.design.corpora) > 1:
            label = f"{cell.corpus}, {label}"
        return label if cell.rule == ANY_TRAIT else self.edit_link(cell, label)

    def has_own_text(self, cell: CellKey) -> bool:
        """Whether its texts are not those of an earlier paradigm."""
        return self._first_of_texts.get(self.text_label(cell), cell) == cell

    @cached_property
    def _first_of_texts(self) -> dict[str, CellKey]:
        cells = map(cell_of, reversed(self.rows("arms")))
        return {self.text_label(cell): cell for cell in cells if not self.has_traits(cell[:2])}

    @cached_property
    def distinct_removals(self) -> dict[CellKey, Row]:
        """`removals`, in which the first paradigm stands for all."""
        return {cell: row for cell, row in self.removals.items() if self.has_own_text(cell)}

    def is_one_of_many(self, cell: CellKey) -> bool:
        """Whether it is of a paradigm, of which there are too many to give each its sentences."""
        return len(self.paradigms) > _FEW_PARADIGMS and cell[:2] in self.paradigms

    @cached_property
    def compares_only_many(self) -> bool:
        """Whether the overview of the paradigms has every comparison, and more would bury it."""
        cells = set(map(cell_of, self.rows("effects")))
        return bool(cells) and all(map(self.is_one_of_many, cells))

    def relation_label(self, relation: Relation) -> str:
        label = ", ".join(relation) if len(self.design.corpora) > 1 else relation[1]
        return self.relation_link(relation, label)

    def has_traits(self, relation: Relation) -> bool:
        return self.datasets[relation[1]].has_traits

    def is_unlearnt(self, relation: Relation) -> bool:
        """Whether nothing shows that the full text's model has learnt a dataset.

        It is said only of a family that has no other sign of learning than `knows`.
        """
        if not self.design.family.unproven or relation not in self.knows:
            return False
        return bool(self.knows[relation]["verdict"] != "yes")

    def verdict(self, effect: Row) -> str:
        """A row of effects.csv in a word, unless it is an effect on what was not learnt."""
        if effect["verdict"] == "effect" and self.is_unlearnt(relation_of(effect)):
            return UNLEARNT_EFFECT
        return str(effect["verdict"])

    def wording(self, dataset: str) -> DatasetWording:
        return self.datasets[dataset].wording

    def answer(self, relation: Relation, question: str) -> Row:
        """Under the relation's leading probe. It is empty if the study lacks the arms for it."""
        return self.answers.get((relation, self.relations[relation], question), {})

    def lead_of(self, cell: CellKey) -> str:
        """The probe that the finding about a removal rests on, or "" if none could run."""
        return self._leads[cell.dataset]

    def reason_for_lead(self, cell: CellKey) -> str:
        """Why its finding rests on another probe than the three questions do, if it does."""
        return self.datasets[cell.dataset].effect_probes.get(self.lead_of(cell), "")

    def number(self, value: float | None, probe: str, signed: bool = False) -> str:
        return number(value, self.measures[probe].about.decimals, signed)

    def interval(self, effect: Row) -> str:
        ends = (self.number(effect[end], effect["probe"], True) for end in ("ci_low", "ci_high"))
        return "" if effect["ci_low"] is None else " to ".join(ends)

    def baselines(self, probe: str) -> list[str]:
        """The names of the probe's baselines, as in the columns `baseline_NAME`."""
        cell = self.compared_cells(probe)[0]
        return [
            b
            for b in BASELINES
            if self.by_seed(cell, probe, "with", f"baseline_{b}")[0] is not None
        ]

    @property
    def described(self) -> list[PluginRecord]:
        """The formats, rules, routes, engine and measures that the study used."""
        formats = (corpus.format for corpus in self.design.corpora.values() if corpus.format)
        rules = (entry.plugin for entry in self.design.interventions if entry.plugin)
        measures = (measure.about for measure in self.measures.values())
        routes = (route.words for route in self.design.routes)
        narrowing = (route.rule for route in self.design.routes if route.rule)
        return [*formats, *rules, *routes, *narrowing, self.design.engine, *measures]

    def scored_cells(self, probe: str) -> list[CellKey]:
        return [cell for cell in self.cells if (cell, probe, "with") in self._scores]

    def compared_cells(self, probe: str) -> list[CellKey]:
        """The scored cells, with those of the further edits. Each has the full text as `with`."""
        further = (key for key in self._scores if key[0].rule in self.further_edits)
        return self.scored_cells(probe) + [c for c, *rest in further if rest == [probe, "with"]]

    def led_cells(self, probe: str) -> list[CellKey]:
        """The cells whose finding rests on the probe. It may also score another dataset's."""
        return [cell for cell in self.scored_cells(probe) if self.lead_of(cell) == probe]

    def is_leading(self, row: Row) -> bool:
        """Whether a row is of its own dataset's leading probe."""
        return bool(row["probe"] == self._leads.get(row["dataset"]))

    def by_seed(self, cell: CellKey, probe: str, arm: str, column: str = "score") -> list[float]:
        return [row[column] for row in self._scores.get((cell, probe, arm), ())]

    def mean(self, cell: CellKey, probe: str, arm: str, column: str = "score") -> float:
        return fmean(self.by_seed(cell, probe, arm, column))

    @cached_property
    def _lead_items(self) -> dict[CellKey, dict[tuple[str, ...], list[float]]]:
        by_cell: dict[CellKey, dict[tuple[str, ...], list[float]]] = defaultdict(dict)
        for row in self.removal_rows("items"):
            if self.is_leading(row) and row["arm"] == "with":
                item = (row["concept"], row["trait"], row.get("other", ""))
                by_cell[cell_of(row)].setdefault(item, []).append(row["score"])
        return by_cell

    def error_over_items(self, cell: CellKey) -> float:
        """The standard error of the `with` arm's score under the leading probe."""
        means = list(map(fmean, self._lead_items[cell].values()))
        return stdev(means) / math.sqrt(len(means)) if len(means) > 1 else math.inf

    def main_effect(self, cell: CellKey, probe: str) -> Row:
        return self.effects[cell, probe, self.contrast]

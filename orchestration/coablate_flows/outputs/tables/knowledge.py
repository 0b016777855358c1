"""Gathers the tables of the three questions from the store."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import BLIND_PLACEBO
from coablate.data.reasons import LEARNT_TOO_LITTLE
from coablate.store.artifacts import Artifacts
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.outputs.learning import lack_of_learning
from coablate_flows.outputs.outcome import Outcome

Row = dict[str, Any]
# A corpus and a dataset.
Relation = tuple[str, str]


@dataclass(frozen=True)
class Knowledge:
    """Each list has the rows of knowledge.csv, or of the file `knowledge_NAME.csv`."""

    answers: list[Row] = field(default_factory=list)
    scores: list[Row] = field(default_factory=list)
    items: list[Row] = field(default_factory=list)
    concepts: list[Row] = field(default_factory=list)
    left_out: list[Row] = field(default_factory=list)
    # The rows of leans.csv.
    leans: list[Row] = field(default_factory=list)
    # For the report. As `tables.RANKINGS`, and the first seed's `tables.MATCHES`.
    rankings: dict[Relation, pa.Table] = field(default_factory=dict)
    removed: dict[Relation, pa.Table] = field(default_factory=dict)
    shortfalls: dict[Relation, float] = field(default_factory=dict)
    datasets: dict[str, LoadedDataset] = field(default_factory=dict)
    # By corpus, why its model has learnt too little to be asked, if it has.
    unlearnt: dict[str, str] = field(default_factory=dict)

    def files(self) -> dict[str, list[Row]]:
        named = {
            "scores": self.scores,
            "items": self.items,
            "concepts": self.concepts,
            "left_out": self.left_out,
        }
        own = {f"knowledge_{name}": rows for name, rows in named.items()}
        return {"knowledge": self.answers, **own, "leans": self.leans}


def relation_of(row: Row) -> Relation:
    return row["corpus"], row["dataset"]


def collect_knowledge(outcome: Outcome) -> Knowledge:
    read, known = outcome.log.artifacts.read_table, Knowledge()
    known.datasets.update({name: each.loaded for name, each in outcome.plan.datasets.items()})
    cells = list(outcome.scored.lifts)
    labels = [{"corpus": cell.corpus, "dataset": cell.dataset} for cell in cells]
    if outcome.answers:
        rows = read(outcome.answers.files["knowledge"], tables.KNOWLEDGE).to_pylist()
        known.answers.extend(labels[row["number"]] | row for row in rows)
    for corpus, measured in outcome.scored.learning.items():
        own = [row for row in known.answers if row["corpus"] == corpus]
        lack = lack_of_learning(outcome.log.artifacts, measured)
        if lack and not _knows_any(outcome, own):
            known.unlearnt[corpus] = lack
            for row in (row for row in own if row["verdict"] in ("no", "inconclusive")):
                row.update(verdict="inconclusive", reason=LEARNT_TOO_LITTLE)
    for cell, label in zip(cells, labels, strict=True):
        files, removal = outcome.scored.lifts[cell].files, outcome.scored.blind_removals[cell]
        items = [label | row for row in read(files["lifts"], tables.LIFTS).to_pylist()]
        known.items.extend(items)
        known.scores.extend(label | row for row in _by_model(items))
        known.left_out.extend(
            label | row for row in read(files["left_out"], tables.LEFT_OUT).to_pylist()
        )
        known.leans.extend(
            label | row
            for row in lean_rows(outcome.log.artifacts, files, known.datasets[cell.dataset])
        )
        known.rankings[relation_of(label)] = read(files["rankings"], tables.RANKINGS)
        if removal.by_seed:
            has_placebo = BLIND_PLACEBO in removal.arms
            known.removed[relation_of(label)] = read(removal.first.files["removed"], tables.MATCHES)
            known.concepts.extend(
                label | row | ({} if has_placebo else {"placebo_removed": None})
                for row in read(removal.first.files["concepts"], tables.CONCEPTS).to_pylist()
            )
            if has_placebo:
                known.shortfalls[relation_of(label)] = removal.shortfall
    return known


def _knows_any(outcome: Outcome, answers: list[Row]) -> bool:
    """Whether a dataset's leading probe finds knowledge, which shows that the model has learnt."""
    for name, dataset in outcome.plan.datasets.items():
        rows = {r["probe"]: r for r in answers if (r["dataset"], r["question"]) == (name, "knows")}
        leading = next((rows[each.name] for each in dataset.measures if each.name in rows), None)
        if leading and leading["verdict"] == "yes":
            return True
    return False


def lean_rows(artifacts: Artifacts, files: Mapping[str, str], dataset: LoadedDataset) -> list[Row]:
    """From the files of MeasureLifts."""
    poles = dict(zip(("towards", "away_from"), dataset.poles or (None, None), strict=True))
    rows = artifacts.read_optional(files.get("leans", ""), tables.LEANS).to_pylist()
    return [row | poles for row in rows]


def _by_model(items: list[Row]) -> list[Row]:
    """Each model's means over its items."""
    by_model: dict[tuple[str, int, str], list[Row]] = {}
    for row in items:
        by_model.setdefault((row["arm"], row["seed"], row["probe"]), []).append(row)
    return [
        {"arm": arm, "seed": seed, "probe": probe, "n_items": len(rows)}
        | {name: fmean(row[name] for row in rows) for name in ("score", "chance", "lift")}
        for (arm, seed, probe), rows in by_model.items()
    ]

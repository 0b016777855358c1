"""Gathers a study's tables from the store."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coablate import tables
from coablate.artifacts import Artifacts
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.ablation import Outcome, arm_label
from coablate_flows.cells import Cell

Row = dict[str, Any]

_BASELINES = ("wrong_traits", "concept_only", "shuffled")
_COUNTS = ("corpus_sentences", "with_pair", "matched", "kept", "replaced_same_concept")


@dataclass(frozen=True)
class Results:
    """Each table is a list of rows, with the columns that `coablate.outputs` lists."""

    removals: list[Row]
    results: list[Row]
    effects: list[Row]
    items: list[Row]
    concepts: list[Row]
    left_out: list[Row]
    second_order: list[Row]
    # The sentences that each cell loses, as `tables.MATCHES`.
    removed: dict[Cell, pa.Table]


def cell_of(row: Row) -> Cell:
    return Cell(*(row[field] for field in Cell._fields))


def collect(outcome: Outcome) -> Results:
    artifacts, removals = outcome.preparation.runner.artifacts, outcome.removals
    has_placebo = "placebo" in outcome.preparation.study.arms
    return Results(
        removals=[_removal(cell, removal, has_placebo) for cell, removal in removals.items()],
        results=[
            row | {f"baseline_{name}": dict(row["baselines"]).get(name) for name in _BASELINES}
            for row in _by_arm(outcome, "scores", tables.SCORES)
        ],
        effects=_effects(artifacts, outcome),
        items=list(_by_arm(outcome, "items", tables.ITEMS)),
        concepts=[
            cell._asdict() | row | ({} if has_placebo else {"placebo_removed": None})
            for cell, removal in removals.items()
            for row in artifacts.read_table(removal.files["concepts"], tables.CONCEPTS).to_pylist()
        ],
        left_out=[
            group._asdict() | row
            for group, scored in outcome.evaluations.items()
            for row in artifacts.read_table(scored.files["left_out"], tables.LEFT_OUT).to_pylist()
        ],
        second_order=[
            {"corpus": name, "dataset": dataset, **associate._asdict()}
            for name, corpus in outcome.preparation.corpora.items()
            for dataset, associates in corpus.associates.items()
            for associate in associates
        ],
        removed={
            cell: artifacts.read_table(removal.files["removed"], tables.MATCHES)
            for cell, removal in removals.items()
        },
    )


def _removal(cell: Cell, removal: Artifact, has_placebo: bool) -> Row:
    counts = Counter(dict(removal.counts))
    names = ("sentences", "removed", "replaced", "residual", *_COUNTS)
    row = cell._asdict() | {name: counts[name] for name in names}
    for name in ("placebo_same_concepts", "placebo_shared_concept", "placebo_length_gap"):
        row[name] = counts[name] / counts["removed"] if has_placebo and counts["removed"] else None
    return row


def _by_arm(outcome: Outcome, file: str, schema: pa.Schema) -> Iterator[Row]:
    """An evaluation's rows under their cells. Those of `with` are repeated for each cell."""
    study, artifacts = outcome.preparation.study, outcome.preparation.runner.artifacts
    for cell in outcome.removals:
        table = artifacts.read_table(outcome.evaluations[cell.group].files[file], schema)
        for arm in study.arms:
            for row in table.filter(pc.field("arm") == arm_label(cell, arm)).to_pylist():
                yield cell._asdict() | row | {"arm": arm}


def _effects(artifacts: Artifacts, outcome: Outcome) -> list[Row]:
    rows = artifacts.read_table(outcome.effects.files["effects"], tables.EFFECTS).to_pylist()
    cells, probes = list(outcome.removals), outcome.preparation.study.probes
    for row in rows:
        cell, row["contrast"] = outcome.comparisons[row["comparison"]]
        row.update(cell._asdict())
    rows.sort(key=lambda r: (cells.index(cell_of(r)), probes.index(r["probe"]), r["comparison"]))
    return list(rows)

"""The files that a study ends with."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from coablate import tables
from coablate.artifacts import Artifacts
from coablate.errors import InputError
from coablate_flows.ablation import Cell, Outcome
from coablate_flows.csv_text import csv_text
from coablate_flows.provenance import provenance
from coablate_flows.runner import Runner
from coablate_flows.study import Study


class Removal(NamedTuple):
    corpus: str
    dataset: str
    rule: str
    sentences: int
    removed: int
    replaced: int
    residual: int


class Result(NamedTuple):
    corpus: str
    dataset: str
    rule: str
    arm: str
    seed: int
    probe: str
    score: float
    n_items: int
    baseline_wrong_traits: float | None
    baseline_concept_only: float | None


@dataclass(frozen=True)
class Tables:
    removals: list[Removal]
    results: list[Result]


def check_writable(out: Path) -> None:
    """Find out now, and not after hours of work. Nothing is created yet."""
    existing = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(
            f"Cannot write to {out}: {error.strerror}. Choose another --out."
        ) from None


def write_outputs(out: Path, study: Study, outcome: Outcome, runner: Runner) -> Tables:
    artifacts = runner.artifacts
    removals = [
        Removal(*cell, *(removal.counts[name] for name in Removal._fields[len(cell) :]))
        for cell, removal in outcome.removals.items()
    ]
    results = list(_results(artifacts, outcome))
    left_out = [
        (*cell, *row)
        for cell, evaluation in outcome.evaluations.items()
        for row in tables.to_rows(
            artifacts.read_table(evaluation.files["left_out"], tables.LEFT_OUT)
        )
    ]
    record = provenance(study, outcome, runner)
    files: dict[str, Iterable[str]] = {
        "removals.csv": [csv_text(Removal._fields, removals)],
        "results.csv": [csv_text(Result._fields, results)],
        "left_out.csv": [csv_text([*Cell._fields, *tables.LEFT_OUT.names], left_out)],
        "removed.jsonl": _removed_lines(artifacts, outcome),
        "provenance.json": [json.dumps(record, ensure_ascii=False, indent=1) + "\n"],
    }
    out.mkdir(parents=True, exist_ok=True)
    # All are written before any is moved, so that a failure never mixes two runs' files.
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as drafts:
        for name, text in files.items():
            with Path(drafts, name).open("w", encoding="utf-8") as file:
                file.writelines(text)
        for name in files:
            Path(drafts, name).replace(out / name)
    return Tables(removals, results)


def _results(artifacts: Artifacts, outcome: Outcome) -> Iterator[Result]:
    for cell, evaluation in outcome.evaluations.items():
        for row in artifacts.read_table(evaluation.files["scores"], tables.SCORES).to_pylist():
            baselines = dict(row.pop("baselines"))
            yield Result(
                **cell._asdict(),
                **row,
                baseline_wrong_traits=baselines.get("wrong_traits"),
                baseline_concept_only=baselines.get("concept_only"),
            )


def _removed_lines(artifacts: Artifacts, outcome: Outcome) -> Iterator[str]:
    for cell, removal in outcome.removals.items():
        removed = artifacts.read_table(
            removal.files["removed"], tables.MATCHES, "document", "text", "pairs"
        )
        for row in removed.to_pylist():
            yield json.dumps({**cell._asdict(), **row}, ensure_ascii=False) + "\n"

"""The tables of the arms' scores, and of the contrasts between them."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.design.experiment import LIFTS, SCORES, Condition, Treatment
from coablate_flows.outputs.tables.study.base import (
    StudyTables,
    group_columns,
    large_table,
    table,
    with_columns,
)
from coablate_flows.outputs.tables.study.knowledge import known_verdicts
from coablate_flows.results.rows import BASELINES, Row, relation_of


def _evaluated(study: StudyTables, measured: Artifact, file: str, schema: pa.Schema) -> pa.Table:
    """One of a measurement's tables. Only a triple has a second word, in the column `other`."""
    with study.artifacts.open_table(measured.files[file], schema) as stored:
        found = stored.read(use_threads=False)
    has_other = "other" in found.column_names
    return found if has_other else found.append_column("other", pa.nulls(len(found)))


def _by_arm(
    study: StudyTables, file: str, schema: pa.Schema
) -> Iterator[tuple[Treatment, pa.Table]]:
    """A measurement's rows under their treatments. Those of `with` are repeated for each."""
    for treatment, made in study.edited(SCORES):
        rows = _evaluated(study, study.outcome.measured[SCORES][treatment.group], file, schema)
        for arm in made.arms:
            part = rows.filter(pc.field("arm") == Condition(treatment, arm).label)
            columns = treatment.columns | {"arm": arm}
            yield treatment, with_columns(part.drop_columns("arm"), columns)


@large_table("items")
def items(study: StudyTables) -> Iterator[pa.Table]:
    return (part for _, part in _by_arm(study, "items", tables.ITEMS))


@table("results")
def results(study: StudyTables) -> Iterator[Row]:
    for treatment, part in _by_arm(study, "scores", tables.SCORES):
        for row in part.to_pylist():
            baselines = {f"baseline_{name}": dict(row["baselines"]).get(name) for name in BASELINES}
            published = study.outcome.plan.published.get((treatment, row["probe"], row["arm"]))
            yield row | baselines | {"published": published}


@table("left_out")
def left_out(study: StudyTables) -> Iterator[Row]:
    return _left_out(study, SCORES)


@table("knowledge_left_out")
def knowledge_left_out(study: StudyTables) -> Iterator[Row]:
    return _left_out(study, LIFTS)


def _left_out(study: StudyTables, kind: str) -> Iterator[Row]:
    for group, measured in study.outcome.measured[kind].items():
        for row in _evaluated(study, measured, "left_out", tables.LEFT_OUT).to_pylist():
            yield group_columns(group) | row


@table("effects")
def effects(study: StudyTables) -> Iterator[Row]:
    """By treatment, probe and contrast."""
    outcome = study.outcome
    if SCORES not in outcome.judged:
        return
    contrasts, probes = outcome.design.contrasts, outcome.plan.study.measures
    place = {treatment: number for number, treatment in enumerate(outcome.design.treatments)}
    known = known_verdicts(study, study["knowledge"])

    def order(row: Row) -> tuple[int, int, int]:
        treatment = contrasts[row["comparison"]].first.treatment
        return place[treatment], probes.index(row["probe"]), row["comparison"]

    rows = study.read(outcome.judged[SCORES], "effects", tables.FORECAST_EFFECTS)
    for row in sorted(rows, key=order):
        contrast = contrasts[row["comparison"]]
        if not contrast.is_tested:
            row.update(verdict=None, p=None, p_holm=None, detectable=None)
        row |= contrast.first.treatment.columns
        yield row | {"contrast": contrast.name, "knows": known.get(relation_of(row))}


@table("held_out")
def held_out(study: StudyTables) -> Iterator[Row]:
    edited = {treatment.group[:2] for treatment, _ in study.edited()}
    for loss in study.outcome.held_out:
        (treatment, arm), seed = loss.model
        # Each of the dataset's edits already lists the model of the full text.
        if not treatment.edits_text and treatment.group[:2] in edited:
            continue
        yield {
            **treatment.columns,
            **loss._asdict(),
            "arm": arm,
            "seed": seed,
            "loss": loss.tokens and loss.surprisal / loss.tokens,
            "loss_per_word": loss.surprisal / loss.words,
        }

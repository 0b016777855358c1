"""The tables of the traits and the words that are nearest to each term."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.neighbours import IN_EVERY_ARM, IN_FULL_TEXT
from coablate_flows.design.experiment import Condition
from coablate_flows.outputs.tables.study.base import StudyTables, large_table, with_columns

_DECIMALS = 6


def _by_arm(study: StudyTables, file: str, schema: pa.Schema) -> Iterator[pa.Table]:
    """One of the step's files, in parts. As in items.csv, each treatment has the rows of `with`."""
    for group, found in study.outcome.nearest.items():
        rows = study.artifacts.read_optional(found.files.get(file, ""), schema)
        cosines = pa.array(rows["cosine"].to_numpy().round(_DECIMALS))
        rows = rows.drop_columns("cosine").append_column("cosine", cosines)
        for treatment, made in study.outcome.made.items():
            is_wanted = bool(made.by_seed) and file != "full_text_neighbours"
            if treatment.group != group or not (is_wanted or treatment.answers_questions):
                continue
            for arm in made.arms:
                part = rows.filter(pc.field("arm") == Condition(treatment, arm).label)
                yield with_columns(part.drop_columns("arm"), treatment.columns | {"arm": arm})


@large_table("rankings")
def rankings(study: StudyTables) -> Iterator[pa.Table]:
    for part in _by_arm(study, "rankings", tables.MARKED_RANKINGS):
        yield part.rename_columns({"cosine": "nearness"})


@large_table("neighbours")
def neighbours(study: StudyTables) -> Iterator[pa.Table]:
    for file, among in {"neighbours": IN_EVERY_ARM, "full_text_neighbours": IN_FULL_TEXT}.items():
        for part in _by_arm(study, file, tables.NEIGHBOURS):
            yield with_columns(part, {"among": among})

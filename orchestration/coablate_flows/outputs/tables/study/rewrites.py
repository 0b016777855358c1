"""The table of sentences before and after a rewriting."""

from collections.abc import Iterator

from coablate_flows.outputs.tables.study.base import StudyTables, table
from coablate_flows.results.rows import Row


@table("rewrites")
def rewrites(study: StudyTables) -> Iterator[Row]:
    """A random sample for each edit."""
    for corpus, edits in study.outcome.edits.items():
        for name, edit in edits.items():
            for example in edit.examples:
                yield {"corpus": corpus, "rule": name, **example._asdict()}

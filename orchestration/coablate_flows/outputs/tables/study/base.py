"""The register of a study's tables, and what they are all made from."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

import pyarrow as pa

from coablate.data import tables
from coablate.data.outputs import SCHEMAS, csv_lines, table_text
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.design.experiment import Group, Treatment
from coablate_flows.design.texts import MadeArms
from coablate_flows.outputs.outcome import Outcome
from coablate_flows.results.rows import Row

_Maker = Callable[["StudyTables"], Iterable[Row]]

_PartsMaker = Callable[["StudyTables"], Iterable[pa.Table]]

_MAKERS: dict[str, _Maker] = {}
_PARTS_MAKERS: dict[str, _PartsMaker] = {}


def table(name: str) -> Callable[[_Maker], _Maker]:
    """Register the function that gives a table's rows. A row may have further keys."""
    return lambda make: _MAKERS.setdefault(name, make)


def large_table(name: str) -> Callable[[_PartsMaker], _PartsMaker]:
    """As `table`, for one with too many rows to hold. The function gives it in parts."""

    def register(make: _PartsMaker) -> _PartsMaker:
        _MAKERS[name] = lambda study: (row for part in make(study) for row in part.to_pylist())
        return _PARTS_MAKERS.setdefault(name, make)

    return register


class StudyTables:
    """`tables[name]` has a table's rows, which are made once. One table may read another."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome, self.artifacts = outcome, outcome.log.artifacts
        self._rows: dict[str, list[Row]] = {}
        self._removed: dict[str, dict[Treatment, pa.Table]] = {}

    def __getitem__(self, name: str) -> list[Row]:
        if name not in self._rows:
            self._rows[name] = list(_MAKERS[name](self))
        return self._rows[name]

    def csv(self, name: str) -> Iterator[bytes]:
        """A table's file, in blocks."""
        if name not in _PARTS_MAKERS:
            yield table_text(name, self[name]).encode()
            return
        yield table_text(name, []).encode()
        for part in _PARTS_MAKERS[name](self):
            yield csv_lines(part.select(SCHEMAS[name].names))

    def read(self, artifact: Artifact, file: str, schema: pa.Schema) -> list[Row]:
        """The rows of one of a step's files, or none if it lacks that file."""
        return list(self.artifacts.read_optional(artifact.files.get(file, ""), schema).to_pylist())

    def edited(self, kind: str | None = None) -> Iterator[tuple[Treatment, MadeArms]]:
        """The treatments that changed a text, or those that one kind of measurement's tables have.

        A ladder's further steps have the table `routes` instead.
        """
        for treatment, made in self.outcome.made.items():
            is_of_kind = kind == treatment.measured_by and not treatment.is_further_step
            if made.by_seed and (kind is None or is_of_kind):
                yield treatment, made

    def removed(self, kind: str) -> dict[Treatment, pa.Table]:
        """The sentences that each treatment takes under the first seed, as `tables.MATCHES`."""
        if kind not in self._removed:
            # An edit takes the same sentences for every paradigm.
            read = cache(self.artifacts.read_table)
            self._removed[kind] = {
                treatment: read(made.first.files["removed"], tables.MATCHES)
                for treatment, made in self.edited(kind)
            }
        return self._removed[kind]


def with_columns(part: pa.Table, columns: Row) -> pa.Table:
    """The table with further columns, each of which has one value in all its rows."""
    for name, value in columns.items():
        part = part.append_column(name, pa.repeat(value, len(part)))
    return part


def group_columns(group: Group) -> Row:
    return {"corpus": group.corpus, "dataset": group.dataset, "rule": group.intervention}

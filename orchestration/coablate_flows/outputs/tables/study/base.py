"""The register of a study's tables, and what they are all made from."""

from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa

from coablate.data import tables
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.design.experiment import Group, Treatment
from coablate_flows.design.texts import MadeArms
from coablate_flows.outputs.outcome import Outcome
from coablate_flows.results.rows import Row

_Maker = Callable[["StudyTables"], Iterable[Row]]

_MAKERS: dict[str, _Maker] = {}


def table(name: str) -> Callable[[_Maker], _Maker]:
    """Register the function that gives a table's rows. A row may have further keys."""
    return lambda make: _MAKERS.setdefault(name, make)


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

    def read(self, artifact: Artifact, file: str, schema: pa.Schema) -> list[Row]:
        """The rows of one of a step's files, or none if it lacks that file."""
        return list(self.artifacts.read_optional(artifact.files.get(file, ""), schema).to_pylist())

    def edited(self, kind: str | None = None) -> Iterator[tuple[Treatment, MadeArms]]:
        """The treatments that changed a text, or those of them with one kind of measurement."""
        for treatment, made in self.outcome.made.items():
            if made.by_seed and kind in (None, treatment.measured_by):
                yield treatment, made

    def removed(self, kind: str) -> dict[Treatment, pa.Table]:
        """The sentences that each treatment takes under the first seed, as `tables.MATCHES`."""
        if kind not in self._removed:
            self._removed[kind] = {
                treatment: self.artifacts.read_table(made.first.files["removed"], tables.MATCHES)
                for treatment, made in self.edited(kind)
            }
        return self._removed[kind]


def group_columns(group: Group) -> Row:
    return {"corpus": group.corpus, "dataset": group.dataset, "rule": group.intervention}

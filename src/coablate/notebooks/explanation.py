"""The folder that `explain` wrote, for Python."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from coablate.data.outputs import EXPLANATION_SCHEMAS, read_table
from coablate.errors import require
from coablate.libraries import library_versions
from coablate.notebooks.display import Figure, read_figures, top_of_report

_TABLES = ("influence", *EXPLANATION_SCHEMAS)


@dataclass(frozen=True, repr=False)
class Explanation:
    """Each table is a `pyarrow.Table`, under the name of its file."""

    influence: pa.Table
    sentences: pa.Table
    documents: pa.Table
    words: pa.Table
    kinds: pa.Table
    fields: pa.Table
    verification: pa.Table
    groups: pa.Table
    provenance: dict[str, Any]
    report: Path
    figures: dict[str, Figure]
    parts: pa.Table = field(default_factory=EXPLANATION_SCHEMAS["parts"].empty_table)
    control: pa.Table = field(default_factory=EXPLANATION_SCHEMAS["control"].empty_table)
    _html: str = field(default="", compare=False)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """A table that an older folder lacks is empty."""
        tables = {}
        for name, schema in EXPLANATION_SCHEMAS.items():
            path = folder / f"{name}.csv"
            tables[name] = read_table(path, schema) if path.exists() else schema.empty_table()
        return cls(
            influence=pq.read_table(folder / "influence.parquet"),
            **tables,
            provenance=json.loads((folder / "provenance.json").read_bytes()),
            report=folder / "report.html",
            figures=read_figures(folder),
            _html=top_of_report(folder / "report.html"),
        )

    def frame(self, table: str = "sentences") -> Any:
        """One of the tables, as a data frame of pandas."""
        require(table in _TABLES, f"There is no table {table!r}, but {', '.join(_TABLES)}.")
        library_versions("pandas")
        return getattr(self, table).to_pandas()

    def _repr_html_(self) -> str:
        return self._html

    def __repr__(self) -> str:
        return (
            f"<Explanation in {self.report.parent}: {', '.join(_TABLES)}, provenance, report, "
            "figures>"
        )

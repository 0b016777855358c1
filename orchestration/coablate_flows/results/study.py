"""Reads the folder that `run` or `import scores` wrote."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from coablate.data.outputs import PARQUET_SCHEMAS, SCHEMAS, parquet_files
from coablate.data.tables import MATCHES, to_rows
from coablate_flows.results.design import DESIGN, StudyRecord
from coablate_flows.results.details import STUDY_DETAILS, detail_file, read_detail
from coablate_flows.results.record import read_provenance
from coablate_flows.results.rows import (
    CellKey,
    Relation,
    Row,
    as_rows,
    cell_of,
    read_columns,
    read_rows,
    relation_of,
)
from coablate_flows.results.sentences import (
    SENTENCES_FILE,
    ChangedSentences,
    read_sentences,
)

Key = TypeVar("Key", bound=Hashable)
# In a line of removed.jsonl, it follows the keys that name the removal.
_AFTER_LABEL = b', "document": '

# They can have millions of rows.
_LARGE_TABLES = ("items", "knowledge_items", "rankings", "neighbours")

# Beside provenance.json, all that a study's report is made from.
STUDY_DATA = [
    *(f"{name}.csv" for name in SCHEMAS),
    "removed.jsonl",
    "knowledge_removed.jsonl",
    SENTENCES_FILE,
    *PARQUET_SCHEMAS,
    DESIGN,
    *map(detail_file, STUDY_DETAILS),
]


@dataclass(frozen=True)
class StudyFolder:
    design: StudyRecord
    # The provenance.
    record: dict[str, Any]
    # By a CSV file's name, without its ending.
    tables: dict[str, list[Row]]
    # The sentences that each cell and each blind arm loses under the first seed, as `MATCHES`.
    removed: dict[CellKey, pa.Table] = field(default_factory=dict)
    blind_removed: dict[Relation, pa.Table] = field(default_factory=dict)
    # Each concept's nearest traits, as `RANKINGS`.
    rankings: dict[Relation, pa.Table] = field(default_factory=dict)
    # By dataset, concept and trait.
    ratings: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)
    # By corpus, the titles of the documents that are quoted.
    titles: dict[str, dict[str, str]] = field(default_factory=dict)
    # By corpus and document, the fields of those.
    fields: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)
    # The concordance's lists.
    sentences: list[ChangedSentences] = field(default_factory=list)
    # By corpus and edit, the sentences that it inserts.
    inserted: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    # Some of the sentences that each route adds.
    route_samples: list[Row] = field(default_factory=list)
    # It is false once `without_text` has put labels in place of the corpus's text.
    has_text: bool = True
    # Each joins `tables` only once its rows are asked for.
    large_tables: dict[str, pa.Table] = field(default_factory=dict)
    # By name, the content of the files in `PARQUET_SCHEMAS`, which are unpacked a part at a time.
    parquet_files: dict[str, bytes] = field(default_factory=dict)

    def rows(self, table: str) -> list[Row]:
        """The rows of a CSV file. A table that is newer than the folder has none."""
        if table not in SCHEMAS:
            raise KeyError(f"there is no table {table!r}, but {', '.join(SCHEMAS)}")
        if table in self.large_tables and table not in self.tables:
            self.tables[table] = as_rows(self.large_tables[table])
        return self.tables.get(table, [])

    def columns(self, table: str) -> pa.Table:
        """A CSV file as a table of Arrow, for one that may be too large to go through in Python."""
        if table in self.large_tables:
            return self.large_tables[table]
        return pa.Table.from_pylist(self.rows(table), SCHEMAS[table])


def read_study(folder: Path) -> StudyFolder:
    design = StudyRecord.read(folder)
    tables = {
        name: read_rows(folder / f"{name}.csv", schema)
        for name, schema in SCHEMAS.items()
        if name not in _LARGE_TABLES and (folder / f"{name}.csv").exists()
    }
    details = read_detail(folder, "near_misses").to_pylist()
    for row, detail in zip(tables["near_misses"], details, strict=True):
        row.update(detail)
    cells = map(cell_of, tables["removals"])
    blinded = [(r.corpus, r.dataset) for r in design.relations if r.has_blind_arm]
    return StudyFolder(
        design,
        read_provenance(folder),
        tables,
        removed=_removed(folder, "removed", cell_of, cells),
        blind_removed=_removed(folder, "knowledge_removed", relation_of, blinded),
        sentences=read_sentences(folder),
        fields=_fields(folder),
        rankings=_rankings(folder, design),
        ratings=_ratings(folder),
        titles=_titles(folder),
        inserted=_inserted(folder),
        route_samples=read_detail(folder, "route_samples").to_pylist(),
        large_tables={
            name: read_columns(folder / f"{name}.csv", SCHEMAS[name])
            for name in _LARGE_TABLES
            if (folder / f"{name}.csv").exists()
        },
        parquet_files=parquet_files(folder),
    )


def _removed(
    folder: Path, name: str, key_of: Callable[[Row], Key], keys: Iterable[Key]
) -> dict[Key, pa.Table]:
    """The sentences of a file of JSON lines, by key. Those of one key follow each other."""
    removed = dict.fromkeys(keys, MATCHES.empty_table())
    spans, start = read_detail(folder, name)["spans"], 0
    without_spans = MATCHES.remove(MATCHES.get_field_index("spans"))
    # An edit has the same sentences under every paradigm, and they are parsed once.
    parsed: dict[tuple[bytes, ...], pa.Table] = {}
    with (folder / f"{name}.jsonl").open("rb") as lines:
        halves = (line.partition(_AFTER_LABEL) for line in lines)
        for label, of_label in groupby(halves, itemgetter(0)):
            endings = tuple(ending for *_, ending in of_label)
            if endings not in parsed:
                rows = [json.loads(label + _AFTER_LABEL + ending) for ending in endings]
                parsed[endings] = pa.Table.from_pylist(rows, without_spans)
            table, key = parsed[endings], key_of(json.loads(label + b"}"))
            removed[key] = table.append_column("spans", spans.slice(start, len(table)))
            start += len(table)
    return removed


def _rankings(folder: Path, design: StudyRecord) -> dict[Relation, pa.Table]:
    table = read_detail(folder, "rankings")
    return {
        (relation.corpus, relation.dataset): table.filter(
            (pc.field("corpus") == relation.corpus) & (pc.field("dataset") == relation.dataset)
        ).drop_columns(["corpus", "dataset"])
        for relation in design.relations
    }


def _ratings(folder: Path) -> dict[str, dict[str, dict[str, float]]]:
    ratings: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    for dataset, concept, trait, rating in to_rows(read_detail(folder, "ratings")):
        ratings[dataset].setdefault(concept, {})[trait] = rating
    return dict(ratings)


def _titles(folder: Path) -> dict[str, dict[str, str]]:
    titles: dict[str, dict[str, str]] = defaultdict(dict)
    for corpus, document, title in to_rows(read_detail(folder, "titles")):
        titles[corpus][document] = title
    return dict(titles)


def _fields(folder: Path) -> dict[str, dict[str, dict[str, str]]]:
    fields: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    for corpus, document, name, value in to_rows(read_detail(folder, "fields")):
        fields[corpus].setdefault(document, {})[name] = value
    return dict(fields)


def _inserted(folder: Path) -> dict[tuple[str, str], list[str]]:
    inserted = defaultdict(list)
    for corpus, edit, text in to_rows(read_detail(folder, "inserted")):
        inserted[corpus, edit].append(text)
    return dict(inserted)

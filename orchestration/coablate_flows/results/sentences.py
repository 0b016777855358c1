"""sentences.parquet: the sentences that each change to the text concerns, under the first seed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from coablate.data.arms import PLACEBOS
from coablate.data.tables import MATCHES
from coablate_flows.results.design import BLIND_KIND, StudyRecord
from coablate_flows.results.rows import ANY_TRAIT, CellKey, Relation, Row, cell_of

SENTENCES_FILE = "sentences.parquet"
# The values of its column `list`.
LOST, OF_PLACEBO, NEAR_MISSES = "lost", "placebo", "near-misses"

_TEXT, _TEXTS = pa.string(), pa.list_(pa.string())
# The columns that name a list. Each list is one row group.
LIST_KEY = pa.schema(
    [
        ("corpus", _TEXT),
        ("datasets", _TEXTS),
        ("rule", _TEXT),
        ("dose", pa.float64()),
        *((name, _TEXT) for name in ("replacement", "second_order", "route", "list")),
    ]
)
LISTED_SENTENCES = pa.schema(
    [
        *MATCHES,
        # The terms that each span stands for, joined by `|`.
        ("span_terms", _TEXTS),
        ("concepts", _TEXTS),
        # The route that first takes it, and why a near miss was kept.
        *((name, _TEXT) for name in ("added_by", "reason")),
        # Each is empty if there is no such sentence, and null if it was not kept.
        *((name, _TEXT) for name in ("before", "after", "replaced_by")),
    ]
)


@dataclass(frozen=True)
class ChangedSentences:
    """The lists of one change to the text."""

    # One for each dataset that shares it.
    cells: list[CellKey]
    # If it is a step of the ladder, the route that it adds.
    route: str = ""
    # By a value of `list`. In a folder without the file, a table has only some of the columns.
    lists: dict[str, pa.Table] = field(default_factory=dict)


def list_of_arm(arm: str) -> str:
    """The list that has the sentences which an arm loses."""
    return OF_PLACEBO if arm in PLACEBOS else LOST


def read_sentences(folder: Path) -> list[ChangedSentences]:
    found: dict[tuple[CellKey, ...], ChangedSentences] = {}
    with (
        (folder / SENTENCES_FILE).open("rb") as file,
        pq.ParquetFile(file, pre_buffer=False) as stored,
    ):
        for number in range(stored.num_row_groups):
            table = stored.read_row_group(number, use_threads=False)
            [key] = table.select(LIST_KEY.names).slice(0, 1).to_pylist()
            cells = [cell_of(key | {"dataset": dataset}) for dataset in key["datasets"]]
            changed = found.setdefault(tuple(cells), ChangedSentences(cells, key["route"]))
            changed.lists[key["list"]] = table.drop_columns(LIST_KEY.names)
    return list(found.values())


def from_other_files(
    design: StudyRecord,
    removed: Mapping[CellKey, pa.Table],
    blind_removed: Mapping[Relation, pa.Table],
    near_misses: Iterable[Row],
) -> list[ChangedSentences]:
    """What a folder without the file has: the lost sentences, and a sample of the near misses."""
    blind = next((i.replacement for i in design.interventions if i.kind == BLIND_KIND), "")
    lost = {
        CellKey(*relation, ANY_TRAIT, 1.0, blind, 0): table
        for relation, table in blind_removed.items()
    }
    missed = defaultdict(list)
    for row in near_misses:
        pairs = [[row["concept"], row["trait"]]] if row["concept"] else []
        missed[cell_of(row)].append(row | {"pairs": pairs})
    schema = pa.schema([*MATCHES, ("reason", _TEXT)])
    found: dict[object, ChangedSentences] = {}
    for cell, table in (lost | dict(removed)).items():
        # An edit has the same sentences under every paradigm.
        key = cell if design.datasets[cell.dataset].has_traits else cell._replace(dataset="")
        if key not in found:
            lists = {LOST: table, NEAR_MISSES: pa.Table.from_pylist(missed[cell], schema)}
            found[key] = ChangedSentences([], lists={n: t for n, t in lists.items() if len(t)})
        found[key].cells.append(cell)
    return list(found.values())

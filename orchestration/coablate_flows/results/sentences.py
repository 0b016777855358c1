"""sentences.parquet: the sentences that each change to the text concerns, under the first seed."""

from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from coablate.data.arms import PLACEBOS
from coablate.data.tables import MATCHES
from coablate_flows.results.rows import CellKey, cell_of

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
    # By a value of `list`.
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

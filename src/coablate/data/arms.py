"""Which sentences an arm has, and the seeded ranks behind every choice among sentences."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from coablate.data import tables
from coablate.errors import require
from coablate.store.artifacts import Artifacts
from coablate.v1.text_pb2 import Split

Ids = NDArray[np.int64]
Ranks = NDArray[np.uint64]
Mask = NDArray[np.bool_]

# The arms. `without` and `placebo` belong to a rule, and the blind ones to a dataset.
ARMS = WITH, WITHOUT, PLACEBO, BLIND, BLIND_PLACEBO = (
    "with",
    "without",
    "placebo",
    "blind",
    "blind_placebo",
)
PLACEBOS = (PLACEBO, BLIND_PLACEBO)
# The one arm of an edit that inserts sentences, beside its own `with`.
INSERTED = "inserted"
# The one arm of an edit that rewrites sentences, beside `with`.
REWRITTEN = "rewritten"

# In an overlay, in place of a replacement's id: the sentence's place stays empty.
EMPTY = -1
# The ids of inserted sentences count down from here.
FIRST_INSERTED = -2
# A split's `drawn` may have so many numbers, two for each stretch of documents.
MAX_DRAWN = 1_000_000


class Purpose(IntEnum):
    """What a random rank is for, which keeps choices independent. Never change the numbers."""

    SPLIT = 1
    ORDER = 2
    DRAW = 3
    DOSE = 4
    LOOKALIKE = 5
    HELD_OUT = 6
    DOCUMENTS = 7


def of_step(name: str, step: str) -> str:
    """The name that an arm or a question has in a ladder's step, such as `blind/peers`."""
    return f"{name}/{step}" if step else name


def without_step(label: str) -> tuple[str, str]:
    """The arm or the question, and the step. That is empty for the plain blind removal."""
    name, _, step = label.partition("/")
    return name, step


def _mix(values: Ranks) -> Ranks:
    """One step of SplitMix64. It is a bijection, so two sentences never tie."""
    values = values + np.uint64(0x9E3779B97F4A7C15)
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def random_ranks(ids: Ids, split: Split, purpose: Purpose) -> Ranks:
    """A uniform 64-bit number per sentence, whatever shard it is in."""
    salt = _mix(np.array([split.seed << 8 | purpose], dtype=np.uint64))
    return _mix(_mix(ids.astype(np.uint64)) ^ salt)


def in_draw(ids: Ids, split: Split) -> Mask:
    """Which sentences are in the split's documents. Without a draw, all are."""
    if not split.drawn:
        return np.ones(len(ids), bool)
    bounds = np.fromiter(split.drawn, np.int64, len(split.drawn))
    inside: Mask = bounds.searchsorted(tables.passage_of(ids), "right") % 2 == 1
    return inside


def in_reserve(ids: Ids, split: Split) -> Mask:
    return in_draw(ids, split) & _is_held_back(ids, split)


def in_main_part(ids: Ids, split: Split) -> Mask:
    """It is not the opposite of `in_reserve`, since a sentence that was not drawn is in neither."""
    return in_draw(ids, split) & ~_is_held_back(ids, split)


def _is_held_back(ids: Ids, split: Split) -> Mask:
    return random_ranks(ids, split, Purpose.SPLIT) < np.uint64(int(split.reserve * 2**64))


def among(ids: Ids, wanted: Ids) -> Mask:
    """Which of a shard's ids are wanted. It costs little for the ids of other shards."""
    low, high = ids.min(initial=2**62), ids.max(initial=0)
    near = np.sort(wanted[(low <= wanted) & (wanted <= high)])
    if not len(near):
        return np.zeros(len(ids), bool)
    found: Mask = near[near.searchsorted(ids).clip(max=len(near) - 1)] == ids
    return found


def check_split(split: Split) -> None:
    require(0 < split.reserve < 1, "split.reserve must be above 0 and below 1.")
    count = len(split.drawn)
    require(count <= MAX_DRAWN, f"split.drawn has {count:,} entries. The limit is {MAX_DRAWN:,}.")
    require(
        count % 2 == 0 and (np.diff(np.fromiter(split.drawn, np.int64, count)) > 0).all(),
        "split.drawn must be an even count of rising numbers.",
    )


def read_overlay(artifacts: Artifacts, digest: str) -> tuple[pa.Table, pa.Table]:
    """An overlay's rows that replace a sentence, and its rows that bring an inserted one."""
    table = tables.INSERTING_OVERLAY.empty_table()
    if digest:
        with artifacts.open_table(digest, tables.OVERLAY) as file:
            table = file.read(use_threads=False)
    if not set(tables.INSERTING_OVERLAY.names) <= set(table.column_names):
        return table.select(tables.OVERLAY.names), tables.INSERTING_OVERLAY.empty_table()
    is_new = pc.field("words").is_valid()
    return table.filter(~is_new).select(tables.OVERLAY.names), table.filter(is_new)


@dataclass(frozen=True)
class Arm:
    """The main part of a corpus under an overlay: `replacements[i]` stands in for `removed[i]`."""

    split: Split
    removed: Ids
    replacements: Ids

    @classmethod
    def from_overlay(cls, split: Split, overlay: pa.Table) -> "Arm":
        return cls(split, overlay["removed"].to_numpy(), overlay["replacement"].to_numpy())

    @property
    def filled(self) -> int:
        """The number of places that get another sentence, and so do not stay empty."""
        return int((self.replacements != EMPTY).sum())

    def has(self, ids: Ids) -> Mask:
        """Which of these sentences are trained on."""
        stays = in_main_part(ids, self.split) & ~among(ids, self.removed)
        return among(ids, self.replacements) | stays

"""The inventory of a store, and the choice of files that `store gc` deletes."""

import re
import time
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import NamedTuple, Self

from coablate.store import Store, StoreEntry
from coablate.store.artifacts import blob_key
from coablate.store.manifests import read_manifest
from coablate.store.runs import Run, gather_runs, read_stored
from coablate_flows.stack.bundles import RESULTS

# Blobs that no manifest names, unfinished writes, and manifests that cannot be used.
LOOSE = "loose"
RECORDS = "run records"
_SECONDS_IN_A_DAY = 24 * 3600
_THREADS = 8
# A bucket may hold other people's objects too. The last kind is a draft of the folder store.
_OWN_KEY = re.compile(
    r"(blobs|recipes)/([0-9a-f]{2})/(\2[0-9a-f]{62}(\.json)?|\.\w{8})"
    r"|runs/[0-9a-f-]{36}/(\d{19}\.json|\.\w{8})"
)


def _our_entries(store: Store, folder: str) -> list[StoreEntry]:
    return [entry for entry in store.entries(folder) if _OWN_KEY.fullmatch(entry.key)]


class StoredStep(NamedTuple):
    kind: str
    blobs: list[str]


class Holding(NamedTuple):
    kind: str
    steps: int
    files: int
    bytes: int


@dataclass(frozen=True)
class Inventory:
    taken: float
    entries: dict[str, StoreEntry]
    # By the key of its manifest. Only those that are whole.
    steps: dict[str, StoredStep]
    runs: list[Run]

    @classmethod
    def take(cls, store: Store) -> Self:
        taken, steps = time.time(), {}
        manifests, blobs = _our_entries(store, "recipes"), _our_entries(store, "blobs")
        entries = {entry.key: entry for entry in (*manifests, *blobs)}
        read = partial(read_stored, store)
        with ThreadPoolExecutor(_THREADS) as pool:
            for entry, stored in zip(manifests, pool.map(read, manifests), strict=True):
                if manifest := read_manifest(stored, PurePosixPath(entry.key).stem):
                    named = list(map(blob_key, manifest.artifact.files.values()))
                    there = [key for key in named if key in entries]
                    # What is left of a run's results cannot be made again, so it still counts.
                    if there == named or manifest.step == RESULTS:
                        steps[entry.key] = StoredStep(manifest.step, there)
            # Last, to know as well as can be what running studies use.
            parts = _our_entries(store, "runs")
            runs = gather_runs(zip(parts, pool.map(read, parts), strict=True))
        return cls(taken, entries | {part.key: part for part in parts}, steps, runs)

    def with_blobs(self, keys: Iterable[str]) -> set[str]:
        """The given keys that exist, with the blobs that their manifests name."""
        there = self.entries.keys() & keys
        return there.union(*(self.steps[key].blobs for key in there if key in self.steps))

    def size(self, keys: Iterable[str]) -> int:
        return sum(self.entries[key].size for key in keys)

    def holdings(self, keys: Iterable[str]) -> list[Holding]:
        """Count files and bytes by kind of step. A shared blob counts for one kind only."""
        kinds = {part.key: RECORDS for run in self.runs for part in run.parts}
        for key, step in sorted(self.steps.items()):
            kinds.update(dict.fromkeys([key, *step.blobs], step.kind))
        by_kind = defaultdict(list)
        for key in keys:
            by_kind[kinds.get(key, LOOSE)].append(key)
        return [
            Holding(kind, len(self.steps.keys() & of_kind), len(of_kind), self.size(of_kind))
            for kind, of_kind in sorted(by_kind.items())
        ]

    def garbage(self, unused_days: float | None) -> list[str]:
        """The keys to delete: manifests first, so that no step looks finished without its files."""
        cutoff = self.taken - _SECONDS_IN_A_DAY * (1 if unused_days is None else unused_days)
        running = [run for run in self.runs if run.state == "running"]
        # A running study's new steps need no record.
        new_since = min([cutoff, *(run.started for run in running)])
        kept = {key for key, entry in self.entries.items() if entry.written >= new_since}
        for run in self.runs:
            is_open = run.state == "running" or run.is_awaited
            if unused_days is None or is_open or run.last_active >= cutoff:
                kept.update(run.uses, (part.key for part in run.parts))
        kept.update(
            key for key, step in self.steps.items() if unused_days is None or step.kind == RESULTS
        )
        unwanted = self.entries.keys() - self.with_blobs(kept)
        return sorted(unwanted, key=lambda key: (not key.startswith("recipes/"), key))

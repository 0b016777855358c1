"""Each run notes in the store what it uses, so that `store gc` can leave that alone.

A store's files never change, so a record is a series of parts: `runs/ID/TIME.json`.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from coablate.errors import CoablateError
from coablate.settings import Settings
from coablate.store import Store, StoreEntry
from coablate.store.artifacts import Artifacts
from coablate.store.manifests import sealed, unsealed

_SECONDS_BETWEEN_PARTS = 5
_SECONDS_BETWEEN_SIGNS_OF_LIFE = 600
_SECONDS_UNTIL_DEAD = 3600
# The store does not hear of a run that is cancelled while it waits.
_SECONDS_IN_A_QUEUE = 30 * 24 * 3600


class RunRecorder:
    def __init__(self, settings: Settings, run_id: str, name: str) -> None:
        self._settings = settings
        self._run_id = run_id
        self._name = name
        self._unwritten: set[str] = set()
        self._written: set[str] = set()
        self._last_part = 0.0
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._keep_writing, daemon=True)

    @cached_property
    def _artifacts(self) -> Artifacts:
        return Artifacts.from_settings(self._settings, patient=False)

    def use(self, key: str) -> None:
        if key not in self._written:
            self._unwritten.add(key)

    def __enter__(self) -> Self:
        self._write_part()
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._ended.set()
        self._thread.join()
        self._write_part()

    def _keep_writing(self) -> None:
        while not self._ended.wait(_SECONDS_BETWEEN_PARTS):
            if self._unwritten or time.time() - self._last_part > _SECONDS_BETWEEN_SIGNS_OF_LIFE:
                self._write_part()

    def _write_part(self) -> None:
        uses = self._unwritten.copy()
        part = {"name": self._name, "uses": sorted(uses), "ended": self._ended.is_set()}
        # The run's own steps report a store that does not work, and the next part has these too.
        with suppress(CoablateError, OSError):
            self._artifacts.create(_part_key(self._run_id), sealed(part))
            self._written |= uses
            self._unwritten -= uses
            self._last_part = time.time()


def record_queued(artifacts: Artifacts, run_id: str, name: str, uses: Iterable[str]) -> None:
    """Note what a run will need, before any worker has taken it up."""
    part = {"name": name, "uses": sorted(uses), "ended": False, "queued": True}
    artifacts.create(_part_key(run_id), sealed(part))


def _part_key(run_id: str) -> str:
    return f"runs/{run_id}/{time.time_ns()}.json"


@dataclass
class Run:
    id: str = ""
    name: str = ""
    # The keys of manifests, and of the blobs that it put there itself.
    uses: set[str] = field(default_factory=set)
    ended: bool = False
    # Whether it was given to the stack, and whether any process has worked on it.
    queued: bool = False
    begun: bool = False
    parts: list[StoreEntry] = field(default_factory=list)

    @property
    def started(self) -> float:
        return min(part.written for part in self.parts)

    @property
    def last_active(self) -> float:
        return max(part.written for part in self.parts)

    @property
    def is_awaited(self) -> bool:
        """Whether a worker may yet take it up, for the first time or after another has died."""
        is_recent = time.time() - self.last_active < _SECONDS_IN_A_QUEUE
        return self.queued and not self.ended and is_recent

    @property
    def state(self) -> str:
        if self.ended:
            return "ended"
        if not self.begun and self.is_awaited:
            return "queued"
        return "running" if time.time() - self.last_active < _SECONDS_UNTIL_DEAD else "killed"


def read_stored(store: Store, entry: StoreEntry) -> bytes:
    """An entry's bytes, or none if it has been deleted since it was listed."""
    with suppress(FileNotFoundError), store.open(entry.key) as file:
        return file.read()
    return b""


def gather_runs(parts: Iterable[tuple[StoreEntry, bytes]]) -> list[Run]:
    """Join the parts of records into runs, the oldest first."""
    runs: dict[str, Run] = defaultdict(Run)
    for entry, stored in sorted(parts):
        run_id = entry.key.split("/")[1]
        run = runs[run_id]
        run.id = run_id
        run.parts.append(entry)
        if part := unsealed(stored):
            # A quick worker may write its parts first.
            if part.get("queued"):
                run.name, run.queued = run.name or part["name"], True
            else:
                run.name, run.ended, run.begun = part["name"], part["ended"], True
            run.uses.update(part["uses"])
    return sorted(runs.values(), key=lambda run: run.started)

"""Lets a finished stage be found with a few look-ups, however many shards it has.

A series is those of a stage's steps whose subjects differ only in a last number, such as a shard's.
Their requests differ only in the blobs that they name, so the first one's key has the versions of
all. A long series gets a record, which holds its steps' artifacts.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from google.protobuf.message import Message

from coablate.errors import CoablateError
from coablate.rpc.client import Client
from coablate.store.artifacts import Artifacts, Recipe
from coablate.v1.jobs_pb2 import Artifact

# Fewer steps are quick to look up one by one, and fewer files to check.
LONG = 64
_ARTIFACTS = pa.schema([("artifact", pa.binary())])


class StageRecords:
    """The blobs that a record names are taken on trust, until one turns out to be lost."""

    def __init__(self, artifacts: Artifacts, client: Client) -> None:
        self._artifacts, self._client = artifacts, client
        self._records: set[str] = set()
        self._unchecked_steps: set[str] = set()

    def series(self, requests: Mapping[Any, Message]) -> Iterator[tuple[Recipe, list[Any]]]:
        """Each long series, as the recipe of its record and its subjects."""
        found = defaultdict(list)
        for subject in (key for key in requests if isinstance(key[-1], int)):
            found[subject[:-1]].append(subject)
        for subjects in (series for series in found.values() if len(series) >= LONG):
            digest = hashlib.sha256()
            for subject in subjects:
                request = requests[subject].SerializeToString(deterministic=True)
                digest.update(len(request).to_bytes(8) + request)
            first = self._client.look_up(requests[subjects[0]]).key
            yield Recipe("stage", 1, {"first": first, "all": digest.hexdigest()}, {}), subjects

    def read(self, recipe: Recipe) -> list[Artifact] | None:
        if (record := self._artifacts.find(recipe)) is None:
            return None
        try:
            table = self._artifacts.read_table(record.files["steps"], _ARTIFACTS)
        except CoablateError as error:
            if error.is_lost_blob:
                return None
            raise
        self._records.add(recipe.key)
        return list(map(Artifact.FromString, table["artifact"].to_pylist()))

    def write(self, recipe: Recipe, steps: Sequence[Artifact]) -> None:
        # A library has been upgraded under a running server.
        if steps[0].key != recipe.inputs["first"]:
            return
        serialised = [step.SerializeToString(deterministic=True) for step in steps]
        digest = self._artifacts.put_table(pa.table([serialised], schema=_ARTIFACTS))
        self._artifacts.publish(recipe, Artifact(files={"steps": digest}))
        self._records.add(recipe.key)

    def find_step(self, recipe: Recipe) -> Artifact | None:
        """As `Artifacts.find`, for one step that may have files for every shard."""
        artifact = self._artifacts.recorded(recipe.key)
        if artifact is None or len(artifact.files) < LONG:
            return self._artifacts.find(recipe)
        self._unchecked_steps.add(recipe.key)
        return artifact

    @contextmanager
    def on_trust(self) -> Iterator[None]:
        """If a blob turns out to be lost in here, the next attempt checks every step."""
        try:
            yield
        except CoablateError as error:
            if error.is_lost_blob:
                broken = {k for k in self._unchecked_steps if not self._artifacts.find_key(k)}
                for key in self._records | broken:
                    self._artifacts.forget(key)
            raise

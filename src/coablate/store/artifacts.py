"""Immutable artifacts: blobs by their digest, and one manifest per recipe key.

This is the whole of caching and resuming. A manifest is written after its blobs, so a step that
was killed leaves nothing that a later run would take for a result.
"""

import hashlib
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from grpc import StatusCode

from coablate.errors import CoablateError, InputError
from coablate.settings import Settings
from coablate.store import Store, open_store
from coablate.store.manifests import Recipe as Recipe
from coablate.store.manifests import read_manifest, write_manifest
from coablate.v1.jobs_pb2 import Artifact

_DIGEST = re.compile("[0-9a-f]{64}")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of_files(files: Iterable[Path]) -> str:
    """A short digest, for a model that has no version. An unchanged file is read only once."""
    digests = (_unchanged_digest(file, file.stat().st_mtime_ns) for file in files)
    return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]


@cache
def _unchanged_digest(file: Path, modified: int) -> str:
    return file_digest(file)


def check_digest(digest: str, field: str, what: str = "a blob's digest") -> None:
    if not _DIGEST.fullmatch(digest):
        raise InputError(f"{field} must be {what}: 64 lower-case hexadecimal digits.")


def blob_key(digest: str) -> str:
    check_digest(digest, "A reference")
    return f"blobs/{digest[:2]}/{digest}"


def manifest_key(key: str) -> str:
    check_digest(key, "A reference", "a recipe key")
    return f"recipes/{key[:2]}/{key}.json"


class Artifacts:
    def __init__(self, store: Store, scratch: Path) -> None:
        self._store = store
        self._scratch = scratch
        # Called with the key of each blob that is put, and of each manifest that is looked for.
        self.on_use: Callable[[str], None] = lambda key: None

    @classmethod
    def from_settings(cls, settings: Settings, patient: bool = True) -> "Artifacts":
        return cls(open_store(settings, patient), settings.scratch())

    def put_file(self, path: Path) -> str:
        digest = file_digest(path)
        self.on_use(blob_key(digest))
        if not self._store.exists(blob_key(digest)):
            self._store.create(blob_key(digest), path)
        return digest

    def put_table(self, table: pa.Table) -> str:
        with tempfile.NamedTemporaryFile(dir=self._scratch) as file:
            pq.write_table(table, file.name, compression="zstd")
            return self.put_file(Path(file.name))

    def put_bytes(self, content: bytes) -> str:
        with tempfile.NamedTemporaryFile(dir=self._scratch) as file:
            file.write(content)
            file.flush()
            return self.put_file(Path(file.name))

    @contextmanager
    def open(self, digest: str) -> Iterator[BinaryIO]:
        key = blob_key(digest)
        try:
            file = self._store.open(key)
        except FileNotFoundError:
            message = f"{key} is not in the store."
            raise CoablateError(message, StatusCode.NOT_FOUND, digest) from None
        with file:
            if hashlib.file_digest(file, "sha256").hexdigest() != digest:  # type: ignore[call-overload]
                # The step that made it then no longer counts as finished.
                self._store.delete(key)
                raise CoablateError(
                    f"{key} in the store was damaged, and has been deleted. Run again.",
                    StatusCode.DATA_LOSS,
                    digest,
                )
            file.seek(0)
            yield file

    @contextmanager
    def open_table(self, digest: str, schema: pa.Schema) -> Iterator[pq.ParquetFile]:
        """Open a Parquet blob, which must have at least the schema's columns."""
        wrong_kind = InputError(
            f"Blob {digest} is not a table of {', '.join(schema.names)}.", digest
        )
        with self.open(digest) as file:
            try:
                # Pre-buffering reads on Arrow's threads, which need the GIL to free what a Python
                # file gave them. One that does so as the interpreter ends aborts the process.
                table = pq.ParquetFile(file, pre_buffer=False)
            except pa.ArrowInvalid:
                raise wrong_kind from None
            if not set(schema.names) <= set(table.schema_arrow.names):
                raise wrong_kind
            yield table

    def read_table(self, digest: str, schema: pa.Schema, *columns: str) -> pa.Table:
        """A blob's table, or only the named columns of it."""
        with self.open_table(digest, schema) as table:
            return table.read(list(columns or schema.names), use_threads=False)

    def read_optional(self, digest: str, schema: pa.Schema) -> pa.Table:
        """Read a blob's table. An empty digest stands for an empty table."""
        return self.read_table(digest, schema) if digest else schema.empty_table()

    def find(self, recipe: Recipe) -> Artifact | None:
        return self.find_key(recipe.key)

    def find_key(self, key: str) -> Artifact | None:
        """The finished artifact, unless it is damaged or one of its blobs has been deleted."""
        artifact = self.recorded(key)
        if artifact is None:
            return None
        is_whole = all(self._store.exists(blob_key(digest)) for digest in artifact.files.values())
        return artifact if is_whole else None

    def recorded(self, key: str) -> Artifact | None:
        """The artifact in a manifest, whether or not its blobs are still there."""
        self.on_use(manifest_key(key))
        try:
            with self._store.open(manifest_key(key)) as file:
                manifest = read_manifest(file.read(), key)
        except FileNotFoundError:
            return None
        return manifest.artifact if manifest else None

    def forget(self, key: str) -> None:
        """Delete a manifest, and leave its blobs."""
        self._store.delete(manifest_key(key))

    def publish(self, recipe: Recipe, artifact: Artifact) -> Artifact:
        """Record the artifact. If another writer was first, return that one's instead."""
        key, manifest = manifest_key(recipe.key), write_manifest(recipe, artifact)
        if not self.create(key, manifest) and not self.find(recipe):
            self._store.delete(key)
            self.create(key, manifest)
        if published := self.find(recipe):
            return published
        raise CoablateError(
            f"A blob of {key} was deleted from the store as it was written. Run again.",
            StatusCode.DATA_LOSS,
        )

    def create(self, key: str, content: bytes) -> bool:
        with tempfile.NamedTemporaryFile(dir=self._scratch) as file:
            file.write(content)
            file.flush()
            return self._store.create(key, Path(file.name))

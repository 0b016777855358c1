"""A place for files that are written once: a folder, or a bucket of MinIO or another S3 server."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import BinaryIO, Protocol

from coablate.settings import Settings
from coablate.store.folder import FolderStore


class Store(Protocol):
    def create(self, key: str, source: Path) -> bool:
        """Store a file whole or not at all. If the key is taken, change nothing and say False."""

    def exists(self, key: str) -> bool: ...

    def open(self, key: str) -> AbstractContextManager[BinaryIO]:
        """A seekable file. Raises FileNotFoundError if the key is not taken."""


def open_store(settings: Settings) -> Store:
    if settings.s3_url is None:
        return FolderStore(settings.home / "store")
    from coablate.store.s3 import S3Store

    return S3Store(settings)

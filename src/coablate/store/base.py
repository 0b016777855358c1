"""The interface of a store."""

from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol


class StoreEntry(NamedTuple):
    key: str
    size: int
    # In seconds since 1970.
    written: float


class Store(Protocol):
    def create(self, key: str, source: Path) -> bool:
        """Store a file whole or not at all. If the key is taken, change nothing and say False."""

    def exists(self, key: str) -> bool: ...

    def open(self, key: str) -> BinaryIO:
        """Open a seekable file. Raises FileNotFoundError if there is none under the key."""

    def delete(self, key: str) -> None:
        """Delete a file, if there is one."""

    def entries(self, folder: str) -> list[StoreEntry]:
        """The entries whose keys begin with the folder's name and a slash."""

"""A store in a folder of this machine."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from coablate.store.base import StoreEntry


class FolderStore:
    def __init__(self, root: Path) -> None:
        self._root = root

    def create(self, key: str, source: Path) -> bool:
        target = self._root / key
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=target.parent, prefix=".") as draft:
            with source.open("rb") as content:
                shutil.copyfileobj(content, draft)
            draft.flush()
            os.fsync(draft.fileno())
            os.fchmod(draft.fileno(), 0o444)
            try:
                # Unlike a rename, a link never replaces what another writer has put there.
                os.link(draft.name, target)
            except FileExistsError:
                return False
        return True

    def exists(self, key: str) -> bool:
        return (self._root / key).is_file()

    def open(self, key: str) -> BinaryIO:
        return (self._root / key).open("rb")

    def delete(self, key: str) -> None:
        (self._root / key).unlink(missing_ok=True)

    def entries(self, folder: str) -> list[StoreEntry]:
        """List a folder's files, including the drafts that a killed writer has left."""
        entries = []
        for path in (self._root / folder).rglob("*"):
            with suppress(FileNotFoundError):
                if path.is_file():
                    key, status = path.relative_to(self._root).as_posix(), path.stat()
                    entries.append(StoreEntry(key, status.st_size, status.st_mtime))
        return entries

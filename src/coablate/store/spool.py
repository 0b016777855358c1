"""Tables that are kept in a temporary file, to be gone through many times in little memory."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

_ON_ONE_THREAD = pa.ipc.IpcReadOptions(use_threads=False)


class Spool:
    def __init__(self, path: Path) -> None:
        self._path = path

    def add(self, table: pa.Table) -> None:
        with self._path.open("ab") as file, pa.ipc.new_stream(file, table.schema) as stream:
            stream.write(table)

    def __iter__(self) -> Iterator[pa.Table]:
        if self._path.exists():
            with pa.OSFile(str(self._path)) as file:
                while file.tell() < file.size():
                    yield pa.ipc.open_stream(file, options=_ON_ONE_THREAD).read_all()

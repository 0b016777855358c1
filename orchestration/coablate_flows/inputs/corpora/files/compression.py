"""Decompresses files, and refuses those that are damaged or expand too far."""

import io
import lzma
import sys
import tarfile
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from xopen import xopen

from coablate.errors import InputError
from coablate_flows.inputs.corpora.files.layouts import uncompressed_name
from coablate_flows.inputs.corpora.limits import (
    EXPANSION_STRETCH_BYTES,
    MAX_EXPANSION,
    expands_too_far,
)

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError

BLOCK_BYTES = 1 << 18
_DAMAGE = (
    *(OSError, EOFError, lzma.LZMAError, zlib.error, ZstdError),
    *(tarfile.TarError, zipfile.BadZipFile),
)


@contextmanager
def naming_damage(where: object) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{where} does not exist. Check the path.") from None
    except _DAMAGE as error:
        raise InputError(
            f"Cannot read {where}: {error}. If it is damaged or cut short, get it again."
        ) from None


def decompress(stored: IO[bytes], where: str) -> io.BufferedReader:
    """The content of a file, compressed or not. Its first block can be peeked at."""
    return io.BufferedReader(_Content(stored, where), BLOCK_BYTES)


class _Stored(io.RawIOBase):
    """A compressed file that counts the bytes read from it."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file = file
        # xopen goes by the name's ending, and failing that by the first bytes.
        self.name = name.lower()
        self.taken = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._file.read(len(buffer))
        buffer[: len(block)] = block
        self.taken += len(block)
        return len(block)


class _Content(io.RawIOBase):
    """The decompressed bytes of a file, checked for damage and for expanding too far."""

    def __init__(self, stored: IO[bytes], where: str) -> None:
        self._where = where
        self._stored = _Stored(stored, where)
        self._buffered = io.BufferedReader(self._stored)
        self._ahead: deque[bytes] = deque()
        with naming_damage(where):
            # gzip takes an empty file for an empty text.
            if uncompressed_name(where) != where and not self._buffered.peek(1):
                raise EOFError("it has no bytes")
            self._content = xopen(self._buffered, "rb", threads=0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._ahead:
            with naming_damage(self._where):
                self._read_ahead()
        block = self._ahead.popleft() if self._ahead else b""
        if len(block) > len(buffer):
            self._ahead.appendleft(block[len(buffer) :])
            block = block[: len(buffer)]
        buffer[: len(block)] = block
        return len(block)

    def _read_ahead(self) -> None:
        """Hold back what expands suspiciously, so that a bomb is refused before it is parsed."""
        start, held = self._stored.taken, 0
        while block := self._content.read(BLOCK_BYTES):
            self._ahead.append(block)
            held += len(block)
            if held <= (self._stored.taken - start) * MAX_EXPANSION:
                return
            if held > EXPANSION_STRETCH_BYTES:
                raise expands_too_far(self._where)
        # bzip2 and xz stop silently at a later stream whose beginning is damaged.
        if self._buffered.read(1):
            raise OSError("its compressed data ends before the file does")

"""Opens a corpus's file as one stream of bytes, or as one for each file in a tar archive."""

import tarfile
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from io import BufferedReader
from pathlib import PurePosixPath
from typing import Self

from coablate.errors import InputError
from coablate_flows.inputs.corpora.files.compression import BLOCK_BYTES, decompress, naming_damage
from coablate_flows.inputs.corpora.files.finding import CorpusFile
from coablate_flows.inputs.corpora.files.layouts import (
    check_copies,
    is_hidden,
    read_twice,
    reason_to_skip,
    uncompressed_name,
)
from coablate_flows.inputs.corpora.limits import MAX_LINE_BYTES, too_long
from coablate_flows.inputs.corpora.recognition import candidates
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.textfiles import Decoder

_TAR_MARKS = (b"ustar\0", b"ustar ")
_TAR_MARK_AT = 257
_COMPARED_BYTES = 512


@dataclass
class Stream:
    """The `OpenFile` that a format gets. It can be read only until the next is opened."""

    where: str
    name: str
    content: BufferedReader
    counts: Counter[str]
    encoding: str = "utf-8"
    text_field: str = "text"
    # In a record, whether only a blank line ends a paragraph.
    joins_lines: bool = False
    # Whether the documents' fields are wanted. A format may leave them out otherwise, to save time.
    with_fields: bool = False

    def head(self) -> str:
        return Decoder(self.where, self.encoding).decode(self.content.peek(BLOCK_BYTES))

    def blocks(self) -> Iterator[str]:
        decoder = Decoder(self.where, self.encoding)
        while block := self.content.read(BLOCK_BYTES):
            yield decoder.decode(block)
        yield decoder.decode(b"")

    def lines(self, limit: int = MAX_LINE_BYTES) -> Iterator[str]:
        # In bytes, because one emoji makes a string four times as large.
        unfinished, number = bytearray(), 1
        for block in self.blocks():
            first, *others = block.split("\n")
            unfinished += first.encode()
            if len(unfinished) > limit:
                raise too_long(f"{self.where}, line {number}", "the line", limit)
            if others:
                first, unfinished = unfinished.decode(), bytearray(others.pop().encode())
                number += len(others) + 1
                yield first
                yield from others
        if last := unfinished.decode():
            del unfinished
            yield last


class FileStreams:
    """The streams of some files, in order. Without a corpus, they are read as UTF-8."""

    def __init__(
        self, files: Sequence[CorpusFile], counts: Counter[str], corpus: Corpus | None = None
    ) -> None:
        self._files = files
        self._counts = counts
        self._keys = corpus.model_dump(include={"encoding", "text_field"}) if corpus else {}
        formats = candidates(corpus.format) if corpus else []
        self._seeking = tuple(mark for each in formats if each.seeks for mark in each.first_bytes)
        self._total_bytes = sum(file.size for file in files if not file.skipped_as)
        self._finished_bytes = 0
        # By a name and a beginning: the file and the stream that first had them.
        self.beginnings: dict[bytes, tuple[str, str]] = {}
        self._open: BufferedReader | None = None

    def __iter__(self) -> Generator[Stream, None, None]:
        for file in self._files:
            if file.skipped_as:
                self._counts[file.skipped_as] += 1
                continue
            with naming_damage(file.location), file.open() as self._open:
                for stream in self._streams(file, self._open):
                    self._refuse_unpacked_copy(file, stream)
                    yield stream
            file.check_unchanged()
            self._open = None
            self._finished_bytes += file.size

    def _refuse_unpacked_copy(self, file: CorpusFile, stream: Stream) -> None:
        """Refuse an archive beside its unpacked files, which share a name and a beginning."""
        beginning = stream.content.peek(_COMPARED_BYTES)[:_COMPARED_BYTES]
        name = uncompressed_name(stream.name.rpartition("/")[2]).encode(errors="replace")
        if beginning:
            key = blake2b(name + b"/" + beginning, digest_size=16).digest()
            self.note_beginning(key, (str(file.location), stream.where))

    def note_beginning(self, key: bytes, own: tuple[str, str]) -> None:
        first = self.beginnings.setdefault(key, own)
        are_plain = first[0] == first[1] and own[0] == own[1]
        if first[0] != own[0] and not are_plain:
            raise read_twice(first[1], own[1])

    def share_read(self) -> float:
        position = self._open.tell() if self._open else 0
        return (self._finished_bytes + position) / max(self._total_bytes, 1)

    def _streams(self, file: CorpusFile, stored: BufferedReader) -> Iterator[Stream]:
        where, seeks = str(file.location), stored.peek(1).startswith(self._seeking)
        content = stored if seeks else decompress(stored, where)
        stream = Stream(where, file.name, content, self._counts, **self._keys)
        is_tar = not seeks and content.peek(BLOCK_BYTES).startswith(_TAR_MARKS, _TAR_MARK_AT)
        return _members(stream) if is_tar else iter([stream])


class _StrictHeader(tarfile.TarInfo):
    """A tar header that raises if it is damaged or missing, where tarfile would stop quietly."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                raise
            raise tarfile.ReadError(f"{error} in the archive") from None


def _members(archive: Stream) -> Iterator[Stream]:
    places = []
    with (
        naming_damage(archive.where),
        tarfile.open(
            fileobj=archive.content, mode="r|", tarinfo=_StrictHeader, errors="backslashreplace"
        ) as tar,
    ):
        for member in tar:
            parts = PurePosixPath(member.name.lstrip("/")).parts
            if member.isdir() or any(is_hidden(part) for part in parts if part != ".."):
                continue
            name = "/".join(parts)
            places.append(where := f"{archive.where}/{name}")
            if reason := reason_to_skip(name):
                archive.counts[reason] += 1
            elif member.isfile() and (stored := tar.extractfile(member)):
                yield replace(archive, where=where, name=name, content=decompress(stored, where))
            else:
                raise InputError(f"{where} is not a regular file. Unpack the archive.")
        # Reading to the end also checks the compression's checksum.
        while rest := archive.content.read(BLOCK_BYTES):
            if rest.strip(b"\0"):
                raise tarfile.ReadError("data follows the end of the archive")
    check_copies(places)

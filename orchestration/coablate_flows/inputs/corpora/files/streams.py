"""Opens a corpus's file as one stream of bytes, or as one for each file in an archive."""

from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from io import BufferedReader
from pathlib import PurePosixPath

from coablate.errors import InputError
from coablate_flows.inputs.corpora.files.archives import (
    Member,
    is_tar,
    is_zip,
    tar_members,
    zip_members,
)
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
from coablate_flows.inputs.corpora.recognition import FALLBACK, candidates
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.speakers import ALL
from coablate_flows.inputs.textfiles import Decoder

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
    # Whether only a blank line ends a paragraph. With None, the text is looked at.
    joins_lines: bool | None = None
    # Whose utterances are read, in a transcript.
    speakers: Sequence[str] = (ALL,)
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
        self._keys = (
            corpus.model_dump(include={"encoding", "text_field", "speakers"}) if corpus else {}
        )
        if corpus and corpus.format == FALLBACK:
            self._keys["joins_lines"] = False
        formats = candidates(corpus.format) if corpus else []
        self._seeking = tuple(
            mark for format in formats if format.seeks for mark in format.first_bytes
        )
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

    def note_beginning(self, key: bytes, place: tuple[str, str]) -> None:
        first = self.beginnings.setdefault(key, place)
        are_plain = first[0] == first[1] and place[0] == place[1]
        if first[0] != place[0] and not are_plain:
            raise read_twice(first[1], place[1])

    def share_read(self) -> float:
        position = self._open.tell() if self._open else 0
        return (self._finished_bytes + position) / max(self._total_bytes, 1)

    def _streams(self, file: CorpusFile, stored: BufferedReader) -> Iterator[Stream]:
        stream = Stream(str(file.location), file.name, stored, self._counts, **self._keys)
        if stored.peek(1).startswith(self._seeking):
            return iter([stream])
        if is_zip(stored):
            return self._members(stream, zip_members(stream.where, stored))
        stream.content = decompress(stored, stream.where)
        if is_tar(stream.content):
            return self._members(stream, tar_members(stream.where, stream.content))
        return iter([stream])

    def _members(self, archive: Stream, members: Iterable[Member]) -> Iterator[Stream]:
        places = []
        for path, stored in members:
            parts = PurePosixPath(path.lstrip("/")).parts
            if any(is_hidden(part) for part in parts if part != ".."):
                continue
            name = "/".join(parts)
            places.append(where := f"{archive.where}/{name}")
            if reason := reason_to_skip(name):
                self._counts[reason] += 1
            elif stored:
                yield replace(archive, where=where, name=name, content=decompress(stored, where))
            else:
                raise InputError(f"{where} is not a regular file. Unpack the archive.")
        check_copies(places)

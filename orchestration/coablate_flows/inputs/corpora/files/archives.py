"""Lists the files in a tar or zip archive, and refuses one that is damaged or expands too far."""

import tarfile
import zipfile
from collections.abc import Iterator
from io import BufferedReader
from typing import IO, Self

from coablate.errors import InputError
from coablate_flows.inputs.corpora.files.compression import BLOCK_BYTES, naming_damage
from coablate_flows.inputs.corpora.limits import (
    EXPANSION_STRETCH_BYTES,
    MAX_EXPANSION,
    expands_too_far,
)

_TAR_MARKS = (b"ustar\0", b"ustar ")
_TAR_MARK_AT = 257
_ZIP_MARK = b"PK\x03\x04"
# Office files and e-books are zipped too, and have one of these.
_OF_A_DOCUMENT = ("[Content_Types].xml", "mimetype")

# A file's path in the archive, and its bytes until the next is asked for. A link has none.
Member = tuple[str, IO[bytes] | None]


def is_tar(content: BufferedReader) -> bool:
    return content.peek(BLOCK_BYTES).startswith(_TAR_MARKS, _TAR_MARK_AT)


def is_zip(stored: BufferedReader) -> bool:
    if not stored.peek(len(_ZIP_MARK)).startswith(_ZIP_MARK):
        return False
    try:
        return set(zipfile.ZipFile(stored).namelist()).isdisjoint(_OF_A_DOCUMENT)
    except zipfile.BadZipFile:
        # Its reader names the damage.
        return True
    finally:
        stored.seek(0)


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


def tar_members(where: str, content: BufferedReader) -> Iterator[Member]:
    """A tar archive's files in its own order, which is the only one in which it can be read."""
    with (
        naming_damage(where),
        tarfile.open(
            fileobj=content, mode="r|", tarinfo=_StrictHeader, errors="backslashreplace"
        ) as tar,
    ):
        for member in tar:
            if not member.isdir():
                yield member.name, tar.extractfile(member) if member.isfile() else None
        # Reading to the end also checks the compression's checksum.
        while rest := content.read(BLOCK_BYTES):
            if rest.strip(b"\0"):
                raise tarfile.ReadError("data follows the end of the archive")


def zip_members(where: str, stored: BufferedReader) -> Iterator[Member]:
    """A zip archive's files in order of name, as the unpacked folder is read."""
    with naming_damage(where), zipfile.ZipFile(stored) as archive:
        files = [member for member in archive.infolist() if not member.is_dir()]
        # zipfile gives no more of a member than its stated size.
        unpacked, packed = sum(member.file_size for member in files), stored.seek(0, 2)
        if unpacked > max(EXPANSION_STRETCH_BYTES, MAX_EXPANSION * packed):
            raise expands_too_far(where)
        for member in sorted(files, key=lambda member: member.filename.split("/")):
            try:
                content = archive.open(member)
            # It has a password, or a kind of compression that Python lacks.
            except RuntimeError as error:
                raise InputError(f"Cannot read {where}: {error}. Unpack it yourself.") from None
            with content:
                yield member.filename, content

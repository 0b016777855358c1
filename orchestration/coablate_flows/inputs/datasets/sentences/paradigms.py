"""Finds the paradigms in a folder or an archive, which has a file for each."""

from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from os.path import commonpath
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from coablate.errors import InputError, require
from coablate_flows.inputs.corpora.files.archives import is_tar, is_zip
from coablate_flows.inputs.corpora.files.finding import CorpusFile, find_files
from coablate_flows.inputs.corpora.files.layouts import uncompressed_name
from coablate_flows.inputs.corpora.files.streams import FileStreams
from coablate_flows.inputs.record_files import open_unpacked

_MAX_PARADIGMS = 1000
_MAX_BYTES = 300_000_000


class ParadigmFile(NamedTuple):
    # As a message names it.
    path: Path
    content: bytes


def has_paradigms(path: Path) -> bool:
    if not path.is_file():
        return path.is_dir()
    with open_unpacked(path) as content:
        return is_tar(content) or is_zip(content)


def files_of(path: Path) -> list[Path]:
    return [Path(file.location) for file in _found(path) if not file.skipped_as]


def paradigm_files(path: Path) -> Mapping[str, ParadigmFile]:
    """Each paradigm's file by its name, in lower case and in order."""
    return _read(path, tuple((file.name, file.state) for file in _found(path)))


def _found(path: Path) -> list[CorpusFile]:
    require(not path.is_dir() or any(path.iterdir()), f"{path} is empty. Put the paradigms in it.")
    return find_files([path])


# A study asks for each paradigm in turn, and an archive can be read only from its start.
@lru_cache(maxsize=2)
def _read(path: Path, states: object) -> dict[str, ParadigmFile]:
    found: list[tuple[PurePosixPath, ParadigmFile]] = []
    room = _MAX_BYTES
    for stream in FileStreams(_found(path), Counter()):
        content = stream.content.read(room + 1)
        room -= len(content)
        if room < 0 or len(found) == _MAX_PARADIGMS:
            raise InputError(
                f"{path} is over the limit of {_MAX_PARADIGMS:,} paradigms, or of "
                f"{_MAX_BYTES // 10**6} MB when unpacked. Divide it."
            )
        name = PurePosixPath(uncompressed_name(stream.name).lower())
        found.append((name.parent / name.stem, ParadigmFile(Path(stream.where), content)))
    require(found, f"{path} has no file of minimal pairs, and no suite. Check the path.")
    # An archive mostly has one folder at its top.
    top = commonpath([name.parent for name, _ in found])
    files: dict[str, ParadigmFile] = {}
    for name, file in sorted(found):
        first = files.setdefault(str(name.relative_to(top)), file)
        require(first is file, f"{first.path} and {file.path} would be one paradigm. Remove one.")
    return files

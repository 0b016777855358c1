"""Finds a corpus's files and reads their lines, compressed or not."""

import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import BinaryIO, NamedTuple

from xopen import xopen

from coablate.errors import InputError
from coablate.textfiles import not_utf8

if sys.version_info >= (3, 14):
    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError

MAX_LINE_CHARACTERS = 120_000_000
_DESKTOP_CLUTTER = ("Thumbs.db", "desktop.ini", "__MACOSX")


class CorpusFile(NamedTuple):
    path: Path
    # Its path below the folder that was named, so that moving a corpus changes nothing.
    name: str


def find_files(paths: Sequence[Path]) -> list[CorpusFile]:
    """The named files and all below the named folders, each once, without hidden ones."""
    files: dict[Path, CorpusFile] = {}
    for path in paths:
        if path.is_dir():
            found = [CorpusFile(p, p.relative_to(path).as_posix()) for p in sorted(_walk(path))]
            if not found:
                raise InputError(f"The corpus folder {path} is empty. Put text files in it.")
        else:
            found = [CorpusFile(path, path.name)]
        for file in found:
            if not file.path.is_file():
                problem = "is not a regular file" if file.path.exists() else "does not exist"
                raise InputError(f"The corpus file {file.path} {problem}. Check the path.")
            files.setdefault(file.path.resolve(), file)
    _refuse_twins(files)
    return list(files.values())


def _refuse_twins(files: Iterable[Path]) -> None:
    seen: dict[str, Path] = {}
    for path in files:
        # UMBC has each text a second time, tagged, as `.possf2`.
        plain = re.sub(r"\.possf2$", ".txt", re.sub(r"\.(gz|bz2|xz|zst)$", "", str(path)))
        if seen.setdefault(plain, path) != path:
            raise InputError(
                f"{seen[plain]} and {path} seem to hold the same text, which would be read "
                "twice. Move one out of the corpus."
            )


def refuse_inside(corpus: Sequence[Path], others: Iterable[Path]) -> None:
    """Keep a study's own files from being read as text."""
    for other, folder in product(others, corpus):
        if other.resolve().is_relative_to(folder.resolve()):
            raise InputError(
                f"{other} is inside the corpus {folder}, and would be read as part of it. Give "
                "the corpus a folder of its own, or name its files."
            )


def _walk(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    def wanted(name: str) -> bool:
        return not name.startswith(".") and name not in _DESKTOP_CLUTTER

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = filter(wanted, folders)
        yield from (Path(parent, name) for name in names if wanted(name))


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    try:
        with xopen(path, "rb", threads=0) as file:
            yield file
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error, ZstdError) as error:
        raise InputError(
            f"Cannot read {path}: {error}. If it is damaged or cut short, get it again."
        ) from None


def read_lines(path: Path) -> Iterator[str]:
    with open_bytes(path) as raw:
        # Undecodable bytes are let through here only so that their line can be named.
        file = io.TextIOWrapper(raw, "utf-8-sig", "surrogateescape")
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{path}, line {number} is over the limit of {MAX_LINE_CHARACTERS:,} "
                    "characters. Break it into lines."
                )
            if not _is_text(line):
                raise not_utf8(f"{path}, line {number}")
            yield line


def _is_text(line: str) -> bool:
    try:
        line.encode()
    except UnicodeEncodeError:
        return False
    return "\0" not in line

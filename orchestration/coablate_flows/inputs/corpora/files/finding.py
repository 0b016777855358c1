"""Finds a corpus's files, on disk or in a bucket."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from io import BufferedReader
from itertools import product, takewhile
from pathlib import Path
from typing import NamedTuple

from coablate.errors import InputError
from coablate.settings import load_settings
from coablate_flows.inputs.corpora.files.layouts import check_copies, is_hidden, reason_to_skip
from coablate_flows.inputs.corpora.files.locations import Location, covers, is_glob, split_glob


class CorpusFile(NamedTuple):
    location: Location
    # Its path below the folder that was named, so that moving a corpus changes nothing.
    name: str
    size: int
    # Opens its bytes as they are stored, in a file that can seek.
    open: Callable[[], BufferedReader]
    # If the file is not read: the name of the count that says why.
    skipped_as: str | None
    # For a file on disk: its `_state` when it was found.
    state: tuple[int, ...] | None = None

    def check_unchanged(self) -> None:
        if isinstance(self.location, Path) and _state(self.location) != self.state:
            raise changed(self.location)


def changed(location: Location) -> InputError:
    return InputError(
        f"{location} changed while it was read, so nothing of the reading is kept. Run again when "
        "nothing writes to it."
    )


def _state(path: Path) -> tuple[int, ...] | None:
    """A file's size and the time of its last change, or None if it is gone."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns


def find_files(locations: Sequence[Location]) -> list[CorpusFile]:
    """The named files and all below the named folders, each once, without hidden ones."""
    files: dict[Location, CorpusFile] = {}
    for location in locations:
        for file in _on_disk(location) if isinstance(location, Path) else _in_bucket(location):
            place = file.location
            files.setdefault(place.resolve() if isinstance(place, Path) else place, file)
    check_copies(dict.fromkeys(map(_absolute, files.values())))
    return list(files.values())


def refuse_inside(corpus: Sequence[Location], others: Iterable[Path]) -> None:
    """Keep a study's own files from being read as text."""
    for other, path in product(others, corpus):
        if isinstance(path, str):
            continue
        folder, pattern = split_glob(path)
        if not other.resolve().is_relative_to(folder.resolve()):
            continue
        parts = other.resolve().relative_to(folder.resolve()).parts
        if covers(pattern, parts, not other.is_file()) and not any(map(is_hidden, parts)):
            raise InputError(
                f"{other} is inside the corpus {path}, and would be read as part of it. Give "
                "the corpus a folder of its own, or name its files."
            )


def _absolute(file: CorpusFile) -> str:
    place = file.location
    return str(place.parent.resolve() / place.name) if isinstance(place, Path) else place


def _on_disk(path: Path) -> list[CorpusFile]:
    folder, pattern = split_glob(path)
    if not folder.is_dir():
        return [_local_file(path, path.name, named_itself=True)]
    found = [
        _local_file(folder.joinpath(*parts), "/".join(parts), named_itself=False)
        for parts in sorted(_walk(folder, pattern))
    ]
    if not found and pattern:
        raise InputError(f"No file matches {path}. Check the pattern.")
    if not found:
        raise InputError(f"The corpus folder {path} is empty. Put text files in it.")
    return found


def _local_file(path: Path, name: str, named_itself: bool) -> CorpusFile:
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise InputError(f"The corpus file {path} {problem}. Check the path.")
    # A name that is not UTF-8 could not be stored as a document's id.
    name = os.fsencode(name).decode(errors="backslashreplace")
    size, skipped_as = path.stat().st_size, reason_to_skip(name, named_itself)
    return CorpusFile(path, name, size, partial(_open, path), skipped_as, _state(path))


def _open(path: Path) -> BufferedReader:
    return path.open("rb")


def _walk(folder: Path, pattern: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        above = Path(parent).relative_to(folder).parts
        folders[:] = [
            name
            for name in folders
            if not is_hidden(name) and covers(pattern, (*above, name), is_folder=True)
        ]
        for name in names:
            if not is_hidden(name) and covers(pattern, (*above, name)):
                yield (*above, name)


def _in_bucket(url: str) -> list[CorpusFile]:
    from coablate_flows.inputs.corpora.files.s3_objects import S3Objects

    bucket, *parts = url.removeprefix("s3://").rstrip("/").split("/")
    fixed = list(takewhile(lambda part: not is_glob(part), parts))
    pattern = tuple(parts[len(fixed) :])
    objects = S3Objects(load_settings(), bucket)
    found = []
    for listed in objects.beginning_with("/".join(fixed)):
        key = listed.key.split("/")
        below = key[len(fixed) :]
        # A key that ends in a slash only marks a folder.
        is_file_below = key[: len(fixed)] == fixed and key[-1]
        if is_file_below and covers(pattern, below) and not any(map(is_hidden, below)):
            name, place = "/".join(below) or key[-1], f"s3://{bucket}/{listed.key}"
            skipped_as = reason_to_skip(name, named_itself=not below)
            found.append(
                CorpusFile(place, name, listed.size, partial(objects.open, listed), skipped_as)
            )
    if not found:
        raise InputError(
            f"There is no object or folder {url}. Check it, or end it with * to take every key "
            "that begins so."
        )
    return sorted(found, key=lambda file: file.name.split("/"))

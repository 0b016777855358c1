"""The guard of every `--out`: only what coablate wrote is replaced, by one command at a time.

A folder of results has a record, which lists its files with their digests. A single file has no
place for one, so its digest is noted in COABLATE_HOME.
"""

import fcntl
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from coablate.caller import argument
from coablate.errors import InputError, require
from coablate.settings import load_settings
from coablate.store.artifacts import file_digest

_LOCK = ".coablate.lock"


@contextmanager
def claimed_file(out: Path, inputs: Iterable[Path], flag: str = "out") -> Iterator[None]:
    """Hold a file's name while its content is worked out. `flag` is what named it."""
    with locked_file(out, flag):
        refuse_losing_inputs(out, [out], inputs, flag)
        refuse_foreign_file(out, flag)
        yield


@contextmanager
def claimed_empty_folder(out: Path) -> Iterator[None]:
    with locked_folder(out):
        is_empty = all(path.name == _LOCK for path in out.iterdir())
        require(is_empty, f"{argument('out', out)} is not empty. Name a new folder.")
        yield


@contextmanager
def locked_file(out: Path, flag: str = "out") -> Iterator[None]:
    require(not out.is_dir(), f"{argument(flag, out)} is a folder. Name a file.")
    with _locked(out, out.with_name(f".{out.name[:100]}{_LOCK}")):
        yield


@contextmanager
def locked_folder(out: Path) -> Iterator[None]:
    with _locked(out, out / _LOCK):
        yield


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A draft of the same name, which takes the file's place once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        draft = Path(folder, path.name)
        yield draft
        # The work may have taken hours, in which a file can have been saved there.
        refuse_foreign_file(path)
        _note_of(draft).touch()
        draft.replace(path)


def is_own_file(path: Path) -> bool:
    """Whether `whole_file` wrote it, and nobody has changed it since."""
    return path.is_file() and _note_of(path).exists()


def refuse_foreign_file(path: Path, flag: str = "out") -> None:
    # An empty file is what `mktemp` leaves for a command to fill.
    is_empty = path.is_file() and not path.stat().st_size
    if os.path.lexists(path) and not is_empty and not is_own_file(path):
        raise would_overwrite([path], move_away(flag))


def move_away(flag: str = "out") -> str:
    return f"Move that away, or choose another {argument(flag)}."


def would_overwrite(paths: Iterable[Path], mend: str = "") -> InputError:
    return InputError(
        f"This would overwrite {', '.join(map(str, paths))}, which coablate did not write, or "
        f"which has been changed since. {mend or move_away()}"
    )


def refuse_losing_inputs(
    out: Path, targets: Iterable[Path], inputs: Iterable[Path], flag: str = "out"
) -> None:
    """Files are compared, not names, because links and letter case can give one file several."""
    taken = {_identity(path) for path in targets} - {None}
    if not taken:
        return
    for file in inputs:
        if _identity(file) in taken:
            raise InputError(
                f"{argument(flag, out)} would overwrite {file}, which is one of the study's "
                f"inputs. Choose another {argument(flag)}."
            )


def _note_of(file: Path) -> Path:
    return load_settings().private_folder("written") / file_digest(file)


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


@contextmanager
def _locked(out: Path, lock: Path) -> Iterator[None]:
    """It also finds out now, and not after hours of work, whether `out` can be written."""
    new_folders = list(takewhile(lambda folder: not folder.exists(), lock.absolute().parents))
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        held = lock.open("a")
    except OSError as error:
        raise InputError(
            f"Cannot write to {out}: {error.strerror}. Choose another {argument('out')}."
        ) from None
    with held:
        require(
            _take(held.fileno(), lock),
            f"Another coablate command is writing to {out}. Wait for it to end, or choose another "
            f"{argument('out')}.",
        )
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)
            # A command that failed leaves no empty folder behind.
            with suppress(OSError):
                for folder in new_folders:
                    folder.rmdir()


def _take(descriptor: int, lock: Path) -> bool:
    """The system frees the lock of a command that was killed."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        # Some network file systems have no locks.
        return True
    # Its last holder may have deleted the file since it was opened here.
    status = os.fstat(descriptor)
    return _identity(lock) == (status.st_dev, status.st_ino)

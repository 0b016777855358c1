"""A corpus's location: a path or an `s3://` URL, either of which may be a glob."""

import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

# A string is an `s3://` URL.
Location = Path | str

_URL = re.compile(r"([a-z][a-z0-9+]+)://", re.IGNORECASE)


def parse_location(text: str) -> Location:
    """A path or an `s3://` URL. Raises ValueError for a URL of another kind."""
    if not (url := _URL.match(text)):
        # Path.expanduser raises on a name such as `~draft.txt`.
        return Path(os.path.expanduser(text))  # noqa: PTH111
    if url[1].lower() != "s3":
        raise ValueError("should be a path or an s3:// URL. Download it first")
    return "s3://" + text[url.end() :]


def is_glob(text: str) -> bool:
    return any(mark in text for mark in "*?[")


def split_glob(path: Path) -> tuple[Path, tuple[str, ...]]:
    """Split a path into the part that exists, even if it has `[` in it, and the glob below."""
    base = next(above for above in (path, *path.parents) if os.path.lexists(above))
    pattern = path.parts[len(base.parts) :]
    return (base, pattern) if any(map(is_glob, pattern)) else (path, ())


def covers(pattern: tuple[str, ...], parts: Sequence[str], is_folder: bool = False) -> bool:
    """Whether the pattern matches this path, a folder above it, or what a folder may hold."""
    if not pattern or not parts:
        return not pattern or is_folder
    return _matcher(pattern, is_folder)("/".join(parts))


@cache
def _matcher(pattern: tuple[str, ...], is_folder: bool) -> Callable[[str], bool]:
    from wcmatch import glob

    # A backslash is part of a name, and no escape.
    steps = [step.replace("\\", "\\\\") for step in pattern]
    whole = "/".join(steps)
    # A matched folder is read whole.
    globs = [whole, f"{whole}/**"]
    if is_folder:
        globs += ["/".join(steps[:depth]) for depth in range(1, len(steps))]
    # Hidden files are left to `is_hidden`.
    return glob.compile(globs, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX).match

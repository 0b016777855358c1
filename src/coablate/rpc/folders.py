"""A folder of files in a request: their digests, by their names."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from coablate.errors import require
from coablate.rpc.request_checks import check_count
from coablate.store.artifacts import Artifacts, check_digest

_FILE_NAME = re.compile(r"\w[\w.-]{0,199}", re.ASCII)
_MAX_FILES = 1000


def check_files(files: Mapping[str, str], field: str) -> None:
    check_count(files, field, _MAX_FILES)
    for name, digest in files.items():
        require(_FILE_NAME.fullmatch(name), f"{field} has {name[:80]!r}, which is no plain name.")
        check_digest(digest, f"{field}[{name}]")


def write_files(artifacts: Artifacts, files: Mapping[str, str], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, digest in files.items():
        with artifacts.open(digest) as stored, (folder / name).open("wb") as file:
            shutil.copyfileobj(stored, file)

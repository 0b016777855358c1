"""Keeps the published datasets below `COABLATE_HOME`, checked and corrected."""

import re
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from coablate.settings import Settings
from coablate_flows.inputs.datasets.published import Published
from coablate_flows.inputs.downloads import fetch_pinned


class Fetched(NamedTuple):
    # The file with its corrections or, for a dataset of several files, their folder.
    path: Path
    notices: list[str]


def fetch(settings: Settings, name: str, dataset: Published) -> Fetched:
    """Download a dataset's files, unless they are there with their checksums, and correct them."""
    folder = settings.private_folder("datasets") / name
    mirror = settings.dataset_mirror.rstrip("/")
    files = [
        fetch_pinned(f"{mirror}/{dataset.commit}/{path}", checksum, folder / Path(path).name)
        for path, checksum in dataset.files.items()
    ]
    if len(files) > 1:
        return Fetched(folder, [])
    [published] = files
    text = published.read_bytes().decode()
    wrong = Counter(word for word in re.findall(r"\w+", text) if word in dataset.corrections)
    if not wrong:
        return Fetched(published, [])
    corrected = folder / f"corrected-{published.name}"
    _keep(corrected, re.sub(r"\w+", lambda word: dataset.corrections.get(word[0], word[0]), text))
    changes = ", ".join(
        f"{word!r} to {dataset.corrections[word]!r} ({rows} {'row' if rows == 1 else 'rows'})"
        for word, rows in sorted(wrong.items())
    )
    return Fetched(corrected, [f"the published file's spelling is corrected: {changes}"])


def _keep(path: Path, text: str) -> None:
    if path.exists() and path.read_bytes() == text.encode():
        return
    # Another run may be reading it.
    with tempfile.TemporaryDirectory(dir=path.parent) as drafts:
        draft = Path(drafts, path.name)
        draft.write_bytes(text.encode())
        draft.replace(path)

"""The record in a folder of results, which says how they were made and which files they are."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

PROVENANCE = "provenance.json"
ATTRIBUTES_RECORD = "discriminate.json"
# In a record: by name, the SHA-256 of each other file that was written with it.
WRITTEN = "written"


def read_record(path: Path) -> dict[str, Any]:
    """The file's content. It is empty unless coablate wrote it."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        record: dict[str, Any] = json.loads(path.read_bytes())
        if record["versions"]["coablate"]:
            return record
    return {}


def read_provenance(folder: Path) -> dict[str, Any]:
    """The provenance as the pages see it: without the digests, some of which are their own."""
    record = read_record(folder / PROVENANCE)
    record.pop(WRITTEN, None)
    return record

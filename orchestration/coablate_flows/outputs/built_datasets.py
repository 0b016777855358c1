"""Writes the files of `dataset build`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from coablate.errors import InputError
from coablate_flows.inputs.listings import Listing
from coablate_flows.outputs.guard import is_own_file, whole_file

_FULL_NOTICES = "notices-in-full.txt"


def write_datasets(files: Mapping[Path, str]) -> None:
    """Write all or none. Not even an earlier build's is replaced, since studies may name it."""
    new = {path: text for path, text in files.items() if not path.exists()}
    for path in files.keys() - new.keys():
        if not path.is_file() or path.read_bytes() != files[path].encode():
            raise InputError(f"{path} exists already. Delete it, or choose another --out.")
    for path, text in new.items():
        with whole_file(path) as draft:
            draft.write_bytes(text.encode())


def write_full_notices(out: Path, lists: Sequence[Listing]) -> Path | None:
    """Return the file, unless there is nothing to list or a file of the user's has its name."""
    path = out / _FULL_NOTICES
    # An earlier build's list would name features that now have a type.
    if is_own_file(path):
        path.unlink()
    if path.exists() or not lists:
        return None
    blocks = ("\n  ".join([f"{listing.heading}:", *listing.items]) for listing in lists)
    with whole_file(path) as draft:
        draft.write_text("\n\n".join(blocks) + "\n", "utf-8")
    return path

"""Saves a study that is given as a dict, and the data in it, as the files that a request names."""

import hashlib
import json
import re
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from coablate.errors import require
from coablate.notebooks import frames
from coablate.settings import load_settings
from coablate.store.artifacts import file_digest

AnyStudy = str | Path | Mapping[str, Any]

# Another format would take the JSON in which the texts are saved for their words.
_FORMATS_OF_RECORDS = ("auto", "jsonl", "wrapped")


def study_file(study: AnyStudy) -> Path:
    """The file of a study. A dict is saved below COABLATE_HOME, with the data that it holds."""
    if not isinstance(study, Mapping):
        require(
            isinstance(study, str) or hasattr(study, "__fspath__"),
            f"A study is a dict or the path of a file, and not a {type(study).__name__}.",
        )
        return Path(study)
    keys = {"paths_from": str(Path.cwd()), **_converted(study, ())}
    # JSON is YAML.
    return _saved("study.yaml", [json.dumps(keys, ensure_ascii=False, indent=1), "\n"])


def dataset_files(**keys: Any) -> dict[str, Any]:
    """A dataset's keys, with a file's path in place of each table or dict of sets."""
    given = {key: value for key, value in keys.items() if value is not None}
    return dict(_converted(given, ("datasets", "dataset")))


def _converted(value: Any, place: tuple[str, ...]) -> Any:
    """The value as a study file has it: with a file's path wherever it holds data."""
    where = ".".join(place)
    match [part.lower() for part in place]:
        case ["corpora", _] if isinstance(value, Mapping):
            value = _with_saved_texts(value, where)
        case ["edits", _, "insert"] if frames.is_frame(value) or frames.is_collection(value):
            return str(_saved("insert.txt", frames.text_lines(value, where)))
        case ["datasets", _, "sets"] if isinstance(value, Mapping):
            sets = json.dumps(frames.plain(value, where), ensure_ascii=False)
            return str(_saved("sets.json", [sets]))
    if isinstance(value, Mapping):
        return {str(key): _converted(part, (*place, str(key))) for key, part in value.items()}
    if frames.is_frame(value):
        return _saved_table(frames.records_of(value, where), place)
    value = frames.plain(value, where)
    is_table = isinstance(value, list) and value and all(isinstance(row, dict) for row in value)
    if is_table and place[0] != "options" and "options" not in place[2:]:
        return _saved_table(value, place)
    return _without_none(value)


def _without_none(value: Any) -> Any:
    """A study file reads an empty value as None, and `null` as a word."""
    if isinstance(value, list):
        return list(map(_without_none, value))
    return "" if value is None else value


def _with_saved_texts(corpus: Mapping[str, Any], where: str) -> Mapping[str, Any]:
    keys = dict(corpus)
    if frames.is_frame(keys.get("path")) and "texts" not in keys:
        keys["texts"] = keys.pop("path")
    if "texts" not in keys:
        if "path" in keys:
            keys["path"] = frames.plain(keys["path"], f"{where}.path")
            require(
                not isinstance(keys["path"], list) or all(map(_may_be_path, keys["path"])),
                f"`{where}.path` should name files. Give the texts themselves as `texts`.",
            )
        return keys
    require("path" not in keys, f"`{where}` has both `path` and `texts`. Delete one.")
    require(
        str(keys.get("format", "auto")).lower() in _FORMATS_OF_RECORDS,
        f"`{where}.format` is for files. With `texts`, delete it, or give `wrapped`.",
    )
    lines = frames.corpus_lines(keys.pop("texts"), keys.get("text_field", "text"), f"{where}.texts")
    return keys | {"path": _saved("texts.jsonl", lines)}


def _may_be_path(value: object) -> bool:
    return isinstance(value, str) and not re.search(r"\n|[^/]{256}| .*[.!?]$", value)


def _saved_table(records: Iterable[Mapping[str, Any]], place: tuple[str, ...]) -> str:
    # Messages about its rows name the file, so its name says where in the study it stood.
    name = "-".join(re.findall(r"\w+", " ".join(place[1:] or place)))[:50]
    return str(_saved(f"{name or 'table'}.csv", frames.table_lines(records, ".".join(place))))


def _saved(name: str, pieces: Iterable[str]) -> Path:
    """In a folder named by the content, so that the same data is the same file on every call."""
    settings, digest = load_settings(), hashlib.sha256()
    with tempfile.TemporaryDirectory(dir=settings.scratch()) as drafts:
        with Path(drafts, name).open("wb") as file:
            for piece in pieces:
                # Half an emoji so becomes its escape in JSON.
                file.write(content := piece.encode(errors="backslashreplace"))
                digest.update(content)
        path = settings.private_folder("inputs") / digest.hexdigest()[:32] / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # Another run may be reading it, and would take a new copy for a change.
        if not path.exists() or file_digest(path) != digest.hexdigest():
            Path(drafts, name).replace(path)
    return path

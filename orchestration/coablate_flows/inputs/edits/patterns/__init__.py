"""Reads a pattern's file. The patterns that coablate brings lie beside this module."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from coablate.errors import InputError, require
from coablate.v1.parser_pb2 import Pattern
from coablate_flows.inputs.textfiles import read_small_text
from coablate_flows.inputs.yaml_files import YamlDocument

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}
_KEYS = ("tokens", "dependencies", "regex")
_AUDIT = "audit"


def read_pattern(given: str | Path, language: str, encoding: str = "utf-8") -> Pattern:
    """Text is the name of a built-in pattern. The parser checks the entries themselves."""
    entries = _read_entries(given, language, encoding)
    return Pattern(**{key: entries.get(key) for key in _KEYS})


def read_audit(given: str | Path, language: str, encoding: str = "utf-8") -> list[str]:
    """The regular expressions of the pattern's own looser search, if it gives one."""
    return _read_entries(given, language, encoding).get(_AUDIT, [])


def pattern_text(given: str | Path, encoding: str = "utf-8") -> str:
    """The pattern's file as it was written, with its comments."""
    if isinstance(given, str):
        return read_small_text(BUILT_IN[given])
    return read_small_text(given, encoding)


def _read_entries(given: str | Path, language: str, encoding: str) -> dict[str, list[str]]:
    if isinstance(given, str):
        require(language == "en", f"The pattern {given} is for English. Write one of your own.")
        given, encoding = BUILT_IN[given], "utf-8"
    require(
        given.exists(),
        f"There is no file {given}. Give a pattern's file, or one of {', '.join(BUILT_IN)}.",
    )
    document = YamlDocument(given)
    keys = document.read(encoding) or {}
    if not keys.keys() - {_AUDIT}:
        raise InputError(f"{given} needs one of the keys {', '.join(_KEYS)}, with its pattern.")
    entries = {}
    for key, value in keys.items():
        if key not in (*_KEYS, _AUDIT):
            known = ", ".join([*_KEYS, _AUDIT])
            raise document.error((key,), f"unknown key `{key}`. The keys are {known}")
        if not value:
            raise document.error((key,), f"`{key}` is empty")
        if key in ("regex", _AUDIT):
            entries[key] = _expressions(document, key, value)
        else:
            are_several = isinstance(value, list) and isinstance(value[0], list)
            entries[key] = [json.dumps(entry) for entry in (value if are_several else [value])]
    for expression in entries.get(_AUDIT, ()):
        _check_audit(document, expression)
    return entries


def _expressions(document: YamlDocument, key: str, value: Any) -> list[str]:
    entries = value if isinstance(value, list) else [value]
    if not all(isinstance(entry, str) for entry in entries):
        raise document.error((key,), "put single quotes round the regular expression")
    # A corpus's sentences have only plain spaces.
    return [entry.replace("\xa0", " ") for entry in entries]


def _check_audit(document: YamlDocument, expression: str) -> None:
    """Here, because the filter would see it only after the corpus has been parsed."""
    try:
        [anything] = pc.match_substring_regex(pa.array([""]), expression).to_pylist()
    except pa.ArrowInvalid as error:
        raise document.error((_AUDIT,), f"{str(error)[:200]}. The syntax is RE2's") from None
    if anything:
        raise document.error((_AUDIT,), "`audit` matches even an empty text. Ask for something")

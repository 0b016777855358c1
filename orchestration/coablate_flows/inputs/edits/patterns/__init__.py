"""Reads a pattern's file. The patterns that coablate brings lie beside this module."""

import json
from pathlib import Path

from coablate.errors import InputError, require
from coablate.v1.parser_pb2 import Pattern
from coablate_flows.inputs.yaml_files import YamlDocument

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}
_KEYS = ("tokens", "dependencies", "regex")


def read_pattern(given: str | Path, language: str, encoding: str = "utf-8") -> Pattern:
    """Text is the name of a built-in pattern. The parser checks the entries themselves."""
    if isinstance(given, str):
        require(language == "en", f"The pattern {given} is for English. Write one of your own.")
        given, encoding = BUILT_IN[given], "utf-8"
    require(
        given.exists(),
        f"There is no file {given}. Give a pattern's file, or one of {', '.join(BUILT_IN)}.",
    )
    document = YamlDocument(given)
    if not (keys := document.read(encoding)):
        raise InputError(f"{given} needs one of the keys {', '.join(_KEYS)}, with its pattern.")
    pattern = Pattern()
    for key, value in keys.items():
        if key not in _KEYS:
            raise document.error((key,), f"unknown key `{key}`. The keys are {', '.join(_KEYS)}")
        if not value:
            raise document.error((key,), f"`{key}` is empty")
        if key == "regex":
            entries = value if isinstance(value, list) else [value]
            if not all(isinstance(entry, str) for entry in entries):
                raise document.error((key,), "put single quotes round the regular expression")
            # A corpus's sentences have only plain spaces.
            entries = [entry.replace("\xa0", " ") for entry in entries]
        else:
            are_several = isinstance(value, list) and isinstance(value[0], list)
            entries = [json.dumps(entry) for entry in (value if are_several else [value])]
        getattr(pattern, key).extend(entries)
    return pattern

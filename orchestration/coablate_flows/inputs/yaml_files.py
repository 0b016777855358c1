"""Reads a YAML file that a person has typed, and knows the line of each value."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from coablate.caller import file_place
from coablate.errors import InputError
from coablate_flows.inputs.textfiles import read_small_text

# The keys and indexes that lead to a value.
Place = tuple[str | int, ...]

_MAX_BYTES = 1_000_000
_MAX_VALUES = 20_000
_MAX_DEPTH = 8
_TOO_LARGE = (
    f"this is too large or too deeply nested. The limits are {_MAX_VALUES:,} values, "
    f"{_MAX_DEPTH} levels, and {_MAX_BYTES // 10**6} MB with its aliases written out"
)


def _with_plain_spaces(text: str) -> str:
    """The text with plain spaces.

    PyYAML refuses a tab even after a value, and takes a no-break space for part of a key.
    """
    text = re.sub(r"(?m)^[ \xa0]+|(?<=[:,-])\xa0+", lambda run: " " * len(run[0]), text)
    text = re.sub(r"(?m)^[ \t]+(?=#|$)", "", text)
    # Where both indent, the structure depends on an editor's width of a tab.
    if re.search(r"(?m)^ ", text):
        return re.sub(r"(?<=\S)[ \t]+", lambda run: run[0].replace("\t", " "), text)
    return text.replace("\t", "  ")


class _Loader(yaml.BaseLoader):
    """A loader that leaves every value as text for its own type to read, so `no` is not False."""

    values = depth = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self.values += 1
        self.depth += 1
        # Keys count here too. This only ends the parsing early; the exact limits come later.
        if self.values > 2 * _MAX_VALUES or self.depth > 2 * _MAX_DEPTH:
            raise RecursionError
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _compose(path: Path, text: str) -> yaml.Node | None:
    try:
        root: yaml.Node | None = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{path}, line {line}: {error.problem}. Mend the YAML there or on the line above: "
            "indent with spaces, start a title with `#`, and put single quotes round a value that "
            "holds `: ` or starts with a symbol."
        ) from None
    except RecursionError:
        raise InputError(f"{file_place(path)}: {_TOO_LARGE}.") from None
    # The last two come of an escape such as "\U99999999".
    except (yaml.YAMLError, ValueError, OverflowError):
        raise InputError(f"{path} is not a YAML file. Check the path.") from None
    return root


def _fits(place: Place, named: Place) -> bool:
    steps = zip(place, named, strict=False)
    return len(place) == len(named) and all(wanted in (step, "*") for step, wanted in steps)


class YamlDocument:
    """A file's values, and the line of each. Keys are put in lower case."""

    def __init__(self, path: Path, named: Iterable[Place] = ()) -> None:
        """Parse the text. The keys of the mappings at the places `named` keep their capitals.

        A `*` in such a place stands for any key.
        """
        self._path, self._named = path, list(named)
        self._lines: dict[Place, int] = {}
        self._values = self._characters = 0

    def read(self, encoding: str) -> dict[str, Any] | None:
        """Read a file, or return None if it does not consist of keys and values."""
        text = _with_plain_spaces(read_small_text(self._path, encoding, _MAX_BYTES))
        root = _compose(self._path, text)
        return self._convert(root, ()) if isinstance(root, yaml.MappingNode) else None

    def _convert(self, node: yaml.Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        self._values += 1
        if len(place) > _MAX_DEPTH or self._values > _MAX_VALUES:
            raise self.error(place, _TOO_LARGE)
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*place, n)) for n, item in enumerate(node.value)]
        if not isinstance(node, yaml.MappingNode):
            # A file's name may really be decomposed, as macOS once wrote them all.
            text = self._text(node, place)
            as_typed = text != node.value and os.path.lexists(self._path.parent / node.value)
            return (node.value if as_typed else text) or None
        are_names = any(_fits(place, named) for named in self._named)
        merged: dict[str, Any] = {}
        mapping: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = self._text(key_node, place)
            key = key if are_names else key.lower()
            self._lines[*place, key] = key_node.start_mark.line + 1
            if key in mapping:
                raise self.error((*place, key), f"`{key}` is given twice. Delete one")
            if key == "<<" and isinstance(value_node, yaml.MappingNode):
                merged |= self._convert(value_node, (*place, key))
            else:
                mapping[key] = self._convert(value_node, (*place, key))
        return merged | mapping

    def _text(self, node: yaml.Node, place: Place) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self.error(place, "a key here is a list or a mapping. Delete its brackets")
        self._characters += len(node.value)
        if self._characters > _MAX_BYTES:
            raise self.error(place, _TOO_LARGE)
        # In double quotes, "data\table.csv" holds a tab.
        if re.search("[\0-\t\v-\x1f\ud800-\udfff]", node.value) and node.style == '"':
            raise self.error(place, "a backslash here makes a control character. Use single quotes")
        return unicodedata.normalize("NFC", node.value)

    def error(self, place: Place, problem: str) -> InputError:
        while place not in self._lines:
            place = place[:-1]
        line = self._lines[place] if place else None
        return InputError(f"{file_place(self._path, line)}: {problem}.")

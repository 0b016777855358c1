"""Reads a study from YAML, and names the line of whatever is wrong with it."""

import difflib
import os
import re
import reprlib
import unicodedata
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from coablate.errors import InputError
from coablate_flows.inputs.fields import Section
from coablate_flows.inputs.textfiles import read_small_text
from coablate_flows.study.discrimination import AttributeStudy
from coablate_flows.study.keys import EVERY_TRAIT, Study
from coablate_flows.study.plugins import Catalogue

_Place = tuple[str | int, ...]
_Kind = TypeVar("_Kind", bound=Section)
_EXAMPLES = {
    "embedding": "{epochs: 5}",
    "edits": "{suspects: {sentences: FILE}}",
    "equivalence": "{margin: 0.005}",
    "discriminate": "{vectors: FILE}",
    "aliases": "{grey: gray}",
    "parts_of_speech": "{orange: adjective}",
}
# Parts of a place that pydantic or the study adds, and that no file shows.
_UNTYPED = ("[key]", EVERY_TRAIT)
_MAX_BYTES = 1_000_000
_MAX_VALUES = 20_000
_MAX_DEPTH = 8
_TOO_LARGE = (
    f"this is too large or too deeply nested for a study. The limits are {_MAX_VALUES:,} values, "
    f"{_MAX_DEPTH} levels, and {_MAX_BYTES // 10**6} MB with its aliases written out"
)
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = 200


def load_study(path: Path, encoding: str = "utf-8", catalogue: Catalogue | None = None) -> Study:
    study = load_any_study(path, encoding, catalogue)
    if not isinstance(study, Study):
        raise InputError(f"{path} has `discriminate`, and trains nothing. Only `run` takes it.")
    return study


def load_any_study(
    path: Path, encoding: str = "utf-8", catalogue: Catalogue | None = None
) -> Study | AttributeStudy:
    """With a catalogue, a name that no plug-in has is refused here, by its line."""
    document = _Document(path)
    root = _compose(path, _with_plain_spaces(read_small_text(path, encoding, _MAX_BYTES)))
    if not isinstance(root, yaml.MappingNode):
        raise InputError(f"{path} is not a study. It needs `corpora` and `datasets`.")
    data = {"name": path.stem, **document.convert(root, ())}
    if not isinstance(start := data.pop("paths_from", "."), str):
        raise document.error(("paths_from",), "`paths_from` should be a folder")
    folder = path.parent / Path(start).expanduser()
    kind = AttributeStudy if "discriminate" in data else Study
    try:
        return kind.model_validate(
            data, context={"folder": folder, "installed": catalogue and catalogue.installed}
        )
    except ValidationError as error:
        problem = _first_cause(error)
        raise document.error(problem["loc"], _explain(problem, kind)) from None


def study_from_parameter(kind: type[_Kind], data: Any, folder: Path, name: str = "study") -> _Kind:
    """A deployment run's study, which may name no file outside the folder."""
    try:
        return kind.model_validate(data, context={"confined_to": folder})
    except ValidationError as error:
        raise InputError(f"The parameter {name}: {_explain(_first_cause(error), kind)}.") from None


def _first_cause(error: ValidationError) -> ErrorDetails:
    # A misspelt key is the cause of the missing one.
    return min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")


def _with_plain_spaces(text: str) -> str:
    """PyYAML refuses a tab even after a value, and takes a no-break space for part of a key."""
    text = re.sub(r"(?m)^[ \xa0]+|(?<=[:,-])\xa0+", lambda run: " " * len(run[0]), text)
    text = re.sub(r"(?m)^[ \t]+(?=#|$)", "", text)
    # Where both indent, the structure depends on an editor's width of a tab.
    if re.search(r"(?m)^ ", text):
        return re.sub(r"(?<=\S)[ \t]+", lambda run: run[0].replace("\t", " "), text)
    return text.replace("\t", "  ")


class _Loader(yaml.BaseLoader):
    """Every value stays text until the study's own types read it, so `no` is not False."""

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
        raise InputError(f"{path}: {_TOO_LARGE}.") from None
    # The last two come of an escape such as "\U99999999".
    except (yaml.YAMLError, ValueError, OverflowError):
        raise InputError(f"{path} is not a YAML file. Check the path.") from None
    return root


class _Document:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[_Place, int] = {}
        self._values = self._characters = 0

    def convert(self, node: yaml.Node, place: _Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        self._values += 1
        if len(place) > _MAX_DEPTH or self._values > _MAX_VALUES:
            raise self.error(place, _TOO_LARGE)
        if isinstance(node, yaml.SequenceNode):
            return [self.convert(item, (*place, n)) for n, item in enumerate(node.value)]
        if not isinstance(node, yaml.MappingNode):
            # A file's name may really be decomposed, as macOS once wrote them all.
            text = self._text(node, place)
            as_typed = text != node.value and os.path.lexists(self._path.parent / node.value)
            return (node.value if as_typed else text) or None
        are_names = place in (("corpora",), ("datasets",))
        merged: dict[str, Any] = {}
        mapping: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = self._text(key_node, place)
            key = key if are_names else key.lower()
            self._lines[*place, key] = key_node.start_mark.line + 1
            if key in mapping:
                raise self.error((*place, key), f"`{key}` is given twice. Delete one")
            if key == "<<" and isinstance(value_node, yaml.MappingNode):
                merged |= self.convert(value_node, (*place, key))
            else:
                mapping[key] = self.convert(value_node, (*place, key))
        return merged | mapping

    def _text(self, node: yaml.Node, place: _Place) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self.error(place, "a key here is a list or a mapping. Delete its brackets")
        self._characters += len(node.value)
        if self._characters > _MAX_BYTES:
            raise self.error(place, _TOO_LARGE)
        # In double quotes, "data\table.csv" holds a tab.
        if re.search("[\0-\t\v-\x1f\ud800-\udfff]", node.value) and node.style == '"':
            raise self.error(place, "a backslash here makes a control character. Use single quotes")
        return unicodedata.normalize("NFC", node.value)

    def error(self, place: _Place, problem: str) -> InputError:
        while place not in self._lines:
            place = place[:-1]
        line = f", line {self._lines[place]}" if place else ""
        return InputError(f"{self._path}{line}: {problem}.")


def _keys_at(kind: Any, place: list[str]) -> list[str]:
    """The keys of the section that holds a place, which is given without the lists' indexes."""
    if isinstance(kind, type) and issubclass(kind, Section):
        if len(place) == 1:
            return list(kind.model_fields)
        field = kind.model_fields.get(place[0])
        return _keys_at(field.annotation, place[1:]) if field else []
    below = place[1:] if get_origin(kind) is dict else place
    return [key for part in get_args(kind) for key in _keys_at(part, below)] if below else []


def _explain(problem: ErrorDetails, kind: type[Section]) -> str:
    place = [part for part in problem["loc"] if isinstance(part, str) and part not in _UNTYPED]
    key = ".".join(place)
    if problem["type"] == "extra_forbidden":
        # Here the file shows every part, even a key `*`.
        place = [part for part in problem["loc"] if isinstance(part, str)]
        key = ".".join(place)
        known = _keys_at(kind, place)
        if close := difflib.get_close_matches(place[-1], known, 1):
            return f"unknown key `{key}`. Change it to `{close[0]}`, or delete it"
        return f"unknown key `{key}`. The keys here are {', '.join(known)}"
    if problem["type"] == "missing":
        return f"`{key}` is missing. Add it"
    if problem["type"] in ("model_type", "dict_type"):
        entry = "{OPTION: VALUE}" if "options" in place else "{path: FILE, language: en}"
        own = place[2] if place[:1] == ["datasets"] and len(place) == 3 else key
        example = _EXAMPLES.get(own, entry if len(place) > 1 else f"{{NAME: {entry}}}")
        return f"`{key}` should have keys and values, such as {example}"
    if problem["type"] == "path_type":
        return f"`{key}` should be a path"
    if problem["type"] == "too_short":
        return f"`{key}` is empty. Give at least one"
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not key:
        return message
    if isinstance(problem["input"], dict) and problem["type"] == "value_error":
        return f"in `{key}`, {message}"
    given = "empty" if problem["input"] is None else _BRIEF.repr(problem["input"])
    return f"`{key}` is {given}, but {message}"

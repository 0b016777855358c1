"""Reads a study from YAML, and names the line of whatever is wrong with it."""

import difflib
import reprlib
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from coablate.caller import file_place
from coablate.errors import InputError
from coablate_flows.inputs.fields import Section
from coablate_flows.inputs.yaml_files import YamlDocument
from coablate_flows.interventions.edit import KINDS
from coablate_flows.study.discrimination import AttributeStudy
from coablate_flows.study.keys import Study
from coablate_flows.study.method import EVERY_TRAIT
from coablate_flows.study.plugins import Catalogue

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
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = 200


def load_study(path: Path, encoding: str = "utf-8", catalogue: Catalogue | None = None) -> Study:
    study = load_any_study(path, encoding, catalogue)
    if not isinstance(study, Study):
        raise InputError(
            f"{file_place(path)} has `discriminate`, and trains nothing. Only `run` takes it."
        )
    return study


def load_any_study(
    path: Path, encoding: str = "utf-8", catalogue: Catalogue | None = None
) -> Study | AttributeStudy:
    """With a catalogue, a name that no plug-in has is refused here, by its line."""
    words = [("edits", "*", key) for key, kind in KINDS.items() if kind.keeps_capitals]
    document = YamlDocument(path, named=[("corpora",), ("datasets",), *words])
    if (keys := document.read(encoding)) is None:
        raise InputError(f"{path} is not a study. It needs `corpora` and `datasets`.")
    data = {"name": path.stem, **keys}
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
    return min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")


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
        section = place[2] if place[:1] == ["datasets"] and len(place) == 3 else key
        example = _EXAMPLES.get(section, entry if len(place) > 1 else f"{{NAME: {entry}}}")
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

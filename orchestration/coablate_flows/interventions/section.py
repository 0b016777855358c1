"""Reads an entry of `edits` as the kind whose key it has."""

import difflib
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

import coablate_flows.interventions.kinds  # noqa: F401 (registers the kinds)
from coablate_flows.interventions.edit import KINDS, Edit
from coablate_flows.interventions.from_plugins import plugin_kinds


def edit_kinds() -> dict[str, type[Edit]]:
    """The built-in kinds and a lab's, by the key that marks each in a study file."""
    return KINDS | plugin_kinds()


def _of_its_kind(given: Any, info: ValidationInfo) -> Edit:
    if isinstance(given, Edit):
        return given
    installed, keys = edit_kinds(), list(given) if isinstance(given, dict) else []
    marked = {key: kind for key, kind in installed.items() if key in keys}
    # One kind's mark may be a further key of another, as `pattern` is of `rewrite`.
    further = {name for key, kind in marked.items() for name in kind.model_fields if name != key}
    kinds = [kind for key, kind in marked.items() if key not in further]
    known = list(kinds[0].model_fields if len(kinds) == 1 else installed)
    for key in (key for key in keys if key not in known):
        if close := difflib.get_close_matches(str(key), known, 1):
            raise ValueError(f"the key `{key}` is unknown. Change it to `{close[0]}`, or delete it")
        if len(kinds) == 1:
            raise ValueError(f"the key `{key}` is unknown. The keys here are {', '.join(known)}")
    if len(kinds) != 1:
        marks = ", ".join(f"`{key}`" for key in sorted(installed))
        raise ValueError(
            f"an edit needs exactly one of the keys {marks}, as in {{sentences: FILE}}. A kind of "
            "your own must be installed, or named in COABLATE_PLUGINS"
        )
    return kinds[0].model_validate(given, context=info.context)


def _described(edit: Edit, info: SerializationInfo) -> dict[str, Any]:
    return edit.model_dump(mode=info.mode)


AnyEdit = Annotated[
    Edit,
    PlainValidator(_of_its_kind, json_schema_input_type=dict[str, Any]),
    PlainSerializer(_described),
]

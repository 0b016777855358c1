"""Reads an entry of `edits` as the kind whose key it has."""

import difflib
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, SerializationInfo, ValidationInfo

import coablate_flows.inputs.edits.kinds  # noqa: F401 (registers the kinds)
from coablate_flows.inputs.edits.base import KINDS, Edit


def _of_its_kind(given: Any, info: ValidationInfo) -> Edit:
    if isinstance(given, Edit):
        return given
    kinds = [kind for key, kind in KINDS.items() if isinstance(given, dict) and key in given]
    known = list(kinds[0].model_fields if len(kinds) == 1 else KINDS)
    for key in (key for key in given if key not in known) if isinstance(given, dict) else ():
        if close := difflib.get_close_matches(str(key), known, 1):
            raise ValueError(f"the key `{key}` is unknown. Change it to `{close[0]}`, or delete it")
        if len(kinds) == 1:
            raise ValueError(f"the key `{key}` is unknown. The keys here are {', '.join(known)}")
    if len(kinds) != 1:
        keys = ", ".join(f"`{key}`" for key in sorted(KINDS))
        raise ValueError(f"an edit needs exactly one of the keys {keys}, as in {{sentences: FILE}}")
    return kinds[0].model_validate(given, context=info.context)


def _described(edit: Edit, info: SerializationInfo) -> dict[str, Any]:
    return edit.model_dump(mode=info.mode)


AnyEdit = Annotated[
    Edit,
    PlainValidator(_of_its_kind, json_schema_input_type=dict[str, Any]),
    PlainSerializer(_described),
]

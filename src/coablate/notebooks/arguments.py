"""Builds a request from the arguments of one of the API's functions."""

from collections.abc import Mapping
from typing import TypeVar, get_origin

from pydantic import ValidationError

from coablate.errors import InputError, require
from coablate.requests import Request

_Request = TypeVar("_Request", bound=Request)


def build_request(kind: type[_Request], arguments: Mapping[str, object]) -> _Request:
    """An argument that is None keeps its default. Where several values may be given, one may be."""
    fields: dict[str, object] = {}
    for name, given in arguments.items():
        require(name in kind.model_fields, f"There is no argument `{name}`.")
        listed = given if isinstance(given, list | tuple) else [given]
        # As text, which pydantic reads by the field's type: 5 may be a name, and a path a source.
        values = [str(value) for value in listed if value is not None]
        if get_origin(kind.model_fields[name].annotation) is tuple:
            fields[name] = values
        elif values:
            require(
                len(values) == 1,
                f"`{name}` takes one value, and not {len(values)}. Make a call for each.",
            )
            fields[name] = values[0]
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        if problem["type"] == "missing":
            raise InputError(f"`{name}` is missing. Add it.") from None
        rule = problem["msg"].removeprefix("Input ")
        raise InputError(f"`{name}` is {arguments[name]!r}, but {rule}.") from None

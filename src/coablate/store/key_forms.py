"""The form that a request's rule, engine and probes have in a recipe key.

A request names a built-in plug-in by its name or by a value of an enum. Existing stores have their
keys by the enum, so a key takes that form wherever it says the same, and no work is repeated.
"""

from itertools import takewhile
from typing import Any

from google.protobuf.json_format import MessageToDict, ParseDict, ParseError
from google.protobuf.message import Message

_WORD2VEC_OPTIONS = {
    *("architecture", "dimensions", "window", "epochs", "negatives"),
    *("min_count", "sample", "alpha", "min_alpha", "threads"),
}
# By a message and a plug-in's name: the enum's field, and the options that are fields beside it.
_ENUM_FORMS: dict[tuple[str, str], tuple[str, set[str]]] = {
    ("Rule", "sentence"): ("kind", set()),
    ("Rule", "window"): ("kind", {"window", "count_words"}),
    ("Rule", "syntactic"): ("kind", set()),
    ("Embedding", "gensim"): ("engine", _WORD2VEC_OPTIONS),
    ("Embedding", "paired"): ("engine", _WORD2VEC_OPTIONS),
}
_ENUM_PROBES = {"multiclass", "binary", "margin", "rank", "swapped", "association"}


def key_inputs(request: Message) -> dict[str, Any]:
    """A checked request as plain values, for its recipe."""
    inputs = _plain(request)
    for field, value in request.ListFields():
        kind = field.message_type.name if field.message_type else ""
        if kind in ("Rule", "Embedding"):
            inputs[field.name] = _plain(by_enum(value))
        elif kind == "ProbeTask":
            _move_probes_to_enum(inputs[field.name])
    return inputs


def by_enum(message: Any) -> Any:
    """The Rule or Embedding that says the same by its enum, or else the message as it is."""
    name, options = message.plugin.name, MessageToDict(message.plugin.options)
    enum_field, option_names = _ENUM_FORMS.get((message.DESCRIPTOR.name, name), ("", None))
    # An option that is left out has its default, but a field that is left out is zero.
    if options.keys() != option_names:
        return message
    fields = {enum_field: name, **options}
    for key, prefix in [
        ("kind", "RULE_KIND"),
        ("engine", "ENGINE"),
        ("architecture", "ARCHITECTURE"),
    ]:
        if key in fields:
            fields[key] = f"{prefix}_{fields[key].upper()}"
    try:
        return ParseDict(fields, type(message)())
    except ParseError:
        # An option can hold more than a field, such as a window beyond 32 bits.
        return message


def _move_probes_to_enum(task: dict[str, Any]) -> None:
    """Move the leading `plugins` to `probes`. Moving a later one would reorder the results."""

    def has_enum(plugin: dict[str, Any]) -> bool:
        return plugin["name"] in _ENUM_PROBES and not plugin.get("options")

    plugins = task.pop("plugins", [])
    leading = [f"PROBE_{plugin['name'].upper()}" for plugin in takewhile(has_enum, plugins)]
    if leading:
        task["probes"] = [*task.get("probes", []), *leading]
    if others := plugins[len(leading) :]:
        task["plugins"] = others


def _plain(message: Message) -> dict[str, Any]:
    # Unset fields are left out, so a field added to a proto changes no older key.
    return MessageToDict(message, preserving_proto_field_name=True)

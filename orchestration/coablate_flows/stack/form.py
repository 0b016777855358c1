"""Fits a deployment's schema to the form that Prefect's web page makes of it."""

from typing import Any

from coablate_flows.study.keys import DEPENDENT_DEFAULTS

_FIRST = ["name", "corpora", "datasets", "protocol", "parser", "rules", "seeds"]
_EXAMPLES = {
    "corpora": '{"wiki": {"path": "wiki/AA", "language": "en"}}',
    "datasets": '{"colour": {"path": "demo/colour.csv", "language": "en"}}',
}


def fit_to_form(sections: dict[str, Any]) -> None:
    """Changes the schemas of a study's sections in place."""
    for section in sections.values():
        fields = section.get("properties", {})
        # Postgres would order them by their length.
        for position, key in enumerate(dict.fromkeys([*_FIRST, *fields])):
            fields.get(key, {})["position"] = position
    if "Study" not in sections:
        return
    # The form sends every default, which would silently undo those of `protocol: paper`.
    for name, keys in DEPENDENT_DEFAULTS.items():
        for field in (sections[name]["properties"][key] for key in keys):
            field.pop("default", None)
            field["description"] = "Unless it is set, the protocol and the other keys decide it."
    # A switch that is not set would look as if it were off.
    for key in ("synonyms", "spellings"):
        sections["Study"]["properties"][key]["enum"] = [True, False]
    for key, example in _EXAMPLES.items():
        sections["Study"]["properties"][key]["description"] = f"Such as {example}"
    # As in a study file: one path needs no list, and a published dataset no language.
    for key in ("path", "pageviews"):
        sections["Corpus"]["properties"][key]["type"] = ["string", "array"]
    sections["Dataset"]["required"] = []

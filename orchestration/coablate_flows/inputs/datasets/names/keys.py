"""Reads names from a dataset's keys in the study file, for every kind of dataset."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from coablate.errors import InputError, require
from coablate_flows.inputs.datasets.names.name import (
    Name,
    Names,
    Spelling,
    as_typed,
    is_acronym,
    merged,
    tag_of,
)
from coablate_flows.inputs.sheets import MAX_CELL_CHARACTERS


def _spelling(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise ValueError("should have a letter or a digit")
    return as_typed(text)


def _parted(given: Any) -> Any:
    """One spelling, a list, or spellings with | between them as in a file."""
    items = given if isinstance(given, list | tuple) else [given]
    return [
        part for item in items for part in (item.split("|") if isinstance(item, str) else [item])
    ]


_Spelling = Annotated[str, Field(max_length=MAX_CELL_CHARACTERS), AfterValidator(_spelling)]
Spellings = Annotated[list[_Spelling], BeforeValidator(_parted)]
Aliases = dict[str, Spellings]
PartsOfSpeech = dict[str, Annotated[str, AfterValidator(tag_of)]]


def with_keys(
    names: Names,
    terms: Collection[str],
    aliases: Mapping[str, Sequence[str]],
    case_sensitive: Sequence[str],
    parts_of_speech: Mapping[str, str],
    where: str,
) -> dict[str, Name]:
    """A file's names, with those that the keys give to the dataset's `terms`."""

    def term(key: str, typed: str) -> str:
        if (text := as_typed(typed).lower()) in terms:
            return text
        close = difflib.get_close_matches(text, terms, 1, cutoff=0.75)
        raise InputError(
            f"{where}: `{key}` names {typed!r}, which is no term of the dataset. "
            + (f"Change it to {close[0]!r}, or delete it." if close else "Correct or delete it.")
        )

    parts = list(names.values())
    for typed, listed in aliases.items():
        spellings = tuple(Spelling(alias, is_acronym(alias)) for alias in listed)
        parts.append(Name(Spelling(term("aliases", typed)), spellings))
    for typed, tag in parts_of_speech.items():
        parts.append(Name(Spelling(term("parts_of_speech", typed)), part_of_speech=tag))

    def case_sensitive_part(typed: str) -> Name:
        exact = Spelling(typed, True)
        alike = {a.typed: p.main.text for p in parts for a in p.aliases if a.text == exact.text}
        if alike.get(typed, exact.text) != exact.text:
            return Name(Spelling(alike[typed]), (exact,))
        if alike and exact.text not in terms:
            raise InputError(
                f"{where}: `case_sensitive` has {typed!r}, but the alias is written "
                f"{min(alike)!r}. Give the two the same capitals."
            )
        require(
            exact.text in terms or exact.text not in ("true", "false", "yes", "no", "all"),
            f"{where}: `case_sensitive` is {typed!r}, but should list terms or aliases with their "
            "capitals, such as [Turkey, US].",
        )
        term("case_sensitive", typed)
        return Name(exact)

    return merged([*parts, *map(case_sensitive_part, case_sensitive)], where)

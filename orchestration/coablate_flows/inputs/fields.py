"""The kinds of value that the sections of a study file share."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
)

from coablate.nlp.languages import all_languages, language_choices
from coablate.plugins.registry import enum_name, unknown_name
from coablate.v1.filter_pb2 import RuleKind


def any_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _one_or_more(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def below(folder: Path, path: Path) -> Path:
    """Raises ValueError for a path that leads out. Links that the folder's owner made may."""
    plain = Path(os.path.normpath(path))
    if plain.is_absolute() or ".." in plain.parts:
        raise ValueError("should be a path below the folder of inputs")
    return folder / plain


def confinement(info: ValidationInfo) -> Path | None:
    """The folder that a deployment run's paths may not leave."""
    return (info.context or {}).get("confined_to")


def _beside_study_file(path: Path, info: ValidationInfo) -> Path:
    if root := confinement(info):
        return below(root, path).resolve()
    folder: Path = (info.context or {}).get("folder", Path())
    return (folder / path.expanduser()).resolve()


def one_of(*choices: str) -> AfterValidator:
    def check(value: str) -> str:
        if value not in choices:
            raise ValueError(f"should be one of {', '.join(choices)}")
        return value

    return AfterValidator(check)


def plugin_name(kind: str, enum_values: Sequence[str]) -> AfterValidator:
    """Checks a name against the context's `installed`, which asks a service for its plug-ins.

    Every server has those in its protos' enum, so none is started for a study that names only them.
    """
    built_in = set(map(enum_name, enum_values[1:]))

    def check(name: str, info: ValidationInfo) -> str:
        context = info.context or {}
        installed = context.get("installed")
        # A study's edits are named like rules.
        edits = context.get("edits", ()) if kind == "rule" else ()
        if installed and name not in (*built_in, *edits) and name not in installed(kind):
            raise ValueError(unknown_name(kind, [*installed(kind), *edits]))
        return name

    return AfterValidator(check)


def _language(code: str) -> str:
    if code not in all_languages():
        raise ValueError(language_choices())
    return code


ANY_CASE = BeforeValidator(any_case)
ONE_OR_MORE = BeforeValidator(_one_or_more)
SOME = Field(min_length=1)
DISTINCT = AfterValidator(lambda values: list(dict.fromkeys(values)))

InputPath = Annotated[Path, AfterValidator(_beside_study_file)]
LanguageCode = Annotated[str, ANY_CASE, AfterValidator(_language)]
RuleName = Annotated[str, ANY_CASE, plugin_name("rule", RuleKind.keys())]
Rules = Annotated[list[RuleName], ONE_OR_MORE, SOME, DISTINCT]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

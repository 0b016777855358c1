"""Turns a study on this machine into a deployment's parameters."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from coablate.errors import InputError, require
from coablate.store.artifacts import Artifacts
from coablate_flows.inputs.corpora.files.finding import find_files
from coablate_flows.inputs.corpora.files.layouts import is_hidden
from coablate_flows.inputs.corpora.files.locations import Location, covers, split_glob
from coablate_flows.inputs.datasets.sentences.paradigms import files_of
from coablate_flows.inputs.datasets.triple_files import task_files
from coablate_flows.inputs.language_models import files_of_model, folder_of
from coablate_flows.inputs.vectors.sources import file_of
from coablate_flows.stack.bundles import put_upload
from coablate_flows.study.discrimination import AttributeStudy
from coablate_flows.study.keys import Study

_ORDERED = ("corpora", "datasets")


def upload_study(artifacts: Artifacts, study: Study | AttributeStudy) -> dict[str, Any]:
    """Upload a study's files.

    The files keep their places to each other, as these give a corpus's documents their ids.
    """
    described = study.model_dump()
    if isinstance(study, AttributeStudy):
        files = map(file_of, study.discriminate.vectors)
        described["discriminate"]["vectors"] = [p.parent.resolve() / p.name for p in files]
    elif study.start:
        # The stack may have no way to the Hub.
        described["options"][study.embedding.engine]["start"] = folder_of(study.start)
    order = {"order": _names(study)} if isinstance(study, Study) else {}
    if not (named := list(_paths_in(described))):
        return {"study": described, "upload": "", **order}
    root = Path(os.path.commonpath([split_glob(path)[0].parent for path in named]))
    by_name = {path.relative_to(root).as_posix(): path for path in _files(study, described)}
    return {"study": _relative(described, root), "upload": put_upload(artifacts, by_name), **order}


def _names(study: Study) -> list[str]:
    return [f"{section}.{name}" for section in _ORDERED for name in getattr(study, section)]


def in_order(study: Study, order: list[str]) -> Study:
    """The study with the corpora and datasets that the order names first, as it has them."""
    names = _names(study)
    for unknown in sorted(set(order) - set(names)):
        raise InputError(f"The parameter order has {unknown!r}. It may have {', '.join(names)}.")
    sections: dict[str, dict[str, Any]] = {section: {} for section in _ORDERED}
    for section, name in (entry.split(".", 1) for entry in (*order, *names)):
        sections[section][name] = getattr(study, section)[name]
    return study.model_copy(update=sections)


def _files(study: Study | AttributeStudy, described: dict[str, Any]) -> set[Path]:
    corpora, datasets = [], []
    if isinstance(study, Study):
        corpora, datasets = list(study.corpora.values()), list(study.datasets.values())
    lists = [
        (locations, set(_paths_in([file.location for file in find_files(locations)])))
        for corpus in corpora
        for locations in (corpus.path, corpus.pageviews)
    ]
    files = {file for _, listed in lists for file in listed}
    files.update(corpus.metadata for corpus in corpora if corpus.metadata)
    of_paradigms = {dataset.paradigm_path for dataset in datasets if dataset.paradigms}
    for model in _paths_in(described.get("options")):
        files.update(files_of_model(model))
    for path in set(_paths_in(described | {"corpora": None, "options": None})):
        if path in of_paradigms:
            files.update(files_of(path))
        else:
            files.update(task_files(path).values() if path.is_dir() else [path])
    for locations, listed in lists:
        _refuse_second_names(locations, files - listed)
    for file in files:
        shown = os.fsencode(file).decode(errors="backslashreplace")
        require(shown == str(file), f"{shown} cannot be uploaded. Give it a name in UTF-8.")
    return files


def _refuse_second_names(locations: list[Location], others: set[Path]) -> None:
    """Refuse a second name for a corpus's file.

    A corpus reads a file once, however many links it has to it. An upload keeps no links.
    """
    for folder, pattern in map(split_glob, _paths_in(locations)):
        for other in (path for path in others if path.is_relative_to(folder)):
            parts = other.relative_to(folder).parts
            require(
                not covers(pattern, parts) or any(map(is_hidden, parts)),
                f"{other} is a second name for a file in {folder}, and would be read twice on the "
                "stack. Name the files themselves, not links to them.",
            )


def _paths_in(value: Any) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _paths_in(part)


def _relative(value: Any, root: Path) -> Any:
    if isinstance(value, Path):
        # So that no name is taken for `~`, a URL or a named set of vectors.
        return f"./{value.relative_to(root).as_posix()}"
    if isinstance(value, dict):
        return {key: _relative(part, root) for key, part in value.items()}
    return [_relative(part, root) for part in value] if isinstance(value, list) else value

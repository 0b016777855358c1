"""The fields of a corpus's documents: those of its records, and those of the table `metadata`."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import NamedTuple, Protocol

import pyarrow as pa

from coablate.errors import InputError
from coablate.store.artifacts import Artifacts, Recipe
from coablate.store.steps import Work
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.inputs.corpora.conditions import field_named, meeting
from coablate_flows.inputs.corpora.field_values import (
    DOCUMENT,
    MAX_CHARACTERS,
    MAX_FIELDS,
    doubt,
    stray_text,
    typed,
)
from coablate_flows.inputs.corpora.metadata import records
from coablate_flows.inputs.corpora.metadata.joining import join_table
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.corpora.speakers import ALL

__all__ = [
    "DOCUMENT",
    "Fields",
    "chosen_documents",
    "document_fields",
    "read_fields",
    "stored_fields",
]


class FieldsRunner(Protocol):
    """The part of the pipeline's runner that is needed here."""

    artifacts: Artifacts

    def run_here(
        self, stage: str, subject: str, recipe: Recipe, step: Callable[[Work], None]
    ) -> Artifact: ...

    def notify(self, subject: str, notice: str, may_bias: bool = False) -> None: ...


class Fields(NamedTuple):
    table: pa.Table
    notices: list[str]
    # Of rows and documents that did not find each other.
    cautions: list[str]


def document_fields(
    runner: FieldsRunner, name: str, source: Source, needed: Collection[str] = ()
) -> pa.Table:
    """A row for each id in the corpus's sentences: the column `document`, and one for each field.

    A field is int64, float64, bool or string, and null where a document lacks it. This is a stage
    of its own, which takes the runner and the source, so that a study without fields never pays
    for it and the step `read` stays cached. It tells the user of what it could not match.

    `needed` names the fields by which documents are to be selected. InputError is raised if one of
    them does not exist, or if records that share an id differ in it.
    """
    fields = stored_fields(runner, name, source, needed)
    for notice in fields.notices + fields.cautions:
        runner.notify(name, notice, may_bias=notice in fields.cautions)
    return fields.table


def stored_fields(
    runner: FieldsRunner, name: str, source: Source, needed: Collection[str] = ()
) -> Fields:
    """The same as `document_fields`, which leaves the notices to the caller."""

    def step(work: Work) -> None:
        work.save("fields", records.collect(source, work.counts, work.report_progress))

    stored = runner.run_here("fields", name, records.recipe(source), step)
    with runner.artifacts.open_table(stored.files["fields"], records.IDS) as file:
        texts = file.read(use_threads=False)
    try:
        return _complete(texts, Counter(dict(stored.counts)), source, needed)
    except InputError as error:
        raise error.about(name) from None


def read_fields(source: Source, needed: Collection[str] = ()) -> Fields:
    """The same as `document_fields`, read from the files and not stored."""
    counts: Counter[str] = Counter()
    return _complete(records.collect(source, counts), counts, source, needed)


def chosen_documents(source: Source, notify: Callable[[str], None]) -> set[str]:
    """The ids of the documents that meet the corpus's own `where`."""
    where, counts = source.corpus.where, Counter[str]()
    # The documents are chosen first, so their text need not be read for it.
    keys = {"where": {}, "duplicates": "keep", "speakers": [ALL]}
    every = replace(source, corpus=source.corpus.model_copy(update=keys))
    texts = records.collect(every, counts)
    fields = _complete(texts, counts, every, ()).table
    # This refuses a field in which the records of one document differ.
    _complete(texts, counts, every, {field_named(name, fields) for name in where} - {DOCUMENT})
    return set(meeting(where, fields, notify).to_pylist())


def _complete(
    texts: pa.Table, counts: Counter[str], source: Source, needed: Collection[str]
) -> Fields:
    notices = []
    cautions: list[str] = []
    for field in texts.column_names:
        if differing := counts[records.DIFFERING + field]:
            problem = (
                f"the records that share an id differ in `{field}`, for {differing:,} of the ids"
            )
            mend = "Give each record an id of its own, or rename the field `id`"
            if field in needed:
                raise InputError(f"Documents cannot be selected, because {problem}. {mend}.")
            notices.append(f"{problem}, which get no value for it. {mend}")
        if long := counts[records.TOO_LONG + field]:
            notices.append(
                f"{long:,} of the values of `{field}` are over the limit of {MAX_CHARACTERS:,} "
                "characters, and count as missing"
            )
    if counts[records.SURPLUS]:
        notices.append(f"its records have over {MAX_FIELDS} fields, and only the first are kept")
    if source.metadata:
        _refuse_files_of_one_id(texts, source)
        texts, cautions = join_table(texts, source.metadata)
    names = texts.column_names[1:]
    for unknown in (field for field in needed if field not in texts.column_names):
        raise InputError(
            f"No document has the field {unknown!r}. "
            + (f"The fields are {', '.join(map(repr, names))}. " if names else "There are none. ")
            + "To add some, give the corpus a table of them, with the key `metadata`."
        )
    table = pa.table({DOCUMENT: texts[DOCUMENT], **{field: typed(texts[field]) for field in names}})
    notices += [
        f"the field `{field}` is read as text, although most of its values are numbers, because of "
        f"values such as {stray!r}. To compare it as a number, mend those or leave them empty"
        for field in names
        if pa.types.is_string(table[field].type) and (stray := stray_text(table[field]))
    ]
    notices += [f"the field `{field}` {why}" for field in names if (why := doubt(texts[field]))]
    return Fields(table, notices, cautions)


def _refuse_files_of_one_id(texts: pa.Table, source: Source) -> None:
    """Refuse two files that have one id.

    Two folders may each have a `1.txt`, and a row for one would describe both.
    """
    seen: dict[str, object] = {}
    ids = set(texts[DOCUMENT].to_pylist())
    for file in (file for file in source.files if file.name in ids and not file.skipped_as):
        if (other := seen.setdefault(file.name, file.location)) != file.location:
            raise InputError(
                f"{other} and {file.location} both have the id {file.name!r}, so a row of metadata "
                "cannot tell them apart. Rename one, or give `path` as one folder or glob that "
                "holds both."
            )

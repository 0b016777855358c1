"""Makes a document of a record of JSON lines or Parquet."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from coablate.data.text import normalize
from coablate.errors import InputError
from coablate.plugins import Document
from coablate_flows.inputs.corpora.conversion.articles import article
from coablate_flows.inputs.corpora.conversion.paragraphs import paragraphs_of
from coablate_flows.inputs.corpora.files.streams import Stream

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
# JSON can hold NUL and half an emoji, and text from the web does.
_BROKEN = re.compile("[\0\ud800-\udfff]")
_WIKIEXTRACTOR_FIELDS = {"id", "url", "title", "text"}


def missing_field(where: str, field: str, fields: Iterable[str]) -> InputError:
    return InputError(
        f"{where} has no field {field!r}, but {', '.join(map(repr, fields)) or 'none at all'}. "
        "Name the text's with `--text-field` or the corpus's key `text_field`."
    )


def record_document(
    record: Mapping[str, Any], where: str, place: str, file: Stream, is_article: bool = False
) -> Document:
    """The record's document. `place` is its id if it has none."""
    field = file.text_field
    if field not in record:
        raise missing_field(where, field, record)
    text = "" if record[field] is None else record[field]
    if not isinstance(text, str):
        raise InputError(
            f"{where}: the field {field!r} is not a string. Name the text's with `--text-field` or "
            "the corpus's key `text_field`."
        )
    text, broken = _BROKEN.subn(" ", text)
    if broken:
        file.counts["dropped_broken_characters"] += broken
    # datatrove and dolma move every other field into `metadata`.
    metadata = record.get("metadata")
    title = _label(record, "title") or _label(metadata, "title")
    id_ = _label(record, "id") or place
    lines = (line[1] for line in _LINE.finditer(text))
    fields = other_fields(record, file)
    if is_article or _is_wikiextractors(record, title, text):
        return article(id_, title, filter(None, map(normalize, lines)), fields, file.counts)
    return Document(id_, title, paragraphs_of(lines, file), fields)


def other_fields(record: Mapping[str, Any], file: Stream) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in (file.text_field, "id")}


def _label(record: object, field: str) -> str:
    value = record.get(field) if isinstance(record, dict) else None
    return normalize(_BROKEN.sub(" ", str(value))) if isinstance(value, str | int) else ""


def _is_wikiextractors(record: Mapping[str, Any], title: str, text: str) -> bool:
    """Whether WikiExtractor wrote it. Hugging Face's Wikipedia has its fields, but is clean."""
    return record.keys() >= _WIKIEXTRACTOR_FIELDS and (
        "revid" in record or "?curid=" in str(record["url"]) or text.startswith(f"{title}\n")
    )

"""JSON lines: an object a line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from coablate.errors import InputError
from coablate.plugins import Document, corpus_format
from coablate_flows.inputs.corpora.conversion.records import record_document
from coablate_flows.inputs.corpora.files.streams import Stream
from coablate_flows.inputs.corpora.limits import MAX_DOCUMENT_BYTES, MAX_NESTING, too_deep

# Other JSON comes here too, to be refused by name.
_JSON = re.compile(r"""(\[\s*)?\{\s*(["'}]|$)|\[\s*("|$)""")


@corpus_format(
    "jsonl",
    first_lines=lambda lines: _JSON.match(lines[0]),
    endings=(".jsonl", ".ndjson", ".json"),
    has_records=True,
)
def read_json_lines(file: Stream, are_articles: bool = False) -> Iterator[Document]:
    """Each line is a JSON object that holds a document."""
    for number, line in enumerate(file.lines(MAX_DOCUMENT_BYTES), 1):
        # Files that were joined with `cat` keep their byte order marks.
        if line := line.lstrip("\ufeff \t"):
            where, place = f"{file.where}, line {number}", f"{file.name}:{number}"
            yield record_document(_parse(line, where), where, place, file, are_articles)


def _parse(line: str, where: str) -> dict[str, Any]:
    try:
        record = json.loads(line, strict=False)
    except RecursionError:
        raise too_deep(where) from None
    except ValueError:
        record = None
    if not isinstance(record, dict):
        raise InputError(
            f"{where} is not a whole JSON object. If the file is cut short, get it again. If it is "
            "one JSON array or object, write an object a line, as `jq -c '.[]'` does. If it is "
            "plain text, give the format `text`."
        )
    if line.count("{") + line.count("[") > MAX_NESTING and _is_too_deep(record):
        raise too_deep(where)
    return record


def _is_too_deep(record: dict[str, Any]) -> bool:
    level: list[Any] = [record]
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    return bool(level)

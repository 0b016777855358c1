"""The edit that removes the sentences which a reader saves from the concordance."""

import json
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import PurePath
from typing import Any, NamedTuple


class NextEdit(NamedTuple):
    # The name under which the sentences are saved, and the lines for the study file.
    file: str = "chosen.csv"
    lines: str = "edits:\n  chosen:\n    sentences: chosen.csv"
    # Further lines, for a reader who has saved all that a filter shows.
    lines_for_all: str = ""


def next_edit(
    study: Mapping[str, Any], corpus: str, remarks: Iterable[str] = (), lines_for_all: str = ""
) -> NextEdit:
    """`study` is the provenance's. Its own edits keep their names and their files."""
    taken = {*study["edits"]}
    taken.update(PurePath(edit.get("sentences", "")).stem for edit in study["edits"].values())
    names = ("chosen" if number == 1 else f"chosen-{number}" for number in count(1))
    name = next(name for name in names if name not in taken)
    lines = ["edits:", f"  {name}:", f"    sentences: {name}.csv"]
    if len(study["corpora"]) > 1:
        lines.append(f"    corpus: {json.dumps(corpus, ensure_ascii=False)}")
    lines += (f"# {remark}" for remark in remarks)
    if 1 not in study["dose"]:
        lines.append("# Add 1 to the study's `dose`, or only a share of them is removed.")
    return NextEdit(f"{name}.csv", "\n".join(lines), lines_for_all)

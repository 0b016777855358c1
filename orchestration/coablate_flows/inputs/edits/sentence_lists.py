"""Reads a list of sentence ids from a sheet, JSON lines or Parquet."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate_flows.inputs.record_files import Columns, read_records

_COLUMNS = ("id", "document", "checksum", "text")
# These show where a list came from: one arm's text, a run's removed sentences, or a ranking.
_OF_ONE_ARM, _RANKED = ("replaces", "dataset"), "influence"
# The report gives this column to the sentences that a reader has ticked one by one.
_TICKED = "ticked"
_WHOLE = re.compile(r"([0-9]{1,18})(?:[.,]0{1,2})?")
# `65.000` is left out, since it may be 65 with three decimals.
_GROUPED = re.compile(r"(?![0-9]+[.,]000$)[0-9]{1,3}([., '’])[0-9]{3}(?:\1[0-9]{3}){0,4}")
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?e\+?[0-9]+", re.IGNORECASE)

_LIST = Columns(
    (*_COLUMNS, *_OF_ONE_ARM, _RANKED, _TICKED),
    lambda names: "id" in names,
    "has no column `id`. Give a list of sentences as `coablate explain` or `coablate export corpus "
    "--json` writes it, or add a line `id` above the ids.",
    'Give each sentence a line such as {"id": 65536}',
    "Write the id without separators, and quote a cell that holds the separator",
    exact=["id"],
)


class Listed(NamedTuple):
    """A row of a list. A column that the list lacks is empty."""

    # Its file and line, as a message names them.
    place: str
    id: int
    document: str
    checksum: str
    text: str
    is_of_one_arm: bool
    # Whether it was ranked or ticked, and not found by a search for all of some kind.
    is_singled_out: bool


def read_sentence_list(path: Path, encoding: str = "utf-8") -> list[Listed]:
    rows = [_listed(place, record) for place, record in read_records(path, _LIST, encoding)]
    require(rows, f"{path} lists no sentence. Put an id on each row below the header `id`.")
    return rows


def _listed(place: str, record: Mapping[str, Any]) -> Listed:
    id_, *others = ("" if record.get(c) is None else normalize(str(record[c])) for c in _COLUMNS)
    document, checksum, text = others
    # Of the tables with influences, only the ranking has the texts. The other is a whole arm.
    is_singled_out = (_RANKED in record and "text" in record) or _TICKED in record
    origin = any(name in record for name in (*_OF_ONE_ARM, _RANKED)), is_singled_out
    return Listed(place, _sentence_id(place, id_.lstrip("'")), document, checksum, text, *origin)


def _sentence_id(place: str, text: str) -> int:
    if whole := _WHOLE.fullmatch(text):
        return int(whole[1])
    if _GROUPED.fullmatch(text):
        return int(re.sub("[^0-9]", "", text))
    if _ROUNDED.fullmatch(text):
        raise InputError(
            f"{place}: a spreadsheet has rounded the id to {text}, and its last digits are lost. "
            "Start again from the original list, and format the column `id` as a number without "
            "decimals before you save it."
        )
    given = f"is {text[:40]!r}" if text else "is empty"
    raise InputError(f"{place}: the id {given}, but should be a whole number. Mend or delete it.")

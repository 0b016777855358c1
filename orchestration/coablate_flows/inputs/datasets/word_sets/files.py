"""Reads a file of word sets: a JSON object of lists, or a sheet with a set and a word a row."""

import json
import unicodedata
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from coablate.data.pairs import MAX_SET_WORDS
from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate.v1 import evaluator_pb2
from coablate_flows.inputs.datasets.names.columns import typed_in
from coablate_flows.inputs.datasets.pair_files import concept_word
from coablate_flows.inputs.datasets.terms import without_punctuation
from coablate_flows.inputs.sheets import MAX_CELL_CHARACTERS, SheetLayout, column_name, read_sheet
from coablate_flows.inputs.textfiles import decode, read_small_bytes
from coablate_flows.inputs.workbooks import is_workbook

_LAYOUT = SheetLayout(
    {"set": ("set", "category", "group", "list"), "word": ("word", "term")}, keeps_capitals=True
)
_SHAPE = 'It should look like {"flowers": ["rose", "tulip"], "insects": ["ant", "flea"]}.'


class WordSet(NamedTuple):
    name: str
    # Each word with its line. A JSON file's words have the line 0.
    words: dict[str, int]
    # Each word with a spelling that it has in the file.
    typed: list[tuple[str, str]]

    def named_apart_from(self, concepts: Container[str]) -> "WordSet":
        """The set under a name that is no concept's: `family` may be both a set and a word."""
        return self._replace(name=f"{self.name} (set)") if self.name in concepts else self

    def message(self) -> evaluator_pb2.WordSet:
        return evaluator_pb2.WordSet(name=self.name, terms=sorted(self.words))


def json_text(path: Path, content: bytes, encoding: str) -> str | None:
    """The file's text, if it begins as JSON does."""
    text = "" if is_workbook(content) else decode(content, encoding, path).lstrip("\n\t ")
    return text if text.startswith(("{", "[")) else None


def read_word_sets(path: Path, encoding: str = "utf-8") -> dict[str, WordSet]:
    """A file's sets by `column_name`, so that letter case and `_` for a space do not matter."""
    text = json_text(path, read_small_bytes(path), encoding)
    sets: dict[str, WordSet] = {}
    for line, name, cell in _from_json(path, text) if text else _from_sheet(path, encoding):
        where = f"{path}, line {line}" if line else f"{path}, the set {name!r}"
        word = concept_word(normalize(cell.lower()))
        # Or a stray mark would move the word, unseen, into a set of its own.
        name = without_punctuation(unicodedata.normalize("NFKC", name)) if line else name
        require(column_name(name), f"{where}: the set's name is missing. Fill it in on every row.")
        require(
            any(map(str.isalnum, word)), f"{where}: a word is missing. Fill it in, or delete it."
        )
        require(
            not set(word) & set(",;|") and len(word) <= MAX_CELL_CHARACTERS,
            f"{where}: {word[:60]!r} looks like a list. Give each word on its own.",
        )
        word_set = sets.setdefault(column_name(name), WordSet(normalize(name.lower()), {}, []))
        word_set.typed.append((word, typed_in(normalize(cell), word)))
        word_set.words.setdefault(word, line)
        require(
            len(word_set.words) <= MAX_SET_WORDS // 2,
            f"{where}: a set may have {MAX_SET_WORDS // 2:,} words. Divide it.",
        )
    require(sets, f"{path} has no words. Add some, or check the path.")
    return sets


def _from_sheet(path: Path, encoding: str) -> Iterator[tuple[int, str, str]]:
    sheet = read_sheet(path, _LAYOUT, encoding)
    names = {row.cells["set"].lower() for row in sheet.rows}
    for row in sheet.above_header:
        if row.cells["set"] in names and row.cells["word"]:
            raise sheet.error(
                row.line,
                f"this looks like a set's word, but the header is on line {sheet.header_line}. "
                "Move the header up",
            )
    return ((row.line, row.cells["set"], row.cells["word"]) for row in sheet.rows)


def _from_json(path: Path, text: str) -> Iterator[tuple[int, str, str]]:
    try:
        # As tuples, because a dict would keep only the last of two sets with one name.
        given = json.loads(text, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}. {_SHAPE}") from None
    require(isinstance(given, tuple), f"{path} does not name its sets. {_SHAPE}")
    seen = set()
    for name, words in given:
        require(
            isinstance(words, list) and all(isinstance(word, str) for word in words),
            f"{path}: {name[:60]!r} is not a list of words. {_SHAPE}",
        )
        require(words, f"{path}: the set {name[:60]!r} is empty. Add words, or delete it.")
        require(column_name(name) not in seen, f"{path} has the set {name!r} twice. Rename one.")
        seen.add(column_name(name))
        yield from ((0, name[:MAX_CELL_CHARACTERS], word) for word in words)

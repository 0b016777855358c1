"""A folder of results with nothing of the corpus's text, from which a page for sharing is made.

Its sentences, words, titles and fields give way to labels such as `[document 3]`, so all counts
stay right. A column of text is taken to be the corpus's unless it is listed here, so that a new
table or section cannot give anything away.
"""

import re
from collections import defaultdict
from dataclasses import fields, replace
from typing import Any, TypeVar

import pyarrow as pa

from coablate_flows.results.explanation import BY_KIND, ExplanationFolder
from coablate_flows.results.rows import Row
from coablate_flows.results.sentences import LOST, ChangedSentences
from coablate_flows.results.study import StudyFolder

Folder = TypeVar("Folder", bound=StudyFolder | ExplanationFolder)

# The columns whose words come from the study file, its datasets, or coablate itself.
_OWN_COLUMNS = {
    *("corpus", "dataset", "rule", "replacement", "second_order", "route", "first", "second"),
    *("concept", "trait", "other", "term", "towards", "away_from", "part", "kind"),
    *("arm", "probe", "contrast", "question", "verdict", "knows", "limited_by", "reason"),
    *("obstacle", "among", "by", "against", "selection", "score", "concepts"),
}
# The parts of a folder that have only the datasets' words.
_OWN_PARTS = {"ratings", "parquet_files"}
# With labels in place of their words, these would say nothing.
_WORD_TABLES = {"neighbours", "route_words", "second_order"}
# Even as labels or as places, these lists would show a sentence's shape.
_WITHIN_A_SENTENCE = {"spans", "bold", "words", "scored_words"}


def without_text(folder: Folder) -> Folder:
    datasets = folder.record.get("datasets", {}).values()
    labels = _Labels({term for dataset in datasets for term in dataset.get("matched_as", ())})
    parts = {
        part.name: labels.of_part(getattr(folder, part.name))
        for part in fields(folder)
        if part.name not in {"design", "record", "sentences", *_OWN_PARTS}
    }
    texts: dict[str, object] = {"cautions": _withheld(folder.design.cautions)}
    if isinstance(folder, ExplanationFolder):
        texts["about_decoy"] = labels.of_quoted_words(folder.design.about_decoy)
    else:
        parts["sentences"] = list(map(labels.of_change, folder.sentences))
    parts["design"] = folder.design.model_copy(update=texts)
    parts["record"] = folder.record | {"notices": _withheld(folder.record.get("notices", []))}
    parts["has_text"] = False
    return replace(folder, **parts)


def _withheld(notices: list[str]) -> list[str]:
    """A notice begins with what it is about, as the study file names that."""
    subjects = dict.fromkeys(notice.partition(": ")[0] for notice in notices if ": " in notice)
    return [
        f"{subject}: the run gave a notice, which is left out here because it may quote the "
        "corpus. The full report has it."
        for subject in subjects
    ]


class _Labels:
    """Gives equal texts equal labels."""

    def __init__(self, terms: set[str]) -> None:
        self._terms = terms
        self._numbers: dict[str, dict[str, int]] = defaultdict(dict)

    def of_part(self, part: Any) -> Any:
        """Tables and rows keep their shape. Anything else that may hold text is emptied."""
        if isinstance(part, pa.Table):
            columns = map(self._of_column, part.column_names, part.columns)
            return pa.table(list(columns), schema=part.schema)
        if isinstance(part, dict):
            return {
                key: self.of_part(value)
                for key, value in part.items()
                if isinstance(value, pa.Table | list) and key not in _WORD_TABLES
            }
        if isinstance(part, list):
            return [
                self._of_row(entry) if isinstance(entry, dict) else self._of_cell("text", entry)
                for entry in part
                if isinstance(entry, dict | str)
            ]
        return part if isinstance(part, int | float) else None

    def of_change(self, changed: ChangedSentences) -> ChangedSentences:
        """Only what the counts of each concept's lost sentences are made from."""
        lists = {}
        if LOST in changed.lists:
            lists[LOST] = self.of_part(changed.lists[LOST].select(["concepts", "pairs"]))
        return replace(changed, lists=lists)

    def of_quoted_words(self, text: str) -> str:
        def labelled(quoted: re.Match[str]) -> str:
            return quoted[0] if quoted[1] in self._terms else str(self._of_cell("word", quoted[1]))

        return re.sub("“([^”]*)”", labelled, text)

    def _of_column(self, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
        if name in _OWN_COLUMNS or pa.types.is_primitive(column.type):
            return column
        return pa.chunked_array([[self._of_cell(name, v) for v in column.to_pylist()]], column.type)

    def _of_row(self, row: Row) -> Row:
        labelled = {name: self._of_cell(name, value) for name, value in row.items()}
        # In groups.csv, a kind of sentence is named where a field's value would be.
        return labelled | {"value": row["value"]} if row.get("by") == BY_KIND else labelled

    def _of_cell(self, column: str, value: Any) -> Any:
        if column in _OWN_COLUMNS or not value:
            return value
        if isinstance(value, dict):
            return {key: self._of_cell(column, entry) for key, entry in value.items()}
        if isinstance(value, list):
            if column in _WITHIN_A_SENTENCE:
                return []
            return [self._of_cell(column, entry) for entry in value]
        if not isinstance(value, str) or (column == "pairs" and value in self._terms):
            return value
        numbers = self._numbers[column]
        return f"[{column} {numbers.setdefault(value, len(numbers) + 1)}]"

"""Reads triples: the task's files, and users' own."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from coablate.data.text import normalize
from coablate.data.triples import Triple, TripleSet
from coablate.errors import InputError, require
from coablate.store.artifacts import file_digest
from coablate_flows.inputs.datasets.names.columns import typed_in
from coablate_flows.inputs.datasets.terms import with_capitals, without_punctuation
from coablate_flows.inputs.sheets import SheetLayout, read_sheet
from coablate_flows.inputs.truth_values import truth_value

_UNKNOWN_HEADER = re.compile(r"(\D+)[1a],\1[2b],.*")
_SUFFIXES = (".txt", ".csv", ".tsv", ".xlsx")
_STEMS = {"train": ("train",), "validation": ("validation",), "test": ("truth", "test")}
# The last two are where the task's repository keeps its files.
_FOLDERS = (".", "training", "test/ref")


def _starts_table(cells: list[str]) -> bool:
    first = [cell.strip() for cell in cells[:3]]
    return len(first) == 3 and all(first) and not first[0].startswith("#")


_LAYOUT = SheetLayout(
    {
        "first word": ("word1", "word_1", "w1", "first", "pivot"),
        "second word": ("word2", "word_2", "w2", "second", "comparison"),
        "attribute": ("attribute", "feature", "d"),
        "label": ("label", "answer", "truth", "gold", "class", "target", "y"),
    },
    optional=("label",),
    starts_table=_starts_table,
)


def _term(cell: str) -> str:
    term = normalize(cell.lower().replace("_", " "))
    # A submission repeats the terms, so one such as `'tis` keeps its mark.
    return term if re.fullmatch(r"""['"].*\w""", term) else without_punctuation(term)


def parse_triple(text: str) -> Triple:
    terms = list(map(_term, text.split(",")))
    require(
        len(terms) == 3 and all(terms),
        f"--triple {text}: give two words and an attribute, such as apple,banana,red.",
    )
    return Triple(*terms)


def capitals_in(cells: Iterable[str]) -> dict[str, str]:
    """By term, its spelling in these cells, if that has capitals."""
    return with_capitals((_term(cell), typed_in(cell, _term(cell))) for cell in cells)


def read_capitals(path: Path, encoding: str = "utf-8") -> dict[str, str]:
    rows = read_sheet(path, _LAYOUT._replace(keeps_capitals=True), encoding).rows
    return capitals_in(cell for row in rows for cell in row.cells.values())


def read_triples(path: Path, encoding: str = "utf-8") -> TripleSet:
    """A file's triples in its order, which a submission must keep.

    Every row has a label, or none has.
    """
    sheet = read_sheet(path, _LAYOUT, encoding)
    for line, cells in sheet.above_header:
        filled = [cell for cell in cells.values() if cell]
        is_words = len(filled) > 1 and all(" " not in cell for cell in filled)
        ends_in_label = bool(filled) and re.fullmatch(r"(\S+ ){3,}[01]", " ".join(filled))
        if (is_words or ends_in_label or truth_value(cells["label"]) is not None) and filled[0][
            0
        ] != "#":
            raise sheet.error(
                line,
                "this looks like a triple, but it is incomplete or above the header. Mend or move "
                "it, or start the line with `#`",
            )
    if sheet.rows and _UNKNOWN_HEADER.fullmatch(",".join(sheet.rows[0].cells.values())):
        raise sheet.error(
            sheet.rows[0].line, "this looks like a header. Make it `word1,word2,attribute,label`"
        )
    require(sheet.rows, f"{path} has no triples. Add a row such as `apple,banana,red,1`.")
    labelled = any(row.cells["label"] for row in sheet.rows)
    triples, labels = [], []
    first_seen: dict[Triple, tuple[int, bool | None]] = {}
    for line, cells in sheet.rows:
        *roles, _ = cells
        for role in roles:
            if not any(map(str.isalnum, cells[role])):
                raise sheet.error(line, f"the {role} is missing. Fill it in or delete the row")
        if cells["attribute"] in ("0", "1"):
            raise sheet.error(line, "this has a label, but only two words. Add the third")
        triple, label = Triple(*(_term(cells[role]) for role in roles)), truth_value(cells["label"])
        if labelled and label is None:
            problem = f"is {cells['label']!r}" if cells["label"] else "is missing"
            raise sheet.error(
                line,
                f"the label {problem}. Give 1 or 0. A header is `word1,word2,attribute,label`, "
                "and a title starts with `#`",
            )
        earlier, its_label = first_seen.setdefault(triple, (line, label))
        if its_label != label:
            raise sheet.error(
                line, f"line {earlier} has this triple with the other label. Mend one"
            )
        triples.append(triple)
        labels.append(bool(label))
    require(
        not labelled or len(set(labels)) == 2,
        f"{path}: every label is {int(labels[0])}, and F1 needs both. Add triples with the other, "
        "or delete the labels to get only the answers.",
    )
    return TripleSet(triples, labels if labelled else None)


@dataclass(frozen=True)
class TaskFolder:
    """A folder of labelled splits, by name."""

    folder: Path
    splits: dict[str, TripleSet]
    digests: dict[str, str]

    @classmethod
    def read(cls, folder: Path, encoding: str = "utf-8") -> "TaskFolder":
        require(folder.is_dir(), f"{folder} is not a folder. Name the one with validation.txt.")
        files = task_files(folder)
        require(files, f"{folder} has no train.txt, validation.txt or truth.txt. Check the path.")
        splits = {split: read_triples(path, encoding) for split, path in files.items()}
        for split, path in files.items():
            require(splits[split].labels, f"{path} has no labels. Add 1 or 0 to each triple.")
        return cls(folder, splits, {split: file_digest(path) for split, path in files.items()})

    def need(self, split: str, purpose: str) -> TripleSet:
        if split not in self.splits:
            raise InputError(f"{self.folder} has no {_STEMS[split][0]}.txt, which {purpose}.")
        return self.splits[split]


def task_files(folder: Path) -> dict[str, Path]:
    return {split: path for split in _STEMS if (path := _find(folder, split))}


def _find(folder: Path, split: str) -> Path | None:
    names = set(map("".join, product(_STEMS[split], _SUFFIXES)))
    found = [
        path
        for below in _FOLDERS
        for path in sorted((folder / below).glob("*"))
        if path.name.lower() in names
    ]
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1]} would both be the {split} split. Move one.")
    return found[0] if found else None


def overlap_notice(training: list[TripleSet], name: str, scored: TripleSet) -> str | None:
    learnt = {triple for split in training for triple in split.triples}
    if count := sum(triple in learnt for triple in scored.triples):
        return f"{count:,} of the triples in {name} are also trained on, which flatters the score"
    return None

"""Reads minimal pairs in the layouts in which they are published."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from io import BufferedReader
from pathlib import Path

from coablate.data.minimal_pairs import MinimalPair
from coablate.errors import InputError, require
from coablate_flows.inputs.record_files import (
    Columns,
    Records,
    is_sheet,
    records_in,
    sheet_records,
)
from coablate_flows.inputs.sheets import Sheet, cell_problem, find_table, unescaped
from coablate_flows.inputs.textfiles import decode, small_content
from coablate_flows.inputs.truth_values import truth_value, truth_word
from coablate_flows.inputs.workbooks import is_workbook

_NAMES = [
    ("sentence_good", "sentence_bad"),
    ("good_sentence", "bad_sentence"),
    ("good", "bad"),
    ("grammatical", "ungrammatical"),
    ("sen", "wrong_sen"),
]
# Pasting leaves a no-break space before a word, where French means the one before a mark.
_PASTED_SPACE = re.compile(r"(?<!«)\xa0(?=[^\W\d])")
# Zorro has no header. It sets the final mark apart, but so does any tokenised or French text.
_LONE_SENTENCE = re.compile(r"[^\t,;|]+ [.?]")
_ZORRO_FILES = (
    "agreement_determiner_noun-across_1_adjective agreement_determiner_noun-between_neighbors "
    "agreement_subject_verb-across_prepositional_phrase "
    "agreement_subject_verb-across_relative_clause agreement_subject_verb-in_question_with_aux "
    "agreement_subject_verb-in_simple_question anaphor_agreement-pronoun_gender "
    "argument_structure-dropped_argument argument_structure-swapped_arguments "
    "argument_structure-transitive binding-principle_a case-subjective_pronoun ellipsis-n_bar "
    "filler-gap-wh_question_object filler-gap-wh_question_subject irregular-verb "
    "island-effects-adjunct_island island-effects-coordinate_structure_constraint "
    "local_attractor-in_question_with_aux npi_licensing-matrix_question "
    "npi_licensing-only_npi_licensor quantifiers-existential_there quantifiers-superlative"
)
_ORDER = re.compile(r"#? ?(good|bad) first", re.IGNORECASE)


def _names_in(names: Collection[str]) -> tuple[str, ...]:
    return next((both for both in _NAMES if both[0] in names and both[1] in names), ())


_COLUMNS = Columns(
    [name for both in _NAMES for name in both],
    _names_in,
    "does not say which of its sentences are good. Give it two columns under the header "
    "`good,bad`, with a pair on each row. The files of BLiMP, MultiBLiMP, CLAMS and Zorro are read "
    "as published, and concepts with their traits need a template.",
    'Give each pair a line such as {"good": "Dogs bark.", "bad": "Dogs barks."}',
)


def read_minimal_pairs(
    path: Path, content: BufferedReader, encoding: str, notices: list[str]
) -> Iterator[MinimalPair]:
    """A file's minimal pairs, a row at a time.

    What a program wrote stays as it is, to the last space and line break.
    """
    if not is_sheet(content):
        return _of_records(records_in(path, content, _COLUMNS, encoding), are_typed=False)
    whole = small_content(path, content)
    labelled = find_table(path, whole, _is_labelled, encoding, quotes_corpus=True, has_header=False)
    if labelled:
        return _of_labelled_rows(*labelled)
    if pairs := _of_alternate_lines(path, _lines(path, whole, encoding), notices):
        return iter(pairs)
    return _of_records(sheet_records(path, whole, _COLUMNS, encoding), are_typed=True)


def _typed_sentence(place: str, cell: str) -> str:
    """A cell's sentence without what a spreadsheet adds. A line break inside it stays."""
    if problem := cell_problem(cell):
        raise InputError(f"{place}: a sentence {problem}.")
    return unescaped(_PASTED_SPACE.sub(" ", unicodedata.normalize("NFC", cell)).strip())


def _of_records(records: Records, are_typed: bool) -> Iterator[MinimalPair]:
    for place, record in records:
        cells = [record.get(name) for name in _names_in(record) or _NAMES[0]]
        good, bad = (cell if isinstance(cell, str) else "" for cell in cells)
        if are_typed:
            good, bad = _typed_sentence(place, good), _typed_sentence(place, bad)
        if not (good.strip() and bad.strip()):
            raise InputError(
                f"{place} lacks its good or its bad sentence. Add it, or delete the row."
            )
        if _has_label(good, bad):
            raise InputError(
                f"{place} has a label where a sentence should be. Give each row a good sentence "
                "and a bad one or, as CLAMS does, True or False and one sentence."
            )
        yield MinimalPair(good, bad)


def _has_label(*cells: str) -> bool:
    """`yes` and `no` may be a pair of answers, but beside a sentence either is a label."""
    labels = [cell for cell in cells if truth_value(cell) is not None]
    is_plain = any(truth_word(cell) is not None or cell.strip().isdecimal() for cell in cells)
    return is_plain or (len(labels) == 1 and any(" " in cell.strip() for cell in cells))


def _is_labelled(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    return len(filled) == 2 and truth_word(cells[0]) is not None


def _of_labelled_rows(sheet: Sheet, rows: Iterable[tuple[int, list[str]]]) -> Iterator[MinimalPair]:
    """The pairs of a file with labelled rows.

    As in CLAMS: `True` and a good sentence, and below it `False` and each of its bad ones.
    """
    good, lone_line = "", 0
    for line, cells in rows:
        if line <= sheet.header_line or not "".join(cells).strip():
            continue
        if not _is_labelled(cells):
            raise sheet.error(line, "this is not True or False, and then one sentence. Mend it")
        sentence = _typed_sentence(f"{sheet.source}, line {line}", "".join(cells[1:]))
        if truth_word(cells[0]):
            if lone_line:
                break
            good, lone_line = sentence, line
        elif good:
            lone_line = 0
            yield MinimalPair(good, sentence)
        else:
            raise sheet.error(line, "this False sentence has no True one above it. Move that up")
    if lone_line:
        raise sheet.error(lone_line, "this True sentence has no False one below it. Add one")


def _lines(path: Path, content: bytes, encoding: str) -> list[str]:
    if is_workbook(content):
        return []
    text = unicodedata.normalize("NFC", decode(content, encoding, path, quotes_corpus=True))
    # A spreadsheet may have put quotation marks round a line, and empty cells after it.
    lines = (line.strip(" \t\r,;") for line in text.replace("\xa0", " ").split("\n"))
    return [_unquoted(line) for line in lines if line.strip('"')]


def _unquoted(line: str) -> str:
    is_quoted = line[0] == line[-1] == '"' and '"' not in line[1:-1].replace('""', "")
    return line[1:-1].replace('""', '"') if is_quoted else line


def _of_alternate_lines(path: Path, lines: list[str], notices: list[str]) -> list[MinimalPair]:
    """The pairs of a file with a sentence a line, if its first line or its name gives the order."""
    if lines and (order := _ORDER.fullmatch(lines[0])):
        lines, is_good_first = lines[1:], order[1].lower() == "good"
        _check_even(path, lines)
    elif lines and all(map(_LONE_SENTENCE.fullmatch, lines)):
        _check_even(path, lines)
        name = path.name.lower()
        require(
            any(known in name for known in ("zorro", *_ZORRO_FILES.split())),
            f"{path} has a sentence a line, but does not say which are good, and is not named as "
            "Zorro's files are. Add the first line `good first` or, as for Zorro, `bad first`.",
        )
        notices.append("it is laid out as Zorro is, so each bad sentence comes before its good one")
        is_good_first = False
    else:
        return []
    first, second = lines[::2], lines[1::2]
    return list(map(MinimalPair, *((first, second) if is_good_first else (second, first))))


def _check_even(path: Path, lines: list[str]) -> None:
    require(
        len(lines) % 2 == 0,
        f"{path} has a sentence a line, but an odd number of them. Add the one that is missing.",
    )

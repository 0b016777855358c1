"""Reads names from the optional columns of a concept-trait file."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from itertools import combinations

from coablate.data.pairs import Pair
from coablate.data.text import normalize
from coablate_flows.inputs.datasets.names.name import (
    Name,
    Spelling,
    as_typed,
    is_acronym,
    merged,
    tag_of,
)
from coablate_flows.inputs.datasets.terms import without_punctuation
from coablate_flows.inputs.sheets import Row, Sheet
from coablate_flows.inputs.truth_values import truth_value

NAME_COLUMNS = {
    "aliases": ("aliases", "alias", "concept_aliases", "concept_alias"),
    "trait_aliases": ("trait_aliases", "trait_alias"),
    "case_sensitive": ("case_sensitive", "concept_case_sensitive"),
    "trait_case_sensitive": ("trait_case_sensitive",),
    # Without the role, it is a column that many files have for their readers' sake.
    "concept_part_of_speech": ("concept_part_of_speech",),
    "trait_part_of_speech": ("trait_part_of_speech",),
}
_EMPTY = ("", "-", "–", "—", "na", "n/a", "nan", "null")
# By the share of their letters that two spellings have in common.
_ALIKE, _UNLIKE = 0.7, 0.5


def typed_in(cell: str, term: str) -> str:
    """The term with the capitals that it has in its cell: `Ankara` in `is_Ankara`."""
    for text in (as_typed(cell), cell):
        if len(text.lower()) == len(text):
            if (start := text.lower().rfind(term)) >= 0:
                return text[start : start + len(term)]
            continue
        # In lower case, `İ` is two characters.
        pieces = (text[start:end] for start, end in combinations(range(len(text) + 1), 2))
        if found := next((piece for piece in pieces if normalize(piece.lower()) == term), ""):
            return found
    return term


def names_in(sheet: Sheet, pairs: Mapping[int, Pair]) -> dict[str, Name]:
    """The names that a sheet's columns give. `pairs` has the pair of each line."""
    filled = [row for row in sheet.rows if any(row.cells[column] for column in NAME_COLUMNS)]
    parts = [part for row in filled for part in _names_of(sheet, row, pairs[row.line])]
    names = merged(parts, sheet.source)
    if not any(name.main.capitals for name in names.values()):
        return names
    for row in sheet.rows:
        for role, term in pairs[row.line]._asdict().items():
            capitals = names[term].main.capitals if term in names else ""
            if capitals and (typed := typed_in(row.cells[role], term)) != capitals:
                raise sheet.error(
                    row.line,
                    f"this row has {typed!r}, and another makes {capitals!r} case-sensitive. In "
                    "one dataset a term has one meaning, so spell them alike, or give one of "
                    "them a dataset of its own",
                )
    return names


def _names_of(sheet: Sheet, row: Row, pair: Pair) -> Iterator[Name]:
    aliases = {"concept": [], "trait": _listed(sheet, row, "trait_aliases")}
    unassigned = _listed(sheet, row, "aliases")
    for alias in unassigned:
        if not (role := _role_of(alias.lower(), pair, unassigned)):
            raise sheet.error(
                row.line,
                f"the alias {alias!r} is spelt like both {pair.concept!r} and {pair.trait!r}. "
                f"Repeat in its cell the one that it belongs to, as in {pair.trait}|{alias}",
            )
        aliases[role].append(alias)
    for role, term in pair._asdict().items():
        typed, column = typed_in(row.cells[role], term), f"{role}_case_sensitive"
        column = column.removeprefix("concept_")
        if (is_exact := truth_value(row.cells[column])) is None:
            exact = _listed(sheet, row, column)
        else:
            exact = [typed] if is_exact else []
        for unknown in sorted({*exact} - {typed, *aliases[role]}):
            raise sheet.error(
                row.line,
                f"the column {column} has {unknown!r}. Write yes or no, or list spellings of the "
                f"{role} exactly as this row has them",
            )
        # In a row that is all in capitals, they mean nothing.
        if not (row.cells["concept"].isupper() and row.cells["trait"].isupper()):
            exact = [*exact, *filter(is_acronym, aliases[role])]
        main, *others = (Spelling(text, text in exact) for text in (typed, *aliases[role]))
        yield Name(main, tuple(others), _tag(sheet, row, f"{role}_part_of_speech"))


def _role_of(alias: str, pair: Pair, cell: list[str]) -> str:
    """Whose an alias is.

    An alias is the concept's, unless its cell repeats the trait, or it is spelt like that.

    It has no role if it is spelt most like the trait, but like the concept too.
    """
    repeated = [role for role, term in pair._asdict().items() if term in map(str.lower, cell)]
    if alias in pair:
        return Pair._fields[pair.index(alias)]
    if len(repeated) == 1:
        return repeated[0]
    concept, trait = (SequenceMatcher(None, alias, term).ratio() for term in pair)
    if trait < _ALIKE or trait <= concept:
        return "concept"
    return "trait" if concept < _UNLIKE else ""


def _listed(sheet: Sheet, row: Row, column: str) -> list[str]:
    cell = row.cells[column]
    if cell.lower() in _EMPTY:
        return []
    if "|" not in cell and re.search("[,;/]", cell.strip(",;/")):
        raise sheet.error(
            row.line,
            f"the column {column} has {cell!r}. Put | between its spellings or, if it is a "
            "single one, at its end",
        )
    found = [as_typed(without_punctuation(entry.strip())) for entry in cell.split("|")]
    return [entry for entry in found if any(map(str.isalnum, entry))]


def _tag(sheet: Sheet, row: Row, column: str) -> str:
    try:
        return "" if row.cells[column].lower() in _EMPTY else tag_of(row.cells[column])
    except ValueError as error:
        problem = f"the column {column} has {row.cells[column]!r}, but it {error}"
        raise sheet.error(row.line, problem) from None

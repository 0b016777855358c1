"""Finds the rows of a concept-trait file that a column of 1 and 0 marks as no pairs."""

import re
from collections import defaultdict
from collections.abc import Sequence

from coablate_flows.inputs.datasets.ratings.missing import NO_RATING
from coablate_flows.inputs.sheets import Row, Sheet
from coablate_flows.inputs.truth_values import truth_value

_SAYS_WHETHER_TRUE = re.compile(
    r"(is_|gold_|pair_)?(label|gold|true|truth|value|valid|correct|applies|holds|answer|related"
    r"|positive|present|include|included|keep|etiqueta)(_value|_label|_pair)?"
    r"|has_(trait|feature|property)"
)
# These names are also given to a concept's class, or to a measure.
_MAY_SAY_MORE = ("label", "value", "etiqueta")
_NEGATIVE = re.compile(r"neg.*|(in|un|non|not?)[ _-]?(correct|valid|related|match|true).*|wrong")
_COUNTS = re.compile(r"(.*_)?(n|num|number|count|freq|frequency|pf|rank)(_.*)?")


def truth_column(sheet: Sheet) -> str | None:
    """The column that says which rows are true. One that may or may not say so is refused."""
    names = dict.fromkeys(name for row in sheet.rows for name in sheet.others[row.line])
    columns = {name: [sheet.others[row.line].get(name, "") for row in sheet.rows] for name in names}
    named = [name for name in names if _SAYS_WHETHER_TRUE.fullmatch(name)]
    binary = [name for name in named if _has_truth_values(columns[name])]
    with_false = [name for name in binary if False in map(truth_value, columns[name])]
    if len(with_false) > 1:
        problem = f"both {with_false[0]} and {with_false[1]} may say which rows are true"
        raise sheet.error(sheet.header_line, f"{problem}. Delete one of these columns")
    if with_false:
        return with_false[0]
    for name in names:
        if name not in named:
            _refuse_other_name(sheet, name, columns[name])
        elif name not in binary:
            _refuse_other_words(sheet, name, columns[name])
    return next(iter(binary), None)


def true_rows(sheet: Sheet, column: str) -> list[Row]:
    rows = []
    for row in sheet.rows:
        cell = sheet.others[row.line].get(column, "")
        if (is_true := truth_value(cell)) is None:
            said = repr(cell[:40]) if cell.strip() else "empty"
            raise sheet.error(row.line, f"the {column} is {said}. Write 1 or 0, as in other rows")
        if is_true:
            rows.append(row)
    if not rows:
        raise sheet.error(sheet.header_line, f"no row's {column} is true. Check that column")
    return rows


def _has_truth_values(cells: Sequence[str]) -> bool:
    values = [truth_value(cell) for cell in cells if cell.strip()]
    return 2 * values.count(None) < len(values)


def _refuse_other_name(sheet: Sheet, name: str, cells: Sequence[str]) -> None:
    """Refuse a column of true and false, unless it plainly describes the concepts."""
    if _COUNTS.fullmatch(name) or not _has_truth_values(cells):
        return
    values = list(map(truth_value, cells))
    others = {cell.strip() for cell, value in zip(cells, values, strict=True) if value is None}
    # An empty cell may stand for false, but a 2 shows that the column counts something.
    has_both = True in values and (False in values or others == {""})
    if not has_both or any(cell[:1].isdigit() for cell in others):
        return
    # A column such as `animate` is the same in all of a concept's rows.
    repeated = _by_concept(sheet, values)
    if 2 * sum(map(len, repeated)) <= len(values) or any(len(set(v)) > 1 for v in repeated):
        raise sheet.error(
            sheet.header_line,
            f"the column {name!r} is true in some rows, and not in others. If those are no pairs, "
            "rename it `label`. Otherwise delete the column",
        )


def _refuse_other_words(sheet: Sheet, name: str, cells: Sequence[str]) -> None:
    """Refuse a column such as `label` whose two values may mean true and false."""
    words = [cell.strip().lower() for cell in cells]
    distinct = sorted(set(words).difference(NO_RATING))
    if len(distinct) == 2 and (
        name not in _MAY_SAY_MORE
        or any(map(_NEGATIVE.fullmatch, distinct))
        or any(len(set(of_one)) > 1 for of_one in _by_concept(sheet, words))
    ):
        raise sheet.error(
            sheet.header_line,
            f"the column {name!r} has {distinct[0][:40]!r} and {distinct[1][:40]!r}. If it says "
            "which rows are pairs, write 1 and 0. Otherwise delete the column",
        )


def _by_concept(sheet: Sheet, values: Sequence[object]) -> list[list[object]]:
    """The values of each concept that has several rows."""
    by_concept = defaultdict(list)
    for row, value in zip(sheet.rows, values, strict=True):
        by_concept[row.cells["concept"].lower()].append(value)
    return [of_one for of_one in by_concept.values() if len(of_one) > 1]

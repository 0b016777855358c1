"""Finds the rows of a concept-trait file that a column of 1 and 0 marks as no pairs."""

import re
from collections import defaultdict

from coablate_flows.inputs.sheets import Row, Sheet
from coablate_flows.inputs.truth_values import truth_value

_SAYS_WHETHER_TRUE = re.compile(
    r"(is_|gold_|pair_)?(label|gold|true|truth|value|valid|correct|applies|holds|answer|related"
    r"|positive|present|include|included|keep|etiqueta)(_value|_label|_pair)?"
    r"|has_(trait|feature|property)"
)


def truth_column(sheet: Sheet) -> str | None:
    """The column that says which rows are true. One that may or may not say so is refused."""
    values: dict[str, list[bool | None]] = defaultdict(list)
    for row in sheet.rows:
        for name, cell in sheet.others[row.line].items():
            if cell.strip():
                values[name].append(truth_value(cell))
    binary = [name for name, column in values.items() if 2 * column.count(None) < len(column)]
    named = [name for name in binary if _SAYS_WHETHER_TRUE.fullmatch(name)]
    with_false = [name for name in named if False in values[name]]
    if len(with_false) > 1:
        problem = f"both {with_false[0]} and {with_false[1]} may say which rows are true"
        raise sheet.error(sheet.header_line, f"{problem}. Delete one of these columns")
    if with_false:
        return with_false[0]
    for name in binary:
        if not named and None not in values[name] and _is_about_the_pair(sheet, name):
            raise sheet.error(
                sheet.header_line,
                f"the column {name!r} is true in some of a concept's rows, and false in others. If "
                "the false rows are no pairs, rename it `label`. Otherwise delete the column",
            )
    return next(iter(named), None)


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


def _is_about_the_pair(sheet: Sheet, column: str) -> bool:
    """Whether a column varies with the pair.

    A column such as `animate` is the same in all of a concept's rows, or of a trait's.
    """

    def values_by(role: str) -> list[list[bool | None]]:
        by_term = defaultdict(list)
        for row in sheet.rows:
            by_term[row.cells[role].lower()].append(
                truth_value(sheet.others[row.line].get(column, ""))
            )
        return [values for values in by_term.values() if len(values) > 1]

    of_concepts, of_traits = values_by("concept"), values_by("trait")
    is_of_the_trait = of_traits and all(len(set(values)) == 1 for values in of_traits)
    return any(len(set(values)) > 1 for values in of_concepts) and not is_of_the_trait

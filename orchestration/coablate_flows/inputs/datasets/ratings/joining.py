"""Adds the columns of a second table to the rows of ratings."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from coablate.errors import InputError, require
from coablate_flows.inputs.datasets.ratings.records import (
    Records,
    check_size,
    number_in,
    read_records,
)
from coablate_flows.inputs.listings import Listing
from coablate_flows.inputs.sheets import column_name

# pandas writes 1.0 for 1 in a column that has a gap.
_AS_FLOAT = re.compile(r"(-?[0-9]+)[.,]0+")


def joined(table: Records, path: Path, encoding: str, notices: list[str]) -> Records:
    """Two tables joined on the second one's first column that the two share."""

    def is_header(cells: list[str]) -> bool:
        names = set(map(column_name, cells)) - {""}
        return len(names) > 1 and not names.isdisjoint(table.columns)

    other = read_records(path, encoding, [is_header])
    shared = [name for name in other.columns if name and name in table.columns] if other else []
    if not (other and shared):
        raise InputError(f"{path} shares no column with {table.sheet.source}. Check `join`.")
    check_size(f"With {path}, the table", len(table.columns | other.columns), len(table.lines))
    key, *also_shared = shared
    row_of = _rows_by_key(other, key)
    keys = _keys(table, key)
    matched = [row for row, value in enumerate(keys) if value in row_of]
    require(matched, f"No {key} of {table.sheet.source} is in {path}. Check `join`.")
    if lost := sorted(set(keys) - row_of.keys()):
        heading = f"the rows with such a {key} are left out, since {path.name} has none"
        notices.append(Listing(heading, lost).brief(10))
    main, added = table.take(matched), other.take([row_of[keys[row]] for row in matched])
    for name in also_shared:
        _refuse_rival_key(main, added, other, (key, name))
    headings, columns = added.headings | main.headings, added.columns | main.columns
    return main._replace(headings=headings, columns=columns, joined=columns.keys() - main.columns)


def _refuse_rival_key(main: Records, added: Records, other: Records, both: tuple[str, str]) -> None:
    """Refuse a second shared column that points to another row. It may say `Pigs` for `Pig`."""
    key, name = both
    uses = Counter(map(_loosely, other.columns[name]))
    rows = list(zip(main.lines, main.columns[name], added.columns[name], strict=True))
    differing = [row for row in rows if all(row) and _loosely(row[1]) != _loosely(row[2])]
    elsewhere = [row for row in differing if uses[_loosely(row[1])]]
    # A few objects may share a name, as a mouse and a computer's mouse do.
    is_rival = 2 * len(elsewhere) > len(differing)
    if is_rival or (len(differing) == len(rows) and not _are_alike(differing)):
        line, first, second = (elsewhere or differing)[0]
        raise main.sheet.error(
            line,
            f"the two tables share the columns {key} and {name}. Joined on {key}, this row's "
            f"{name} is {first[:40]!r} here and {second[:40]!r} in {other.sheet.source}. In one "
            "of them, rename the column that they should not be joined on",
        )


def _are_alike(rows: Sequence[tuple[int, str, str]]) -> bool:
    """Whether most are forms of one word."""
    return 2 * sum(_are_forms(first, second) for _, first, second in rows) > len(rows)


def _are_forms(first: str, second: str) -> bool:
    """Whether one is the other with an ending, as `cherries` is. Ids share a beginning too."""
    short, long = sorted((first.lower(), second.lower()), key=len)
    is_longer = len(long) > len(short) > 2 and long.startswith(short[:-1])
    return is_longer and long[len(short) - 1 :].isalpha()


def _keys(table: Records, key: str) -> list[str]:
    return [found[1] if (found := _AS_FLOAT.fullmatch(x)) else x for x in table.lowered(key)]


def _rows_by_key(table: Records, key: str) -> dict[str, int]:
    """Each key's row. An empty key names nothing."""
    row_of: dict[str, int] = {}
    for row, value in enumerate(_keys(table, key)):
        if not value:
            continue
        first = row_of.setdefault(value, row)
        others = (cells for name, cells in table.columns.items() if name != key)
        if any(cells[first].lower() != cells[row].lower() for cells in others):
            raise table.sheet.error(
                table.lines[row], f"an earlier row has this {key} too. Delete one"
            )
    return row_of


def _loosely(cell: str) -> object:
    number = number_in(cell)
    return cell.lower() if number is None else number

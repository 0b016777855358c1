"""The parts of a view. A view is all the parts whose addresses fit the one that was opened."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from coablate.data.text_table import Table
from coablate_flows.report.browsing.packing import Pack
from coablate_flows.report.links import Address, Link
from coablate_flows.report.lookup import Lookup

# A part with a later place than this follows the concordance.
CONCORDANCE_PLACE = 100
_PARTS_IN_A_BLOCK = 400


@dataclass(frozen=True)
class ViewPart:
    # The first key is the kind of view, as in {"concept": "lemon", "dataset": "colour"}. A new key
    # makes a new kind. Without a corpus or a dataset, the part is shown under any.
    address: Address
    heading: str = ""
    # A string is a paragraph. A Markup is HTML, as from `fill`, in which all text is escaped.
    blocks: Sequence[str | Markup | Table] = ()
    # The lowest comes first.
    place: int = 50
    # Whether it takes the page's width. Otherwise two parts stand side by side.
    is_wide: bool = False
    # The whole view's heading, in place of such as "Concept: lemon".
    title: str = ""


PartsOfStudy = Callable[[Lookup], Iterable[ViewPart]]
_FUNCTIONS: list[PartsOfStudy] = []


def view_parts(function: PartsOfStudy) -> PartsOfStudy:
    """Register a function in report/views that yields parts for a study's page."""
    _FUNCTIONS.append(function)
    return function


def study_parts(lookup: Lookup) -> list[ViewPart]:
    """In the study's order of datasets and corpora, since an address opens the first that fits."""
    datasets = {name: number for number, name in enumerate(lookup.datasets)}
    corpora = {name: number for number, name in enumerate(lookup.design.corpora)}
    return sorted(
        (part for function in _FUNCTIONS for part in function(lookup)),
        key=lambda part: (
            datasets.get(part.address.get("dataset", ""), -1),
            corpora.get(part.address.get("corpus", ""), -1),
        ),
    )


def pack_parts(pack: Pack, parts: Iterable[ViewPart]) -> dict[str, int]:
    """By kind of view, the block that lists each address with the block that has its parts."""
    kinds: dict[str, dict[tuple[tuple[str, str], ...], list[ViewPart]]] = defaultdict(dict)
    for part in parts:
        kind = next(iter(part.address))
        kinds[kind].setdefault(tuple(sorted(part.address.items())), []).append(part)
    indexes = {}
    for kind, by_address in kinds.items():
        index = []
        for views in _in_blocks(by_address.values()):
            block = pack.add([list(map(_plain_part, view)) for view in views])
            index += [[dict(view[0].address), block, at] for at, view in enumerate(views)]
        indexes[kind] = pack.add(index)
    return indexes


def _in_blocks(views: Iterable[list[ViewPart]]) -> Iterator[list[list[ViewPart]]]:
    held, size = [], 0
    for view in views:
        held.append(view)
        if (size := size + len(view)) >= _PARTS_IN_A_BLOCK:
            yield held
            held, size = [], 0
    if held:
        yield held


def _plain_part(part: ViewPart) -> dict[str, Any]:
    return {
        "heading": part.heading,
        "blocks": list(map(_plain_block, part.blocks)),
        "place": part.place - CONCORDANCE_PLACE,
        "isWide": part.is_wide,
        "title": part.title,
    }


def _plain_block(block: str | Markup | Table) -> dict[str, Any]:
    if isinstance(block, Table):
        return {
            "caption": block.caption,
            "header": block.header,
            "rows": [list(map(_plain_cell, row)) for row in block.rows],
            "textColumns": block.text_columns,
        }
    if isinstance(block, Markup):
        return {"html": block}
    return {"paragraph": _plain_cell(block)}


def _plain_cell(cell: str) -> str | list[str]:
    return [cell, cell.href] if isinstance(cell, Link) else cell

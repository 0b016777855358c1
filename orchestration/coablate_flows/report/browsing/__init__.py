"""What a page needs for its views and its concordance: their data, and the scripts."""

from collections.abc import Iterable, Sequence

from markupsafe import Markup

from coablate_flows.report.browsing.lists import SentenceList, pack_lists
from coablate_flows.report.browsing.packing import Pack
from coablate_flows.report.browsing.parts import ViewPart, pack_parts

SCRIPTS = [
    "sort.js",
    *(
        f"browsing/{name}.js"
        for name in (
            *("elements", "packed", "address", "search", "selection"),
            *("lines", "saving", "concordance", "views"),
        )
    ),
]


def browsing_data(
    parts: Iterable[ViewPart], lists: Sequence[SentenceList], no_lists: str = ""
) -> Markup:
    """For the macro `views`. A view says `no_lists` if the page has no sentences at all."""
    pack = Pack()
    contents = {
        "views": pack_parts(pack, parts),
        "lists": pack_lists(pack, lists),
        "noLists": no_lists,
    }
    return pack.elements(contents)

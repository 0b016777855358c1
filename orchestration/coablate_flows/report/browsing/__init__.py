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
    parts: Iterable[ViewPart], lists: Sequence[SentenceList], has_text: bool = True
) -> Markup:
    """For the macro `views`. A page without the corpus's text gets no lists."""
    pack, no_lists = Pack(), ""
    if not has_text:
        lists, no_lists = [], "This version of the report has none of the corpus's sentences."
    contents = {
        "views": pack_parts(pack, parts),
        "lists": pack_lists(pack, lists),
        "noLists": no_lists,
    }
    return pack.elements(contents)

"""Small blocks that several views have."""

from collections.abc import Iterator, Sequence

from markupsafe import Markup

from coablate.data.text_table import Table
from coablate_flows.report.rendering import fill


def phrase(*pieces: str) -> Markup:
    """A paragraph, some of whose pieces are links."""
    return Markup(fill("views/phrase.html", pieces=pieces, is_note=False))


def note(*pieces: str) -> Markup:
    return Markup(fill("views/phrase.html", pieces=pieces, is_note=True))


def separated(pieces: Sequence[str], between: str = ", ") -> Iterator[str]:
    """The pieces of a list, for `phrase`. Joining them would lose their links."""
    for number, piece in enumerate(pieces):
        if number:
            yield between
        yield piece


def folded(table: Table) -> Markup:
    """A table that shows only its caption until it is opened."""
    return Markup(fill("views/folded.html", title=table.caption, shown=table._replace(caption="")))


def without_empty_columns(table: Table) -> Table:
    kept = [column for column in range(len(table.header)) if any(r[column] for r in table.rows)]
    header, *rows = ([row[column] for column in kept] for row in (table.header, *table.rows))
    of_words = tuple(place for place, column in enumerate(kept) if column in table.text_columns)
    return Table(table.caption, header, rows, of_words)

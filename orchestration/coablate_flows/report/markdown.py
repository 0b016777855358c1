"""Tables for Prefect's pages."""

import re

from coablate.data.text_table import Table


def plain_markdown(text: str) -> str:
    """A user's name for a corpus must not become a link, a tag or a column."""
    return re.sub(r"[\\`*_\[\]<>|&~#!:@]", r"\\\g<0>", " ".join(text.split()))


def markdown(table: Table) -> str:
    rules = ["---" if n in table.text_columns else "--:" for n in range(len(table.header))]
    header, *rows = (list(map(plain_markdown, row)) for row in (table.header, *table.rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rules, *rows))

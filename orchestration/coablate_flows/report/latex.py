"""Tables as LaTeX, for a document that loads `booktabs`."""

import re
import textwrap

from coablate.data.text_table import Table

_HEADING_WIDTH = 14
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    # After `\\`, a bracket or a star would be read as an option. Others form ligatures.
    | {character: f"{{{character}}}" for character in "[]*-`'\","}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def escape(text: str) -> str:
    escaped = " ".join(text.split()).translate(_ESCAPES)
    # A lone comma or hyphen needs no braces, and reads better without.
    return re.sub(r"(?<!\})\{([-,])\}(?!\{)", r"\1", escaped)


def _heading(text: str) -> str:
    """A long one is stacked, so that the table fits a page."""
    lines = textwrap.wrap(text, _HEADING_WIDTH, break_long_words=False, break_on_hyphens=False)
    stacked = r"\\".join(map(escape, lines))
    return rf"\shortstack[r]{{{stacked}}}" if len(lines) > 1 else stacked


def table_source(table: Table) -> str:
    def line(cells: list[str]) -> str:
        shown = [
            escape(cell)
            if column in table.text_columns
            else escape(cell).replace("{-}", "-").replace("-", "$-$")
            for column, cell in enumerate(cells)
        ]
        return " & ".join(shown) + r" \\"

    columns = "".join("l" if n in table.text_columns else "r" for n in range(len(table.header)))
    lines = [
        f"% {table.caption}. Needs \\usepackage{{booktabs}}.",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        " & ".join(map(_heading, table.header)) + r" \\",
        r"\midrule",
        *(line(row) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"

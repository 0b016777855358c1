"""Tables as LaTeX, for a document that loads `booktabs`."""

import re

from coablate_flows.report.tables import Table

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


def table_source(table: Table) -> str:
    def line(cells: list[str], is_header: bool) -> str:
        shown = [
            escape(cell)
            if is_header or column in table.text_columns
            else escape(cell).replace("{-}", "-").replace("-", "$-$")
            for column, cell in enumerate(cells)
        ]
        return " & ".join(shown) + r" \\"

    columns = "".join("l" if n in table.text_columns else "r" for n in range(len(table.header)))
    lines = [
        f"% {table.caption}. Needs \\usepackage{{booktabs}}.",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        line(table.header, is_header=True),
        r"\midrule",
        *(line(row, is_header=False) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"

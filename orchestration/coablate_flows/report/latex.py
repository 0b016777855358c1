"""Text and tables as LaTeX. The page's save.js writes the same tables, by the same `RULES`."""

import re
import textwrap
import unicodedata

from coablate.data.text_table import Table

_HEADING_WIDTH = 14
# A column with a longer cell, such as a sentence, is set as paragraphs.
_LONGEST_LINE = 70
_PARAGRAPH_COLUMN = r"p{0.4\linewidth}"
_ESCAPES = (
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
        "\N{MINUS SIGN}": "$-$",
        "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
        "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
    }
)
_SPACES = r"[\s\x00-\x1f\x7f-\x9f]+"
# A lone comma, hyphen or apostrophe needs no braces, and reads better without.
_LONE_MARK = r"(?<!\})\{([-,'])\}(?!\{)"
# pdfLaTeX knows Europe's Latin letters, but for a few, and the usual punctuation.
_FOREIGN = (
    r"[\u0126\u0127\u0138\u013f\u0140\u0149\u0166\u0167]"
    r"|[^\x00-\u017e\u2013\u2014\u2018\u2019\u201c\u201d\u2026]"
)
_NEEDS = r"Needs \usepackage{booktabs} and \usepackage[T1]{fontenc}."
_ABOUT_STAND_INS = "% pdfLaTeX prints these as their codes. XeLaTeX or LuaLaTeX can set them."
_STAND_IN = r"\expandafter\providecommand\csname u8:\detokenize{LETTER}\endcsname{[U+CODE]}%"

RULES = {
    "headingWidth": _HEADING_WIDTH,
    "longestLine": _LONGEST_LINE,
    "paragraphColumn": _PARAGRAPH_COLUMN,
    "escapes": _ESCAPES,
    "spaces": _SPACES,
    "loneMark": _LONE_MARK,
    "foreign": _FOREIGN,
    "needs": _NEEDS,
    "aboutStandIns": _ABOUT_STAND_INS,
    "standIn": _STAND_IN,
}


def _one_line(text: str) -> str:
    return re.sub(_SPACES, " ", unicodedata.normalize("NFC", text)).strip()


def escape(text: str) -> str:
    escaped = "".join(_ESCAPES.get(character, character) for character in _one_line(text))
    return re.sub(_LONE_MARK, r"\1", escaped)


def stand_ins(source: str) -> list[str]:
    """The lines that keep pdfLaTeX from stopping at a letter which its document has not set up."""
    lines = [
        _STAND_IN.replace("LETTER", letter).replace("CODE", f"{ord(letter):04X}")
        for letter in dict.fromkeys(re.findall(_FOREIGN, source))
    ]
    return [_ABOUT_STAND_INS, *lines] if lines else []


def _heading(text: str) -> str:
    """A long one is stacked, so that the table fits a page."""
    lines = textwrap.wrap(
        _one_line(text), _HEADING_WIDTH, break_long_words=False, break_on_hyphens=False
    )
    stacked = r"\\".join(map(escape, lines))
    return rf"\shortstack[r]{{{stacked}}}" if len(lines) > 1 else stacked


def _column(table: Table, column: int) -> str:
    if column not in table.text_columns:
        return "r"
    is_long = any(len(_one_line(row[column])) > _LONGEST_LINE for row in table.rows if row[column:])
    return _PARAGRAPH_COLUMN if is_long else "l"


def table_source(table: Table) -> str:
    def line(cells: list[str]) -> str:
        shown = [
            escape(cell)
            if column in table.text_columns
            else re.sub(r"\$-\$|\{-\}|-", "$-$", escape(cell))
            for column, cell in enumerate(cells)
        ]
        return " & ".join(shown) + r" \\"

    columns = "".join(_column(table, column) for column in range(len(table.header)))
    lines = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        " & ".join(map(_heading, table.header)) + r" \\",
        r"\midrule",
        *(line(row) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    comment = f"% {_one_line(table.caption)}. {_NEEDS}"
    return "\n".join([comment, *stand_ins("".join(lines)), *lines]) + "\n"

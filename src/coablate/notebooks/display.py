"""The parts of an output folder that a notebook shows: the top of the report, and the figures."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from coablate.errors import require

# A page's title and its first section, which has the finding. Users' text in it is escaped.
_TOP = re.compile(r"(<header>.*?</header>).*?(<section\b.*?</section>)", re.DOTALL)
_STYLE = """<style>
.coablate h1 { font-size: 1.4em; } .coablate h2, .coablate h3 { font-size: 1.1em; }
.coablate figure { margin: 1em 0; } .coablate img { width: 100%; max-width: 31em; }
.coablate .muted, .coablate .scale { opacity: .75; }
.coablate td, .coablate th { text-align: left; padding: .2em .6em; }
</style>"""


@dataclass(frozen=True, repr=False)
class Figure:
    """A figure, which a notebook shows as it is."""

    svg: str
    pdf: bytes

    def save(self, path: str | Path) -> None:
        """Write it to a file whose name ends in .svg or .pdf."""
        ending = Path(path).suffix.lower()
        require(ending in (".svg", ".pdf"), f"{path} should end in .svg or .pdf.")
        Path(path).write_bytes(self.pdf if ending == ".pdf" else self.svg.encode())

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "<Figure>"


def read_figures(folder: Path) -> dict[str, Figure]:
    """By the file's name without its ending."""
    pairs = ((svg, svg.with_suffix(".pdf")) for svg in sorted(folder.glob("figures/*.svg")))
    return {
        svg.stem: Figure(svg.read_text("utf-8", "replace"), pdf.read_bytes())
        for svg, pdf in pairs
        if pdf.is_file()
    }


def top_of_report(report: Path) -> str:
    """HTML for a cell, in the report's own words."""
    found = _TOP.search(report.read_text("utf-8", "replace")) if report.is_file() else None
    # The rest of the page is not in the cell.
    top = re.sub(r'<a href="#[^"]*">(.*?)</a>', r"\1", "".join(found.groups())) if found else ""
    return in_cell(f"{top}<p>The whole report is <code>{escape(str(report))}</code>.</p>")


def in_cell(html: str) -> str:
    # Jupyter would otherwise set whatever stands between two dollar signs as mathematics.
    return f'<div class="coablate tex2jax_ignore mathjax_ignore">{_STYLE}{html}</div>'


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{escape(c)}</td>' for c in row)}</tr>" for row in rows)
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f"<h2>{escape(caption)}</h2>{table}" if body else ""

"""Draws figures in the report's style, as SVG and PDF with the same bytes every time."""

import io
import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from coablate.plugins.sections import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
    # A name with two dollar signs is not mathematics.
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "coablate",
}


class Drawn(NamedTuple):
    description: str
    svg: bytes
    pdf: bytes


def draw(plot: Plot) -> Drawn:
    # matplotlib takes half a second to load, which a command that only checks files need not.
    import matplotlib

    with matplotlib.rc_context(), warnings.catch_warnings():
        # The user's own matplotlibrc might ask for TeX, or for fonts that the page lacks.
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = plot.draw()
        svg, pdf = _save(figure, "svg", "Date"), _save(figure, "pdf", "CreationDate")
    return Drawn(plot.description, svg, pdf)


def figure_files(figures: Mapping[str, Drawn]) -> Iterator[tuple[str, bytes]]:
    for name, figure in figures.items():
        yield f"figures/{name}.svg", figure.svg
        yield f"figures/{name}.pdf", figure.pdf


def _save(figure: "Figure", format: str, date_field: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=format, metadata={date_field: None})
    # Laying it out again for the next format would draw it once more.
    figure.set_layout_engine("none")
    return file.getvalue()

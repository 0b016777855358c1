"""Draws figures in the report's style, as SVG and PDF with the same bytes every time."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from coablate.plugins.sections import Plot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In inches: the 7.7 cm of a column in an ACL paper. A figure is drawn at the size of its print.
COLUMN_WIDTH = 3.03
# On the page it is half as large again, so that its letters are about as large as the text's.
_PIXELS_TO_AN_INCH = 144
_STYLE: Any = {
    "figure.figsize": (COLUMN_WIDTH, 2.2),
    "font.size": 7,
    "axes.titlesize": 7.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "figure.constrained_layout.use": True,
    "legend.frameon": False,
    # A name with two dollar signs is not mathematics.
    "text.parse_math": False,
    "pdf.fonttype": 42,
    # A figure is laid out by this format's sizes of text.
    "savefig.format": "svg",
    "svg.hashsalt": "coablate",
}


class FigureSheet(NamedTuple):
    svg: bytes
    pdf: bytes
    # On the page, in pixels.
    width: int
    height: int


class Drawn(NamedTuple):
    description: str
    # A plot with too many panels for one column has several.
    sheets: list[FigureSheet]

    def by_stem(self, name: str) -> dict[str, FigureSheet]:
        """By their files' names, without the endings."""
        first, *further = self.sheets
        return {name: first} | {f"{name}-part{n}": sheet for n, sheet in enumerate(further, 2)}


def draw(plot: Plot) -> Drawn:
    # matplotlib takes half a second to load, which a command that only checks files need not.
    import matplotlib

    with matplotlib.rc_context(), warnings.catch_warnings():
        # The user's own matplotlibrc might ask for TeX, or for fonts that the page lacks.
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        warnings.filterwarnings("ignore", "Glyph .* missing")
        drawn = plot.draw()
        figures = drawn if isinstance(drawn, list) else [drawn]
        return Drawn(plot.description, list(map(_sheet, figures)))


def _sheet(figure: "Figure") -> FigureSheet:
    _avoid_ligatures(figure)
    _lay_out(figure)
    svg = _save(figure, "svg", "Date")
    with _without_shaping_tables():
        pdf = _save(figure, "pdf", "CreationDate")
    width, height = (round(inches * _PIXELS_TO_AN_INCH) for inches in figure.get_size_inches())
    return FigureSheet(svg, pdf, width, height)


def figure_files(figures: Mapping[str, Drawn]) -> Iterator[tuple[str, bytes]]:
    for name, figure in figures.items():
        for stem, sheet in figure.by_stem(name).items():
            yield f"figures/{stem}.svg", sheet.svg
            yield f"figures/{stem}.pdf", sheet.pdf


def _avoid_ligatures(figure: "Figure") -> None:
    """The joined "ff" of "effect" would have a PDF embed the font a second time."""
    from matplotlib.text import Text

    # matplotlib joins no letters before 3.11.
    if hasattr(Text, "set_fontfeatures"):
        for text in figure.findobj(Text):
            text.set_fontfeatures(["-liga"])


def _lay_out(figure: "Figure") -> None:
    """Lay a figure out once. While it has a layout engine, each saving draws it twice."""
    import matplotlib

    if engine := figure.get_layout_engine():
        engine.execute(figure)
    # None means the default engine, and each saving sets it again. `draw` restores the default.
    matplotlib.rcParams["figure.constrained_layout.use"] = False
    figure.set_layout_engine(None)


@contextmanager
def _without_shaping_tables() -> Iterator[None]:
    """Leave a font's rules for placing letters out of a PDF, which has every letter's place.

    Cutting them down to the figure's letters takes a fifth of a report's time, and matplotlib has
    no setting for it.
    """
    from fontTools.subset import Options

    usual = getattr(Options, "_drop_tables_default", [])
    Options._drop_tables_default = [*usual, "GDEF", "GPOS", "GSUB", "MATH"]
    try:
        yield
    finally:
        Options._drop_tables_default = usual


def _save(figure: "Figure", format: str, date_field: str) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format=format, metadata={date_field: None})
    return file.getvalue()

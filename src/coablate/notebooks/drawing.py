"""A figure for a notebook. It stands apart, because the API can do without matplotlib."""

import io

from matplotlib.figure import Figure


class ShownFigure(Figure):
    """Jupyter shows a plain one only once pyplot has drawn something."""

    def _repr_svg_(self) -> str:
        self.savefig(drawn := io.StringIO(), format="svg")
        return drawn.getvalue()

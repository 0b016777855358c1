"""The interface of a report section: a function from results to paragraphs, tables and plots."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from coablate.plugins.registry import Function, Plugin, Registry

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class StudyResults(Protocol):
    """A study's folder of results, as a section reads it."""

    @property
    def design(self) -> Any:
        """The content of design.json, with its keys as attributes."""

    @property
    def record(self) -> Mapping[str, Any]:
        """The content of provenance.json."""

    def rows(self, table: str) -> list[dict[str, Any]]:
        """The rows of TABLE.csv. A blank is "" in a column of text, and None in any other."""


class Plot(NamedTuple):
    # For a reader who cannot see it.
    description: str
    # It is called once the report's style is in force. Several figures are shown side by side.
    draw: "Callable[[], Figure | list[Figure]]"


@dataclass(kw_only=True)
class ReportSection(Plugin):
    """A part of report.html. Its function renders it, and its name is its id in the page."""

    kind = "section"

    # Its heading, and its link at the top of the page.
    title: str = ""
    # Whether a study has anything to show in it.
    applies: Callable[[Any], object] = lambda results: True
    # The lowest comes first. By default it follows the findings, and precedes the appendices.
    place: int = 150
    # The tables and figures that it may save, without their endings, so that a study can refuse
    # beforehand to overwrite a user's file. `{probe}` stands for each probe's name.
    files: Sequence[str] = ("tables/{name}", "figures/{name}")


SECTIONS = Registry(ReportSection)


def report_section(name: str, **details: Any) -> Callable[[Function], Function]:
    """Register a function that takes StudyResults and yields strings, Tables and Plots."""
    return SECTIONS.decorator(name, **details)

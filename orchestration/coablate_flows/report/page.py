"""Puts a study's report together from the sections that apply to it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from coablate.data.text_table import Table
from coablate.errors import SetupError
from coablate.plugins.loading import import_all
from coablate.plugins.sections import SECTIONS, Plot, ReportSection
from coablate_flows.report import answers, example, latex, sections, views
from coablate_flows.report.browsing import SCRIPTS, browsing_data
from coablate_flows.report.browsing.parts import study_parts
from coablate_flows.report.drawing import Drawn, draw, figure_files
from coablate_flows.report.layout import SectionLayout
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.methods import Methods
from coablate_flows.report.rendering import fill, render
from coablate_flows.report.sentence_lists import study_lists
from coablate_flows.report.sentence_lists.changes import changes, count_link, sentences_link

PAGE, PAGE_WITHOUT_TEXT = "report.html", "report-no-text.html"
_ENDINGS = {"figures": ("svg", "pdf"), "tables": ("tex",), "methods": ("txt", "tex", "bib")}

import_all(sections.__name__)
import_all(views.__name__)


def installed_sections() -> list[ReportSection]:
    """In the order of the page."""
    return sorted(SECTIONS.installed().values(), key=lambda section: section.place)


def report_file_names(probes: Iterable[str]) -> list[str]:
    """Every file that the report of a study with these probes may have."""
    names, probes = [PAGE], list(probes)
    for section in installed_sections():
        for pattern in section.files:
            stems = [pattern.replace("{name}", section.name)]
            if "{probe}" in pattern:
                stems = [stems[0].replace("{probe}", probe) for probe in probes]
            endings = _ENDINGS[pattern.partition("/")[0]]
            names += [f"{stem}.{ending}" for stem in stems for ending in endings]
    return names


def is_report_file(name: str) -> bool:
    """Whether a file of a folder of results is made from the others."""
    return name == PAGE or name.partition("/")[0] in _ENDINGS


def report_files(lookup: Lookup) -> dict[str, bytes]:
    """By path below the folder of results."""
    layouts, links = [], {}
    tables: dict[str, Table] = {}
    figures: dict[str, Drawn] = {}
    for section in installed_sections():
        with _blaming(section):
            if not section.applies(lookup):
                continue
            layout = _layout(section, lookup)
            drawn = {name: draw(plot) for name, plot in layout.figures.items()}
        if taken := (layout.tables.keys() & tables.keys()) | (drawn.keys() & figures.keys()):
            raise SetupError(f"Two sections save a file named {min(taken)}. Rename yours.")
        tables.update(layout.tables)
        figures.update(drawn)
        layouts.append(layout)
        if section.title:
            links[section.name] = section.title

    shared = {"lookup": lookup, "study": lookup.study, "record": lookup.record}
    shared |= {
        "changes": changes(lookup),
        "count_link": count_link,
        "sentences_link": sentences_link,
    }
    filled = [
        fill(
            f"sections/{layout.template}", tables=tables, figures=figures, **shared, **layout.values
        )
        for layout in layouts
    ]
    has_text = lookup.results.has_text
    lists = study_lists(lookup) if has_text else []
    page = render(
        PAGE,
        SCRIPTS,
        browsing=browsing_data(study_parts(lookup), lists, has_text),
        sections=filled,
        links=links | ({"sentences=": "All sentences"} if lists else {}),
        worked=example.worked_example(lookup),
        answers=answers,
        methods=Methods(lookup),
        **shared,
    )
    sources = {f"tables/{name}.tex": latex.table_source(table) for name, table in tables.items()}
    for layout in layouts:
        sources.update(layout.texts)
    files = {name: source.encode() for name, source in sources.items()}
    return {PAGE: page, **dict(figure_files(figures)), **files}


@contextmanager
def _blaming(section: ReportSection) -> Iterator[None]:
    """A mistake in a lab's section is told in one line, with the section's name."""
    try:
        yield
    except Exception as error:  # A plug-in's code may raise anything.
        if section.is_built_in:
            raise
        raise SetupError(
            f"The section {section.name} failed. {type(error).__name__}: {str(error).rstrip('.')}. "
            "Correct it and try again: no finished step is repeated."
        ) from error


def _layout(section: ReportSection, lookup: Lookup) -> SectionLayout:
    """A section that yields paragraphs, tables and plots has them one below the other."""
    rendered = section.function(lookup)
    if isinstance(rendered, SectionLayout):
        return rendered
    if isinstance(rendered, str | Table | Plot):
        rendered = [rendered]
    tables: dict[str, Table] = {}
    plots: dict[str, Plot] = {}
    blocks = []
    for block in rendered:
        if isinstance(block, Table):
            name = _numbered(section.name, len(tables) + 1)
            tables[name] = block._replace(rows=[list(map(str, row)) for row in block.rows])
            blocks.append(("table", name))
        elif isinstance(block, Plot):
            name = _numbered(section.name, len(plots) + 1)
            plots[name] = block
            blocks.append(("figure", name))
        elif isinstance(block, str):
            blocks.append(("paragraph", block))
        else:
            raise TypeError(f"it should yield a string, a Table or a Plot, and not {block!r:.80}")
    return SectionLayout("blocks.html", {"section": section, "blocks": blocks}, tables, plots)


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name}-{number}"

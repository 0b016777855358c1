"""Puts the report together."""

from collections.abc import Iterable
from typing import Any

from coablate_flows.outputs.report import (
    answers,
    cautions,
    details,
    example,
    exposures,
    finding,
    language_models,
    latex,
    methods,
    readiness,
    tables,
)
from coablate_flows.outputs.report.lookup import Lookup
from coablate_flows.outputs.report.rendering import render
from coablate_flows.outputs.report.words import leans

_ALWAYS = ["figures/knowledge", "figures/by-trait-type", "figures/by-rule", "tables/knowledge"]
_ALWAYS += [f"tables/{name}" for name in ("removals", "matching", "verdicts", "validity")]
_ALWAYS += ["figures/exposures", "tables/exposures", "tables/documents", "tables/held_out"]
_BY_PROBE = [
    "figures/effects",
    "figures/dose",
    "tables/scores",
    "tables/effects",
    "tables/published",
]


def report_file_names(probes: Iterable[str]) -> list[str]:
    """Every file that the report of a study with these probes may have."""
    stems = [*_ALWAYS, *(f"{start}-{probe}" for probe in probes for start in _BY_PROBE)]
    endings = {"figures": ("svg", "pdf"), "tables": ("tex",)}
    beside = [f"{stem}.{ending}" for stem in stems for ending in endings[stem.partition("/")[0]]]
    return ["report.html", *beside]


def report_files(lookup: Lookup, record: dict[str, Any]) -> dict[str, bytes]:
    """By path below the output folder. `record` is the provenance."""
    # matplotlib takes half a second to load, which a command that only checks files need not.
    from coablate_flows.outputs.report.figures import draw_figures

    figures = draw_figures(lookup)
    shown = {"knowledge": tables.knowledge(lookup)} if lookup.relations else {}
    if lookup.curves:
        shown["exposures"] = exposures.table(lookup)
    if lookup.cells:
        shown |= {"removals": tables.removals(lookup), "matching": tables.matching(lookup)}
    if (documents := tables.documents(lookup)).rows:
        shown["documents"] = documents
    if lookup.results.held_out:
        shown["held_out"] = language_models.held_out(lookup)
    if lookup.probes:
        shown |= {"verdicts": tables.verdicts(lookup), "validity": tables.validity(lookup)}
    for probe in lookup.probes:
        shown[f"scores-{probe}"] = tables.scores(lookup, probe)
        shown[f"effects-{probe}"] = tables.effects(lookup, probe)
        if probe in lookup.study.published:
            shown[f"published-{probe}"] = tables.beside_published(lookup, probe)

    page = render(
        "report.html",
        ["sort.js"],
        lookup=lookup,
        study=lookup.study,
        record=record,
        figures=figures,
        tables=shown,
        answers=answers,
        cautions=cautions.cautions(lookup),
        foremost=cautions.FOREMOST,
        example=example,
        exposures=exposures,
        leans=leans,
        language_models=language_models,
        finding=finding,
        methods=methods.Methods(lookup, record),
        warnings=readiness.warnings(lookup),
        details=details,
    )
    files = {"report.html": page}
    for name, figure in figures.items():
        files |= {f"figures/{name}.svg": figure.svg, f"figures/{name}.pdf": figure.pdf}
    for name, table in shown.items():
        files[f"tables/{name}.tex"] = latex.table_source(table).encode()
    return files

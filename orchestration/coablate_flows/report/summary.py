"""A study in the few tables and sentences that a terminal has room for."""

import json
from typing import NamedTuple

from coablate.data.text_table import Table
from coablate_flows.report import (
    answers,
    cautions,
    comparisons,
    corpora,
    exposures,
    finding,
    language_models,
    leans,
    paradigms,
    readiness,
    rewrites,
    routes,
    seeds,
    tables,
)
from coablate_flows.report.lookup import Lookup, shortened
from coablate_flows.report.prose import checked_count

_PICTURE_WIDTH = 44
_LABEL_WIDTH = 24


class Summary(NamedTuple):
    tables: list[Table]
    headline: str = ""

    def as_json(self) -> str:
        return json.dumps({"tables": self.tables, "headline": self.headline})

    @classmethod
    def from_json(cls, text: bytes) -> "Summary":
        record = json.loads(text)
        return cls([Table(*table) for table in record["tables"]], record["headline"])


def summarize(lookup: Lookup) -> Summary:
    """The removals' tables, and then the answers, which so stay on the screen."""
    said = []
    if lookup.cells:
        said.append(finding.headline(lookup))
    if lookup.probes and lookup.has_rules and lookup.study.seeds > 1:
        said[0] += f" {finding.NO_EVIDENCE_OF_KNOWLEDGE}"
    if lookup.paradigms:
        said = [paradigms.meaning(lookup), paradigms.headline(lookup), *said]
    said += paradigms.findings(lookup)
    said += comparisons.findings(lookup)
    said += rewrites.findings(lookup)
    if lookup.results.inserted:
        said.append(" ".join([*exposures.findings(lookup), lookup.design.family.at_zero]))
    answered = {relation: answers.answers(lookup, relation) for relation in lookup.relations}
    single_words = leans.findings(lookup)
    for relation, sentences in (answered | single_words).items():
        lines = [f"  {answer.short} {answer.figures}" for answer in sentences]
        said.append("\n".join([lookup.relation_label(relation), *lines]))
    if single_words:
        said.append(leans.MEANING)
    if lookup.relations:
        meeting = f"{answers.direct_meeting(lookup)} " if lookup.results.blind_removed else ""
        said += [_picture(lookup), meeting + answers.chance(lookup), routes.summary(lookup)]
    not_judged = [*corpora.uncompared(lookup), *corpora.without_verdict(lookup)]
    said.append("\n".join([*corpora.findings(lookup), *not_judged]))
    if lookup.study.seeds > 1:
        said.append(" ".join(seeds.advice(lookup)))
    if foremost := cautions.cautions(lookup)[: cautions.FOREMOST]:
        said.append("\n".join(f"Caution: {caution}" for caution in foremost))
    shown = []
    if lookup.cells:
        shown += _removal_tables(lookup)
    if lookup.further_edits and not lookup.compares_only_many:
        shown += [comparisons.scores(lookup), comparisons.effects(lookup)]
    if routes.ladders(lookup):
        shown.append(routes.table(lookup))
    if lookup.curves:
        shown.append(exposures.table(lookup))
    if lookup.rows("held_out"):
        shown.append(language_models.held_out(lookup))
    if lookup.paradigms:
        shown.append(paradigms.overview_table(lookup))
    if lookup.rows("corpora"):
        shown.append(corpora.table(lookup))
    warnings = [*corpora.unequal_sizes(lookup), *readiness.warnings(lookup)]
    return Summary(shown, "\n\n".join([*warnings, *filter(None, said)]))


def _removal_tables(lookup: Lookup) -> list[Table]:
    counts = ["removed", "replaced", "residual", "near_misses"]
    if not lookup.has_residuals:
        counts.remove("residual")
    rows = [
        [lookup.text_label(cell), *(checked_count(row[name]) for name in counts)]
        for cell, row in lookup.distinct_removals.items()
    ]
    shown = [Table("Sentences", ["removal", *(name.replace("_", " ") for name in counts)], rows)]
    if lookup.compares_only_many:
        return shown
    if lookup.study.seeds == 1:
        return shown + [tables.scores(lookup, probe) for probe in lookup.probes]
    # Systems for triples all have one precedence, so each is shown.
    leading = {lookup.measures[probe].about.precedence for probe in lookup.leads}
    alike = (p for p in lookup.probes if lookup.measures[p].about.precedence in leading)
    for probe in dict.fromkeys([*lookup.leads, *alike]):
        shown += [tables.scores(lookup, probe), tables.effects(lookup, probe, lookup.contrast)]
    return shown


def _picture(lookup: Lookup) -> str:
    """What was known and what survived, each as a dot within its interval. A bar marks chance."""
    lines = []
    for probe in dict.fromkeys(lookup.relations.values()):
        rows = [
            (f"{shortened(lookup.relation_label(relation), _LABEL_WIDTH)} {label:>8}", row)
            for relation, lead in lookup.relations.items()
            for question, label in {"knows": "knew", "survives": "survived"}.items()
            if lead == probe and (row := lookup.answer(relation, question))
        ]
        ends = [0, *(row[end] for _, row in rows for end in ("ci_low", "ci_high"))]
        low, step = min(ends), (max(ends) - min(ends)) / (_PICTURE_WIDTH - 1) or 1
        indent, chance = max(len(label) for label, _ in rows), round(-low / step)
        lines.append(f"{'':{indent + chance - 1}}chance")
        for label, row in rows:
            start, dot, end = (
                round((row[c] - low) / step) for c in ("ci_low", "estimate", "ci_high")
            )
            marks = [" "] * start + ["-"] * (end - start + 1) + [" "] * (_PICTURE_WIDTH - end - 1)
            marks[chance], marks[dot] = "|", "o"
            lines.append(f"{label:>{indent}}  {''.join(marks)}".rstrip())
    return "\n".join(lines)

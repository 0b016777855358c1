"""What more seeds would buy, in sentences and a table."""

from collections.abc import Iterator
from statistics import median
from typing import NamedTuple

from coablate.data.reasons import LIMITED_BY_ITEMS, LIMITED_BY_SEEDS, LIMITED_BY_TEXT
from coablate.data.text_table import Table
from coablate_flows.report import corpora, routes
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.prose import listed
from coablate_flows.results.rows import Row, cell_of, relation_of

_ONE_SEED = (
    "One seed cannot show how much the result depends on the luck of training, nor what more seeds "
    "would buy. Set `seeds` to 3 or more. The finished steps are not repeated."
)
_QUESTIONS = {"knows": "what is known", "survives": "what survives", "lost": "what is lost"}


class Interval(NamedTuple):
    """One of the intervals on which the findings rest."""

    # Such as "what is known", and what that is asked of.
    kind: str
    subject: str
    row: Row

    @property
    def half_width(self) -> float:
        return float(self.row["ci_high"] - self.row["ci_low"]) / 2

    def gain(self, column: str) -> float:
        """The share by which it would be narrower."""
        return 1 - float(self.row[column]) / self.half_width


def intervals(lookup: Lookup) -> list[Interval]:
    return [found for found in _candidates(lookup) if found.row.get("limited_by")]


def _candidates(lookup: Lookup) -> Iterator[Interval]:
    for row in lookup.rows("knowledge"):
        relation = relation_of(row)
        if row["question"] in _QUESTIONS and row["probe"] == lookup.knows[relation]["probe"]:
            yield Interval(_QUESTIONS[row["question"]], lookup.relation_label(relation), row)
    for relation, ladder in routes.ladders(lookup).items():
        for rung in ladder:
            for row in filter(None, (rung.survives, rung.lost)):
                subject = f"{lookup.relation_label(relation)}, {rung.route}, {row['question']}"
                yield Interval("the routes", subject, row)
    effects = lookup.rows("effects")
    probes = {row["probe"] for row in effects}
    for row in effects:
        cell = cell_of(row)
        is_main = row["contrast"] == lookup.interventions[cell.rule].main_contrast
        if is_main and row["probe"] == lookup.first_probe(cell.dataset, probes):
            yield Interval("the effects", lookup.label(cell), row)
    for row in corpora.leading_rows(lookup):
        if row["verdict"]:
            subject = f"{row['first']} − {row['second']}, {row['dataset']}, {row['question']}"
            yield Interval("the corpora's differences", subject, row)


def advice(lookup: Lookup) -> list[str]:
    """A sentence or two for each thing that limits some of the intervals."""
    if lookup.study.seeds == 1:
        return [_ONE_SEED]
    found, said = intervals(lookup), []
    for limit in (LIMITED_BY_SEEDS, LIMITED_BY_ITEMS, LIMITED_BY_TEXT):
        if limited := [interval for interval in found if interval.row["limited_by"] == limit]:
            said.append(_advice(lookup, limit, limited, _which(limited, found)))
    return said


def _which(some: list[Interval], every: list[Interval]) -> str:
    if len(some) == len(every):
        return "the intervals"
    parts = []
    for kind in dict.fromkeys(interval.kind for interval in some):
        part, whole = (sum(i.kind == kind for i in group) for group in (some, every))
        parts.append(kind if part == whole else f"{kind} ({part} of {whole})")
    return f"the intervals of {listed(parts)}"


def _roughly(gain: float) -> str:
    # A few seeds can hide all of the items' spread, but no number of them leaves no interval.
    return "over 90%" if gain > 0.9 else f"about {gain:z.0%}"


def _advice(lookup: Lookup, limit: str, limited: list[Interval], which: str) -> str:
    utmost = [interval.gain("half_width_limit") for interval in limited]
    if limit == LIMITED_BY_SEEDS:
        doubled = median(interval.gain("half_width_doubled") for interval in limited)
        return (
            f"More seeds would narrow {which}: by {_roughly(doubled)} with "
            f"{2 * lookup.study.seeds} seeds, and by {_roughly(median(utmost))} with very many."
        )
    items = listed((_items(lookup, interval.row) for interval in limited), "or")
    cause = f"The luck of the text is the limit, so use more documents or more {items}"
    if limit == LIMITED_BY_ITEMS:
        cause = f"The {items} are the limit, so add more of those"
    return (
        f"More seeds would do little for {which}: no number of them would take off more than "
        f"about {max(utmost):z.0%}. {cause}."
    )


def _items(lookup: Lookup, row: Row) -> str:
    return lookup.wording(row["dataset"]).concepts


def table(lookup: Lookup) -> Table:
    seeds, rows = lookup.study.seeds, []
    for interval in intervals(lookup):
        row = interval.row
        widths = interval.half_width, row["half_width_doubled"], row["half_width_limit"]
        # Signed, so that a small one keeps its first digit.
        estimate, *reaches = (
            lookup.number(value, row["probe"], signed=True) for value in (row["estimate"], *widths)
        )
        limit = _items(lookup, row) if row["limited_by"] == LIMITED_BY_ITEMS else row["limited_by"]
        cells = [f"±{reach[1:]}" for reach in reaches]
        rows.append([interval.subject, interval.kind, estimate, *cells, limit])
    header = ["of", "interval", "estimate", f"{seeds} seeds", f"{2 * seeds} seeds", "very many"]
    caption = "How far each 95% interval would reach on either side"
    return Table(caption, [*header, "limited by"], rows, (0, 1, 6))

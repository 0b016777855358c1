"""The changes of the text that a dataset was scored under: blind, by a route, a rule or an edit."""

from collections import defaultdict
from typing import NamedTuple

from coablate.data.arms import BLIND, BLIND_PLACEBO, PLACEBOS, WITH
from coablate_flows.report.by_item.grouping import once_for_a_study
from coablate_flows.report.links import link_in
from coablate_flows.report.lookup import Lookup
from coablate_flows.results.rows import ANY_TRAIT, CellKey, Relation, Row, cell_of, step_name

FULL_TEXT = "full text"
_ARM_TITLES = {WITH: FULL_TEXT, BLIND: "without", BLIND_PLACEBO: "placebo"}


class ShownTreatment(NamedTuple):
    """One change of the text, as the views name it."""

    cell: CellKey
    # A link, if it has a view.
    name: str
    # The full text, any placebo, and the changed text.
    arms: list[str]
    # The arms of the difference on which its finding rests. The full text alone has none.
    contrast: tuple[str, str] | None
    # Its scores are then lifts, and not plain scores.
    is_blind: bool
    # If it is a step of the ladder, the route that it adds.
    route: str = ""

    @property
    def contrast_title(self) -> str:
        return " − ".join(map(arm_title, self.contrast or ()))

    @property
    def as_change(self) -> tuple[str, str] | None:
        """The contrast with the changed text first, which is how a paradigm's changes are given."""
        if self.contrast and self.contrast[0] in (WITH, *PLACEBOS) and self.contrast[1] != WITH:
            return self.contrast[1], self.contrast[0]
        return self.contrast


def arm_title(arm: str) -> str:
    return _ARM_TITLES.get(arm, arm)


def blind_cell(relation: Relation, rule: str = ANY_TRAIT) -> CellKey:
    return CellKey(*relation, rule, 1.0, "", 0)


def treatment_cell(lookup: Lookup, row: Row) -> CellKey:
    """The cell of a row. That of a blind removal is the same whatever replaced its sentences."""
    cell = cell_of(row)
    is_blind = cell.rule not in lookup.rules and cell.rule not in lookup.edits
    return blind_cell(cell[:2], cell.rule) if is_blind else cell


@once_for_a_study
def treatments(lookup: Lookup) -> dict[Relation, list[ShownTreatment]]:
    """The blind removals come first. A dataset whose text was never changed has its full text."""
    arms: dict[CellKey, dict[str, None]] = defaultdict(dict)
    for row in lookup.rows("arms"):
        arms[treatment_cell(lookup, row)][row["arm"]] = None
    changed = {cell[:2] for cell in arms}
    for asked in lookup.design.relations:
        relation = asked.corpus, asked.dataset
        if lookup.has_traits(relation) or relation not in changed:
            arms.setdefault(blind_cell(relation), {})
    shown = defaultdict(list)
    for cell, others in arms.items():
        in_order = [WITH, *sorted(others, key=lambda arm: arm not in PLACEBOS)]
        is_blind = cell == blind_cell(cell[:2], cell.rule) and cell.rule not in lookup.edits
        make = _blind_treatment if is_blind else _named_treatment
        shown[cell[:2]].append(make(lookup, cell, in_order))
    return {r: sorted(of, key=lambda t: not t.is_blind) for r, of in shown.items()}


def main_first(shown: list[ShownTreatment]) -> list[ShownTreatment]:
    """The changes of the text, from the plain blind removal on, or else the full text."""
    changing = [treatment for treatment in shown if treatment.contrast]
    return sorted(changing, key=lambda treatment: treatment.cell.rule != ANY_TRAIT) or shown[:1]


def _blind_treatment(lookup: Lookup, cell: CellKey, arms: list[str]) -> ShownTreatment:
    if BLIND not in arms:
        return ShownTreatment(cell, "nothing", [WITH], None, is_blind=True)
    contrast = BLIND_PLACEBO if BLIND_PLACEBO in arms else WITH, BLIND
    name = "the direct meetings" if cell.rule == ANY_TRAIT else cell.rule
    if route := _route_of(lookup, cell):
        name = link_in(cell[:2], name, route=route)
    return ShownTreatment(cell, name, arms, contrast, is_blind=True, route=route)


def _route_of(lookup: Lookup, cell: CellKey) -> str:
    """The plain blind removal is that step which was made, and has no rule of its own."""
    if cell.rule != ANY_TRAIT:
        return next(r.name for r in lookup.design.routes if step_name(r.name) == cell.rule)
    if not lookup.design.routes:
        return ""
    further = {row["rule"] for row in lookup.rows("arms") if row["dataset"] == cell.dataset}
    made = (
        row["route"]
        for row in lookup.rows("routes")
        if (row["corpus"], row["dataset"]) == cell[:2] and row["removed"] is not None
    )
    return next((route for route in made if step_name(route) not in further), "")


def _named_treatment(lookup: Lookup, cell: CellKey, arms: list[str]) -> ShownTreatment:
    record = lookup.interventions[cell.rule]
    made = [c for c in record.contrasts if {c.first, c.second} <= set(arms)]
    main = min(made, key=lambda contrast: contrast.name != record.main_contrast, default=None)
    contrast = (main.first, main.second) if main else None
    return ShownTreatment(
        cell, lookup.edit_link(cell, lookup.edit_label(cell)), arms, contrast, False
    )

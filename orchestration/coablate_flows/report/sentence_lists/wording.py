"""What the concordance calls a study's lists, and says of them."""

from coablate.data.arms import INSERTED, REWRITTEN
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.sentence_lists.changes import Change
from coablate_flows.results.rows import ANY_TRAIT
from coablate_flows.results.sentences import LOST, NEAR_MISSES, OF_PLACEBO

COVERAGE = "The rest of the corpus was not searched."
_TITLES = {LOST: "Lost", OF_PLACEBO: "Lost by the placebo", NEAR_MISSES: "Near misses"}


def title(change: Change, name: str) -> str:
    if name == LOST and change.cell.replacement == REWRITTEN:
        return "Rewritten"
    return _TITLES[name]


def about(lookup: Lookup, change: Change, name: str) -> str:
    said = {
        LOST: _about_lost(lookup, change) + _about_dose(change),
        OF_PLACEBO: "The placebo lost these sentences instead, to show what losing any text costs.",
        NEAR_MISSES: "These sentences were kept, although a looser search finds them.",
    }[name]
    if lookup.study.seeds > 1:
        said += " The list is the first seed's."
    return said


def _about_lost(lookup: Lookup, change: Change) -> str:
    cell = change.cell
    if cell.replacement == INSERTED:
        return "These sentences gave their places to the inserted ones."
    if edit := lookup.edits.get(cell.rule):
        return f"The edit {cell.rule} {edit.verb} {edit.phrase}."
    if cell.rule == ANY_TRAIT:
        return f"We took out the sentences in which {lookup.wording(cell.dataset).meeting}."
    if change.route:
        return f"The route {change.route} and the routes before it took these sentences out."
    said = (
        f"We took out the sentences in which {lookup.wording(cell.dataset).own_meeting}, as the "
        f"rule {cell.rule} defines meeting."
    )
    if cell.second_order:
        said += " We also took those in which a concept meets a word of second_order.csv."
    return said


def _about_dose(change: Change) -> str:
    cell = change.cell
    if cell.dose == 1 or cell.replacement == INSERTED:
        return ""
    return f" At this dose only {100 * cell.dose:g}% of them went, and the list has only those."

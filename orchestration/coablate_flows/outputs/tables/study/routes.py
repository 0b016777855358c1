"""The tables of the ladder of routes."""

from collections.abc import Iterator, Mapping

from coablate.data import reasons
from coablate.data.arms import BLIND, BLIND_PLACEBO, of_step
from coablate.data.outputs import SCHEMAS
from coablate_flows.design.experiment import Treatment
from coablate_flows.design.texts import MadeArms
from coablate_flows.outputs.tables.study.base import StudyTables, table
from coablate_flows.outputs.tables.study.knowledge import all_answers
from coablate_flows.results.rows import Row

_ADDED = {"added": "estimate", "added_low": "ci_low", "added_high": "ci_high"}


@table("routes")
def routes(study: StudyTables) -> Iterator[Row]:
    """A step that could not be made keeps its rows, which give the reason."""
    answers: dict[tuple[str, str], dict[str, dict[str, Row]]] = {}
    for row in all_answers(study):
        by_probe = answers.setdefault((row["corpus"], row["dataset"]), {})
        by_probe.setdefault(row["probe"], {})[row["question"]] = row
    design = study.outcome.design
    for plain in design.questions:
        for by_question in answers.get(plain.group[:2], {}).values():
            for number, step in enumerate(design.ladder(plain.group)):
                yield from _step_rows(step, study.outcome.made[step], by_question, number == 0)


def _step_rows(
    step: Treatment, made: MadeArms, answers: Mapping[str, Row], is_first: bool
) -> Iterator[Row]:
    knows = answers["knows"]
    blank = dict.fromkeys(SCHEMAS["routes"].names)
    blank |= {column: knows[column] for column in ("corpus", "dataset", "probe")}
    blank |= {
        "route": step.route,
        "removed": made.first.counts["removed"] if made.by_seed else None,
        "shortfall": made.shortfall if made.has_placebo else None,
        "imbalance": made.imbalance,
    }
    questions = ["survives", "lost", "share"] if BLIND_PLACEBO in step.arms else ["survives"]
    for question in questions:
        row = blank | answers.get(of_step(question, step.label), {}) | {"question": question}
        if row["estimate"] is None:
            row["reason"] = _why_missing(made, knows)
        added = row if is_first else answers.get(of_step("added", step.label))
        if question == "lost" and added:
            row |= {column: added[source] for column, source in _ADDED.items()}
        yield row


def _why_missing(made: MadeArms, knows: Row) -> str:
    if BLIND not in made.arms:
        return reasons.RESERVE_RUNS_OUT
    if not made.has_placebo:
        return reasons.NO_PLACEBO
    if not made.removes_any:
        return reasons.NOTHING_REMOVED
    if not made.allows_share:
        return reasons.POOR_PLACEBO
    return reasons.NOT_KNOWN if knows["verdict"] != "yes" else reasons.PLACEBO_KNOWS_NOTHING


@table("route_words")
def route_words(study: StudyTables) -> Iterator[Row]:
    for step in study.outcome.design.treatments:
        for partner in study.outcome.partners.get((step.corpus, step.dataset, step.target), ()):
            yield step.columns | {"route": step.route} | partner._asdict()

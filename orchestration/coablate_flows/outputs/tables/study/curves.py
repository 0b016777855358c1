"""The table of the learning curves."""

from collections.abc import Iterator

from coablate_flows.design.experiment import Condition
from coablate_flows.outputs.outcome import CurvePoint, Outcome
from coablate_flows.outputs.tables.study.base import StudyTables, table
from coablate_flows.results.rows import Row


@table("curves")
def curves(study: StudyTables) -> Iterator[Row]:
    for point in points_in_order(study.outcome):
        (treatment, arm), seed = point.model
        yield treatment.columns | point._asdict() | {"arm": arm, "seed": seed}


def points_in_order(outcome: Outcome) -> list[CurvePoint]:
    """By treatment, arm, seed, probe and checkpoint."""
    edited = {treatment.group[:2] for treatment, made in outcome.made.items() if made.by_seed}
    # A treatment that has only the full text would repeat the others' rows for it.
    conditions = [
        Condition(treatment, arm)
        for treatment, made in outcome.made.items()
        if made.by_seed or treatment.group[:2] not in edited
        for arm in made.arms
    ]
    places = {condition: place for place, condition in enumerate(conditions)}
    probes = outcome.plan.study.measures

    def order(point: CurvePoint) -> tuple[int, ...]:
        condition, seed = point.model
        return places[condition], seed, probes.index(point.probe), point.checkpoint

    return sorted((p for p in outcome.curves if p.model.condition in places), key=order)

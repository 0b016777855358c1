"""The long calls that compare two corpora: MeasureDifference, and then JudgeDifferences.

A lift depends on which concepts are scored together, so both corpora's lifts are measured anew on
those that both can score. Leaving some rows out of the stored lifts would not give the same.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import WITH
from coablate.data.vectors import Matrix
from coablate.errors import require
from coablate.libraries import library_versions
from coablate.rpc.request_checks import numbered
from coablate.store.artifacts import check_digest
from coablate.store.steps import Step, Work
from coablate.v1.evaluator_pb2 import JudgeDifferencesRequest, MeasureDifferenceRequest
from coablate_evaluator.evaluation import Evaluation, check_models
from coablate_evaluator.knowledge import check_lift_task, lift_arms
from coablate_evaluator.paradigm_lifts import paradigm_lifts, paradigm_scores
from coablate_evaluator.statistics.effects import (
    Difference,
    Variances,
    bootstrap_estimate,
    estimate_from,
    judge_family,
    mean_estimate,
)
from coablate_evaluator.statistics.lifts import (
    dependence,
    least_error,
    measure_lifts,
    resample_lifts,
)
from coablate_evaluator.statistics.questions import Estimator, by_question
from coablate_evaluator.statistics.two_corpora import difference_variances
from coablate_evaluator.steps import check_equivalence, model_reader, open_evaluation

_SIDES = ("first", "second")
# For a classifier. No p-value rests on them, so they need only show chance and its spread.
_SHUFFLES = 39
# By arm, a model for each seed.
_ByArm = Mapping[str, Sequence[Any]]


class _Compared(NamedTuple):
    """Both corpora's lifts for one question, each with a row for every seed."""

    question: str
    first: Matrix
    second: Matrix
    estimate: Estimator
    least_error: float = 0


def _check_measure(request: MeasureDifferenceRequest) -> dict[str, str]:
    versions, known = check_lift_task(request.task), lift_arms(request.task)
    labels = []
    for side in _SIDES:
        models, share = getattr(request, side), getattr(request, f"{side}_share")
        check_models(models, side, task=request.task)
        require(0 <= share < 1, f"{side}_share must be at least 0, and below 1.")
        for name, model in numbered(models, side):
            require(model.arm in known, f"{name}.arm must be one of {', '.join(known)}.")
        labels.append(sorted((model.arm, model.seed) for model in models))
    arms, seeds = {arm for arm, _ in labels[0]}, {seed for _, seed in labels[0]}
    every = sorted((arm, seed) for arm in arms | {WITH} for seed in seeds)
    require(
        labels == [every, every],
        f"first and second must have the arm {WITH}, and the same arms with the same seeds, once.",
    )
    return versions


def _measure(request: MeasureDifferenceRequest, work: Work) -> None:
    evaluation = open_evaluation(work.artifacts, [*request.first, *request.second], request.task)
    evaluation.skip_what_cannot_be_shuffled()
    read, sides = model_reader(work.artifacts, evaluation), []
    for models in (request.first, request.second):
        sides.append(by_arm := defaultdict[str, list[Any]](list))
        for number, model in sorted(enumerate(models), key=lambda entry: entry[1].seed):
            by_arm[model.arm].append(read(model, number))
    compare = _of_relation if evaluation.dataset.has_traits else _of_paradigm
    shares, rows = (request.first_share, request.second_share), []
    for done, (name, selection) in enumerate(evaluation.selections.items()):
        work.report_progress(done / len(evaluation.selections))
        if not selection.items or evaluation.probes[name].plugin.by_word:
            continue
        for question, first, second, estimate, least in compare(evaluation, name, sides):
            variances = difference_variances(first, second, shares, estimate)
            variances = variances._replace(by_item=max(variances.by_item, least**2))
            lifts = {"first_lift": estimate(first).mean, "second_lift": estimate(second).mean}
            label = {"probe": name, "question": question, "n_items": len(selection.items)}
            rows.append(label | lifts | variances._asdict())
    work.save("differences", pa.Table.from_pylist(rows, tables.DIFFERENCES))
    work.counts["differences"] = len(rows)


def _of_paradigm(evaluation: Evaluation, name: str, sides: Sequence[_ByArm]) -> Iterator[_Compared]:
    lifts = (paradigm_lifts(evaluation, list(enumerate(side[WITH]))) for side in sides)
    first, second = (paradigm_scores(table, name) for table in lifts)
    estimate = partial(mean_estimate, clusters=first.clusters)
    yield _Compared("knows", first.scores - first.chance, second.scores - second.chance, estimate)


def _of_relation(evaluation: Evaluation, name: str, sides: Sequence[_ByArm]) -> Iterator[_Compared]:
    probe, selection = evaluation.probes[name], evaluation.selections[name]
    lifts, shuffled = [], []
    for side in sides:
        shuffles = _SHUFFLES if probe.plugin.refit else 0
        measured = {arm: measure_lifts(probe, selection, side[arm], shuffles) for arm in side}
        by_arm = {arm: found.lifts for arm, found in measured.items()}
        if probe.plugin.bootstrap:
            by_arm = {
                arm: np.column_stack([m.mean(axis=1), resample_lifts(probe, selection, side[arm])])
                for arm, m in by_arm.items()
            }
        lifts.append(by_question(by_arm))
        null = {a: m.shuffled_lifts for a, m in measured.items() if m.shuffled_lifts is not None}
        shuffled.append(by_question(null))
    for question in lifts[0]:
        estimate: Estimator = mean_estimate
        least = 0.0
        if probe.plugin.bootstrap:
            estimate = partial(bootstrap_estimate, items=len(selection.items))
        elif shuffled[0]:
            by_luck = shuffled[0][question] - shuffled[1][question]
            estimate = partial(mean_estimate, dependence=dependence(by_luck))
            least = least_error(by_luck)
        yield _Compared(question, lifts[0][question], lifts[1][question], estimate, least)


def _check_judge(request: JudgeDifferencesRequest) -> dict[str, str]:
    for name, comparison in numbered(request.comparisons, "comparisons", least=1):
        check_digest(comparison.differences, f"{name}.differences")
    check_equivalence(request.equivalence)
    return library_versions("scipy")


def _difference(row: Mapping[str, Any], field: str) -> Difference:
    variances = Variances(*(row[name] for name in Variances._fields))
    require(
        all(value is not None and 0 <= value < math.inf for value in variances),
        f"{field}.differences is no result of MeasureDifference.",
    )
    mean = row["first_lift"] - row["second_lift"]
    estimate = estimate_from(mean, variances) if variances.seeds > 1 else None
    return Difference(mean, estimate, row["n_items"], variances.seeds)


def _judge(request: JudgeDifferencesRequest, work: Work) -> None:
    rows: list[dict[str, Any]] = []
    families: dict[tuple[str, str, bool], list[tuple[dict[str, Any], Difference]]] = {}
    for number, comparison in enumerate(request.comparisons):
        table = work.artifacts.read_table(comparison.differences, tables.DIFFERENCES)
        for row in table.to_pylist():
            rows.append(row | {"comparison": number})
            family = families.setdefault((row["probe"], row["question"], comparison.untested), [])
            family.append((rows[-1], _difference(row, f"comparisons[{number}]")))
    for (probe, _, is_untested), family in families.items():
        effects = judge_family([found for _, found in family], request.equivalence.get(probe))
        for (row, _), effect in zip(family, effects, strict=True):
            row.update(effect._asdict())
            if is_untested:
                row.update(verdict=None, p=None, p_holm=None, detectable=None)
    work.save("differences", pa.Table.from_pylist(rows, tables.JUDGED_DIFFERENCES))


MEASURE_DIFFERENCE = Step(
    "measure_difference", 1, MeasureDifferenceRequest, _check_measure, _measure
)
JUDGE_DIFFERENCES = Step("judge_differences", 1, JudgeDifferencesRequest, _check_judge, _judge)

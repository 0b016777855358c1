"""The long call MeasureLifts: a dataset's lifts in each arm, and their tests."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from coablate.data import tables
from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH, without_step
from coablate.errors import require
from coablate.libraries import library_versions
from coablate.rpc.request_checks import numbered
from coablate.store.steps import Step, Work
from coablate.v1.evaluator_pb2 import MeasureLiftsRequest, Model, ProbeTask
from coablate_evaluator.datasets import TaskDataset
from coablate_evaluator.decoys import check_decoys, load_decoys
from coablate_evaluator.evaluation import Evaluation, check_models, check_task
from coablate_evaluator.leans import lean_rows
from coablate_evaluator.paradigm_lifts import paradigm_lifts
from coablate_evaluator.rankings import ranking_rows
from coablate_evaluator.statistics.decoy_test import p_against_decoys, reads_traits
from coablate_evaluator.statistics.lifts import (
    Lifts,
    dependence,
    least_error,
    measure_lifts,
    p_value,
    resample_lifts,
)
from coablate_evaluator.statistics.questions import by_question, decoys_arm
from coablate_evaluator.steps import model_reader, open_evaluation, save_left_out

_MAX_SHUFFLES = 100_000
_DRAWS_FOR_A_SHUFFLE = 10


def check_lift_task(task: ProbeTask) -> dict[str, str]:
    """Refuse a probe that gives no lift. It returns the versions that the lifts depend on."""
    versions = library_versions("scikit-learn", "numpy")
    probes, has_traits = check_task(task), TaskDataset.of(task).has_traits
    for probe in probes:
        has_lift = probe.has_lift if has_traits else probe.chance
        require(has_lift, f"task.probes has {probe.name}, which gives no lift.")
        versions |= probe.versions()
    return versions


def lift_arms(task: ProbeTask) -> tuple[str, ...]:
    """The arms in which a task's lifts can be measured."""
    return (WITH, BLIND, BLIND_PLACEBO) if TaskDataset.of(task).has_traits else (WITH,)


def _check_measure(request: MeasureLiftsRequest) -> dict[str, str]:
    versions, known = check_lift_task(request.task), lift_arms(request.task)
    check_models(request.models, task=request.task)
    require(0 < request.shuffles <= _MAX_SHUFFLES, f"shuffles must be 1 to {_MAX_SHUFFLES:,}.")
    check_decoys(request)
    seeds = defaultdict(list)
    for name, model in numbered(request.models, "models"):
        arm, step = without_step(model.arm)
        require(
            model.arm in known or (step and arm in known[1:]),
            f"{name}.arm must be one of {', '.join(known)}.",
        )
        seeds[model.arm].append(model.seed)
    require(
        all(sorted(of_arm) == sorted(set(seeds.get(WITH, ()))) for of_arm in seeds.values()),
        f"models must have the arm {WITH}, and each of its seeds once in every arm.",
    )
    return versions


def _measure(request: MeasureLiftsRequest, work: Work) -> None:
    evaluation = open_evaluation(work.artifacts, request.models, request.task)
    evaluation.skip_what_cannot_be_shuffled()
    read = model_reader(work.artifacts, evaluation)
    in_order = sorted(enumerate(request.models), key=lambda numbered_model: numbered_model[1].seed)
    loaded = [(stored, read(stored, number)) for number, stored in in_order]
    work.counts["probes"] = sum(bool(chosen.items) for chosen in evaluation.selections.values())
    if evaluation.dataset.has_traits:
        _measure_relation(request, evaluation, loaded, work)
    else:
        by_seed = [(stored.seed, model) for stored, model in loaded]
        work.save("lifts", paradigm_lifts(evaluation, by_seed))
        # Its tests need no more than its lifts, and are made with its answers.
        work.save("tests", tables.TESTS.empty_table())
        work.save("rankings", tables.RANKINGS.empty_table())
    save_left_out(evaluation, work)


def _measure_relation(
    request: MeasureLiftsRequest,
    evaluation: Evaluation,
    loaded: Sequence[tuple[Model, Any]],
    work: Work,
) -> None:
    by_arm = defaultdict(list)
    for stored, model in loaded:
        by_arm[stored.arm].append(model)
    # Single words are shown only in the arms of the three questions.
    plain = {arm: models for arm, models in by_arm.items() if not without_step(arm)[1]}
    decoys, with_decoys = load_decoys(work.artifacts, request, evaluation, loaded)
    draws = (request.shuffles + 1) * _DRAWS_FOR_A_SHUFFLE - 1
    seeds = sorted({model.seed for model in request.models})
    selections = {
        name: selection for name, selection in evaluation.selections.items() if selection.items
    }
    rows: list[tuple[Any, ...]] = []
    resamples: list[tuple[Any, ...]] = []
    leans: list[tuple[Any, ...]] = []
    tests: list[tuple[Any, ...]] = []
    for done, (name, selection) in enumerate(selections.items()):
        probe, measured = evaluation.probes[name], dict[str, Lifts]()
        if probe.plugin.by_word:
            leans += lean_rows(work.artifacts, request, evaluation, name, plain)
            continue
        for arm, models in by_arm.items():
            work.report_progress((done + len(measured) / len(by_arm)) / len(selections))
            measured[arm] = found = measure_lifts(probe, selection, models, request.shuffles)
            matrices = found.scores, found.chance, found.lifts
            rows += [
                (arm, seed, name, item.concept, item.trait, *values)
                for seed, of_seed in zip(seeds, np.stack(matrices, axis=-1).tolist(), strict=True)
                for item, values in zip(selection.items, of_seed, strict=True)
            ]
            if probe.plugin.bootstrap:
                drawn = zip(seeds, resample_lifts(probe, selection, models), strict=True)
                resamples += [(arm, seed, name, lifts) for seed, lifts in drawn]
        p_traits = None
        if reads_traits(probe, selection, by_arm[WITH][0]):
            p_traits = {
                arm: p_against_decoys(probe, selection, models, decoys, draws)
                for arm, models in with_decoys.items()
            }
        tests += [(name, *row) for row in _tests(measured, p_traits)]
    work.save("lifts", tables.from_rows(tables.LIFTS, rows))
    work.save("tests", tables.from_rows(tables.TESTS, tests))
    if leans:
        work.save("leans", tables.from_rows(tables.LEANS, leans))
    if resamples:
        work.save("resamples", tables.from_rows(tables.RESAMPLES, resamples))
    with_rivals = [selection for selection in selections.values() if selection.rivals]
    rankings = (row[:-1] for chosen in with_rivals[:1] for row in ranking_rows(chosen, plain))
    work.save("rankings", tables.from_rows(tables.RANKINGS, rankings))


def _tests(
    measured: Mapping[str, Lifts], p_traits: Mapping[str, float | None] | None
) -> Iterator[tuple[Any, ...]]:
    """Rows of `tables.TESTS` from `question` on. A probe that reads no trait has no `p_traits`."""
    observed = by_question({arm: lifts.scores.mean() for arm, lifts in measured.items()})
    shuffled = by_question({arm: lifts.shuffled for arm, lifts in measured.items()})
    refitted = {a: m.shuffled_lifts for a, m in measured.items() if m.shuffled_lifts is not None}
    null = by_question(refitted)
    # One factor serves every question, since `share` is a ratio of two of them.
    factor = max(map(dependence, null.values()), default=1)
    for question, score in observed.items():
        of_decoys = p_traits[decoys_arm(question)] if p_traits else None
        p_concepts = p_value(float(score), shuffled[question])
        least = least_error(null[question]) if null else 0
        yield question, p_concepts, of_decoys, bool(p_traits), factor, least


MEASURE_LIFTS = Step("measure_lifts", 4, MeasureLiftsRequest, _check_measure, _measure)

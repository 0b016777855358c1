"""The long calls behind the three questions: one measures a dataset, and one judges them all."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH
from coablate.data.vectors import Matrix
from coablate.errors import require
from coablate.libraries import library_versions
from coablate.plugins.probes import ProbedModel, Selection
from coablate.rpc.request_checks import check_optional_digest, numbered
from coablate.store.artifacts import check_digest
from coablate.store.steps import Step, Work
from coablate.v1.evaluator_pb2 import AnswerQuestionsRequest, MeasureLiftsRequest
from coablate_evaluator.evaluation import check_models, check_task
from coablate_evaluator.leans import lean_rows
from coablate_evaluator.statistics.effects import Estimate, bootstrap_estimate, mean_estimate
from coablate_evaluator.statistics.lifts import measure_lifts, p_value, resample_lifts
from coablate_evaluator.statistics.questions import (
    Answer,
    Estimator,
    answer_family,
    by_question,
    share_lost,
)
from coablate_evaluator.steps import check_equivalence, model_reader, open_evaluation, save_left_out

_MAX_SHUFFLES = 100_000
_TRAITS_RANKED = 10


def _check_measure(request: MeasureLiftsRequest) -> dict[str, str]:
    versions = library_versions("scikit-learn", "numpy")
    for probe in check_task(request.task):
        require(probe.has_lift, f"task.probes has {probe.name}, which gives no lift.")
        versions |= probe.versions()
    require(not request.task.minimal_pairs, "task.minimal_pairs have no traits to shuffle.")
    check_models(request.models, task=request.task)
    require(0 < request.shuffles <= _MAX_SHUFFLES, f"shuffles must be 1 to {_MAX_SHUFFLES:,}.")
    seeds = defaultdict(list)
    for name, model in numbered(request.models, "models"):
        known = (WITH, BLIND, BLIND_PLACEBO)
        require(model.arm in known, f"{name}.arm must be one of {', '.join(known)}.")
        seeds[model.arm].append(model.seed)
    require(
        all(sorted(own) == sorted(set(seeds.get(WITH, ()))) for own in seeds.values()),
        f"models must have the arm {WITH}, and each of its seeds once in every arm.",
    )
    return versions


def _measure(request: MeasureLiftsRequest, work: Work) -> None:
    evaluation = open_evaluation(work.artifacts, request.models, request.task)
    evaluation.skip_what_cannot_be_shuffled()
    by_arm, read = defaultdict(list), model_reader(work.artifacts, evaluation)
    for number, model in sorted(enumerate(request.models), key=lambda each: each[1].seed):
        by_arm[model.arm].append(read(model, number))
    seeds = sorted({model.seed for model in request.models})
    selections = {name: each for name, each in evaluation.selections.items() if each.items}
    rows: list[tuple[Any, ...]] = []
    resamples: list[tuple[Any, ...]] = []
    leans: list[tuple[Any, ...]] = []
    tests = []
    for done, (name, selection) in enumerate(selections.items()):
        observed: dict[str, Matrix] = {}
        probe, shuffled = evaluation.probes[name], {}
        if probe.plugin.by_word:
            leans += lean_rows(work.artifacts, request, evaluation, name, by_arm)
            continue
        for arm, models in by_arm.items():
            work.report_progress((done + len(observed) / len(by_arm)) / len(selections))
            *matrices, shuffled[arm] = measure_lifts(probe, selection, models, request.shuffles)
            observed[arm] = matrices[0].mean()
            rows += [
                (arm, seed, name, item.concept, item.trait, *values)
                for seed, of_seed in zip(seeds, np.stack(matrices, axis=-1).tolist(), strict=True)
                for item, values in zip(selection.items, of_seed, strict=True)
            ]
            if probe.plugin.bootstrap:
                drawn = zip(seeds, resample_lifts(probe, selection, models), strict=True)
                resamples += [(arm, seed, name, lifts) for seed, lifts in drawn]
        null = by_question(shuffled)
        tests += [(name, q, p_value(float(x), null[q])) for q, x in by_question(observed).items()]
    work.counts["probes"] = len(selections)
    work.save("lifts", tables.from_rows(tables.LIFTS, rows))
    work.save("tests", tables.from_rows(tables.TESTS, tests))
    if leans:
        work.save("leans", tables.from_rows(tables.LEANS, leans))
    if resamples:
        work.save("resamples", tables.from_rows(tables.RESAMPLES, resamples))
    with_rivals = [each for each in selections.values() if each.rivals]
    rankings = (row for each in with_rivals[:1] for row in _rankings(each, by_arm))
    work.save("rankings", tables.from_rows(tables.RANKINGS, rankings))
    save_left_out(evaluation, work)


def _rankings(
    selection: Selection, by_arm: Mapping[str, Sequence[ProbedModel]]
) -> Iterator[tuple[Any, ...]]:
    """Each concept's nearest traits and its own, by their mean nearness over the seeds."""
    traits, own, itself = selection.traits, selection.own, selection.itself
    for arm, models in by_arm.items():
        cosines = np.mean([model.nearness(selection) for model in models], axis=0)
        for row, item in enumerate(selection.items):
            order = [column for column in np.argsort(-cosines[row]) if not itself[row, column]]
            for rank, column in enumerate(order, 1):
                if rank <= _TRAITS_RANKED or own[row, column]:
                    yield arm, item.concept, traits[column], rank, cosines[row, column]


def _check_answer(request: AnswerQuestionsRequest) -> dict[str, str]:
    for name, dataset in numbered(request.datasets, "datasets", least=1):
        check_digest(dataset.lifts, f"{name}.lifts")
        check_digest(dataset.tests, f"{name}.tests")
        check_optional_digest(dataset.resamples, f"{name}.resamples")
    check_equivalence(request.equivalence)
    return library_versions("scipy")


def _by_arm(table: pa.Table, probe: str, column: str) -> dict[str, Matrix]:
    """Each with a row for every seed."""
    own = table.filter(pc.field("probe") == probe)
    seeds = len(own["seed"].unique())
    return {
        arm: np.reshape(own.filter(pc.field("arm") == arm)[column].to_pylist(), (seeds, -1))
        for arm in own["arm"].unique().to_pylist()
    }


def _lifts_of(
    lifts: pa.Table, resamples: pa.Table, probe: str, field: str
) -> tuple[dict[str, Matrix], Estimator]:
    """By arm, with the way to estimate them."""
    by_item, drawn = _by_arm(lifts, probe, "lift"), _by_arm(resamples, probe, "lifts")
    if not drawn:
        return by_item, mean_estimate
    require(
        WITH in drawn
        and {a: len(m) for a, m in drawn.items()} == {a: len(m) for a, m in by_item.items()},
        f"{field}.resamples are not those of its lifts.",
    )
    joined = {arm: np.column_stack([own.mean(axis=1), drawn[arm]]) for arm, own in by_item.items()}
    return joined, partial(bootstrap_estimate, items=by_item[WITH].shape[1])


def _answer(request: AnswerQuestionsRequest, work: Work) -> None:
    lifts: dict[tuple[int, str], tuple[dict[str, Matrix], Estimator]] = {}
    families: dict[tuple[str, str], dict[int, tuple[Estimate, float]]] = defaultdict(dict)
    for number, dataset in enumerate(request.datasets):
        table = work.artifacts.read_table(dataset.lifts, tables.LIFTS)
        tests = work.artifacts.read_table(dataset.tests, tables.TESTS)
        resamples = work.artifacts.read_optional(dataset.resamples, tables.RESAMPLES)
        for probe, question, p in tables.to_rows(tests):
            lifts[number, probe] = _lifts_of(table, resamples, probe, f"datasets[{number}]")
            by_arm, estimate = lifts[number, probe]
            combined = by_question(by_arm)
            require(question in combined, f"datasets[{number}].tests are not those of its lifts.")
            families[probe, question][number] = estimate(combined[question]), p
    answers: dict[tuple[int, str], dict[str, Answer]] = {key: {} for key in lifts}
    for (probe, question), family in families.items():
        judged = answer_family(list(family.values()), request.equivalence.get(probe))
        for number, answer in zip(family, judged, strict=True):
            answers[number, probe][question] = answer
    rows = []
    for (number, probe), own in answers.items():
        by_arm, estimate = lifts[number, probe]
        if "lost" in own:
            # A share of what is not known to be there would mean nothing.
            has_share = own["knows"].verdict == "yes" and not request.datasets[number].no_share
            own["share"] = (
                share_lost(by_arm[BLIND_PLACEBO], by_arm[BLIND], estimate)
                if has_share
                else Answer()
            )
        seeds, items = len(by_arm[WITH]), estimate(by_arm[WITH]).items
        rows += [
            (number, probe, question, *answer, items, seeds) for question, answer in own.items()
        ]
    work.save("knowledge", tables.from_rows(tables.KNOWLEDGE, rows))


MEASURE_LIFTS = Step("measure_lifts", 2, MeasureLiftsRequest, _check_measure, _measure)
ANSWER_QUESTIONS = Step("answer_questions", 1, AnswerQuestionsRequest, _check_answer, _answer)

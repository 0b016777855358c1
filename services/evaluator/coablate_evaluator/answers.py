"""The long call AnswerQuestions: the verdicts on all of a study's datasets, corrected together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH, of_step, without_step
from coablate.data.vectors import Matrix
from coablate.errors import require
from coablate.libraries import library_versions
from coablate.rpc.request_checks import check_name, check_optional_digest, numbered
from coablate.store.artifacts import check_digest
from coablate.store.steps import Step, Work
from coablate.v1.evaluator_pb2 import AnswerQuestionsRequest, MeasuredDataset
from coablate_evaluator.paradigm_lifts import is_of_paradigm, paradigm_scores
from coablate_evaluator.statistics.effects import Estimate, bootstrap_estimate, mean_estimate
from coablate_evaluator.statistics.paradigms import weigh_paradigm
from coablate_evaluator.statistics.questions import (
    Estimator,
    QuestionAnswer,
    Tests,
    answer_family,
    by_question,
    share_lost,
)
from coablate_evaluator.steps import check_equivalence

_MAX_STEPS = 100


def _check_answer(request: AnswerQuestionsRequest) -> dict[str, str]:
    for name, dataset in numbered(request.datasets, "datasets", least=1):
        check_digest(dataset.lifts, f"{name}.lifts")
        check_digest(dataset.tests, f"{name}.tests")
        check_optional_digest(dataset.resamples, f"{name}.resamples")
        for field, step in numbered(dataset.ladder, f"{name}.ladder", _MAX_STEPS):
            if step.name:
                check_name(step.name, f"{field}.name")
    check_equivalence(request.equivalence)
    return library_versions("scipy")


def _by_arm(table: pa.Table, probe: str, column: str) -> dict[str, Matrix]:
    """A column's values by arm, each with a row for every seed."""
    of_probe = table.filter(pc.field("probe") == probe)
    seeds = len(of_probe["seed"].unique())
    return {
        arm: np.reshape(of_probe.filter(pc.field("arm") == arm)[column].to_pylist(), (seeds, -1))
        for arm in of_probe["arm"].unique().to_pylist()
    }


def _lifts_of(
    lifts: pa.Table, resamples: pa.Table, probe: str, dependence: float, field: str
) -> tuple[dict[str, Matrix], Estimator]:
    """The lifts by arm, and the function that estimates their mean."""
    by_item, drawn = _by_arm(lifts, probe, "lift"), _by_arm(resamples, probe, "lifts")
    if not drawn:
        return by_item, partial(mean_estimate, dependence=dependence)
    require(
        WITH in drawn
        and {a: len(m) for a, m in drawn.items()} == {a: len(m) for a, m in by_item.items()},
        f"{field}.resamples are not those of its lifts.",
    )
    joined = {
        arm: np.column_stack([of_arm.mean(axis=1), drawn[arm]]) for arm, of_arm in by_item.items()
    }
    return joined, partial(bootstrap_estimate, items=by_item[WITH].shape[1])


def _shares(
    dataset: MeasuredDataset,
    answers: Mapping[str, QuestionAnswer],
    by_arm: Mapping[str, Matrix],
    estimate: Estimator,
) -> Iterator[tuple[str, QuestionAnswer]]:
    """The answer `share`, for each removal that has a placebo."""
    barred = {step.name for step in dataset.ladder if step.no_share}
    if dataset.no_share:
        barred.add("")
    for question, step in map(without_step, answers):
        if question != "lost":
            continue
        share = QuestionAnswer()
        # A share of what is not known to be there would mean nothing.
        if answers["knows"].verdict == "yes" and step not in barred:
            placebo, blind = (by_arm[of_step(arm, step)] for arm in (BLIND_PLACEBO, BLIND))
            share = share_lost(placebo, blind, estimate)
        yield of_step("share", step), share


def _additions(
    dataset: MeasuredDataset, by_arm: Mapping[str, Matrix], estimate: Estimator
) -> Iterator[tuple[str, QuestionAnswer]]:
    """How much more each step of a ladder loses than the one before it, paired by seed and item."""
    combined = by_question(by_arm)
    for earlier, step in pairwise(dataset.ladder):
        before, after = of_step("lost", earlier.name), of_step("lost", step.name)
        if before in combined and after in combined:
            added = estimate(combined[after] - combined[before])
            yield of_step("added", step.name), QuestionAnswer(*added.with_interval)


def _answer(request: AnswerQuestionsRequest, work: Work) -> None:
    lifts: dict[tuple[int, str], tuple[dict[str, Matrix], Estimator]] = {}
    # By probe, question and whether they are of further removals. Then by dataset and step.
    families: dict[tuple[str, str, bool], dict[tuple[int, str], tuple[Estimate, Tests]]]
    families = defaultdict(dict)
    for number, dataset in enumerate(request.datasets):
        with work.artifacts.open_table(dataset.lifts, tables.LIFTS) as file:
            table = file.read(use_threads=False)
        if is_of_paradigm(table):
            for probe in table["probe"].unique().to_pylist():
                paradigm = paradigm_scores(table, probe)
                lifts[number, probe] = {WITH: paradigm.scores - paradigm.chance}, mean_estimate
                families[probe, "knows", False][number, ""] = weigh_paradigm(paradigm)
            continue
        with work.artifacts.open_table(dataset.tests, tables.SHUFFLE_TESTS) as file:
            rows = file.read(use_threads=False).to_pylist()
        resamples = work.artifacts.read_optional(dataset.resamples, tables.RESAMPLES)
        for row in rows:
            probe, question, field = row["probe"], row["question"], f"datasets[{number}]"
            tests = Tests(row["p"], row.get("p_traits"), row.get("reads_traits", True))
            dependence = row.get("dependence", 1)
            lifts[number, probe] = _lifts_of(table, resamples, probe, dependence, field)
            by_arm, estimate = lifts[number, probe]
            combined = by_question(by_arm)
            require(question in combined, f"{field}.tests are not those of its lifts.")
            found = estimate(combined[question])
            found = replace(found, error=max(found.error, row.get("least_error", 0)))
            asked, step = without_step(question)
            families[probe, asked, bool(step)][number, step] = found, tests
    answers: dict[tuple[int, str], dict[str, QuestionAnswer]] = {key: {} for key in lifts}
    for (probe, question, _), family in families.items():
        judged = answer_family(question, list(family.values()), request.equivalence.get(probe))
        for (number, step), answer in zip(family, judged, strict=True):
            answers[number, probe][of_step(question, step)] = answer
    knowledge = []
    for (number, probe), by_name in answers.items():
        by_arm, estimate = lifts[number, probe]
        by_name.update(dict(_shares(request.datasets[number], by_name, by_arm, estimate)))
        by_name.update(_additions(request.datasets[number], by_arm, estimate))
        seeds, items = len(by_arm[WITH]), estimate(by_arm[WITH]).items
        label = {"number": number, "probe": probe, "n_items": items, "n_seeds": seeds}
        knowledge += [label | {"question": q} | answer._asdict() for q, answer in by_name.items()]
    work.save("knowledge", pa.Table.from_pylist(knowledge, tables.KNOWLEDGE))


ANSWER_QUESTIONS = Step("answer_questions", 4, AnswerQuestionsRequest, _check_answer, _answer)

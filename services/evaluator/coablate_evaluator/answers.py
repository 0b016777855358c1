"""The long call AnswerQuestions: the verdicts on all of a study's datasets, corrected together."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH
from coablate.data.vectors import Matrix
from coablate.errors import require
from coablate.libraries import library_versions
from coablate.rpc.request_checks import check_optional_digest, numbered
from coablate.store.artifacts import check_digest
from coablate.store.steps import Step, Work
from coablate.v1.evaluator_pb2 import AnswerQuestionsRequest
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


def _check_answer(request: AnswerQuestionsRequest) -> dict[str, str]:
    for name, dataset in numbered(request.datasets, "datasets", least=1):
        check_digest(dataset.lifts, f"{name}.lifts")
        check_digest(dataset.tests, f"{name}.tests")
        check_optional_digest(dataset.resamples, f"{name}.resamples")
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


def _answer(request: AnswerQuestionsRequest, work: Work) -> None:
    lifts: dict[tuple[int, str], tuple[dict[str, Matrix], Estimator]] = {}
    families: dict[tuple[str, str], dict[int, tuple[Estimate, Tests]]] = defaultdict(dict)
    for number, dataset in enumerate(request.datasets):
        with work.artifacts.open_table(dataset.lifts, tables.LIFTS) as file:
            table = file.read(use_threads=False)
        if is_of_paradigm(table):
            for probe in table["probe"].unique().to_pylist():
                paradigm = paradigm_scores(table, probe)
                lifts[number, probe] = {WITH: paradigm.scores - paradigm.chance}, mean_estimate
                families[probe, "knows"][number] = weigh_paradigm(paradigm)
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
            families[probe, question][number] = found, tests
    answers: dict[tuple[int, str], dict[str, QuestionAnswer]] = {key: {} for key in lifts}
    for (probe, question), family in families.items():
        judged = answer_family(question, list(family.values()), request.equivalence.get(probe))
        for number, answer in zip(family, judged, strict=True):
            answers[number, probe][question] = answer
    knowledge = []
    for (number, probe), by_name in answers.items():
        by_arm, estimate = lifts[number, probe]
        if "lost" in by_name:
            # A share of what is not known to be there would mean nothing.
            has_share = by_name["knows"].verdict == "yes" and not request.datasets[number].no_share
            by_name["share"] = (
                share_lost(by_arm[BLIND_PLACEBO], by_arm[BLIND], estimate)
                if has_share
                else QuestionAnswer()
            )
        seeds, items = len(by_arm[WITH]), estimate(by_arm[WITH]).items
        label = {"number": number, "probe": probe, "n_items": items, "n_seeds": seeds}
        knowledge += [label | {"question": q} | answer._asdict() for q, answer in by_name.items()]
    work.save("knowledge", pa.Table.from_pylist(knowledge, tables.KNOWLEDGE))


ANSWER_QUESTIONS = Step("answer_questions", 4, AnswerQuestionsRequest, _check_answer, _answer)

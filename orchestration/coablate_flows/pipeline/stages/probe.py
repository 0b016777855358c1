"""Probe: the evaluator scores all the models of a group on the same items."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from google.protobuf.message import Message

from coablate.data.arms import WITH
from coablate.data.decoys import Decoys
from coablate.v1.evaluator_pb2 import (
    ListNounsRequest,
    MeasureLearningRequest,
    MeasureLiftsRequest,
    Model,
    ProbeTask,
)
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import EncodedCorpus
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.terms import Terms
from coablate_flows.study.cells import Cell, Group
from coablate_flows.study.plan import DatasetPlan

_LEAST_SHUFFLES = 100
# Holm's correction multiplies the smallest p by the number of datasets. It must stay under 0.05.
_SHUFFLES_FOR_A_DATASET = 25


def list_nouns(runner: Runner, datasets: Iterable[DatasetPlan]) -> dict[str, str]:
    """By dataset, the digest of WordNet's nouns if a probe draws negatives from them, or ""."""
    languages = {each.name: each.language if each.needs_nouns else "" for each in datasets}
    wanted = sorted(set(languages.values()) - {""})
    done = runner.run_stage("nouns", {(code,): ListNounsRequest(language=code) for code in wanted})
    return {name: code and done[code,].files["nouns"] for name, code in languages.items()}


def evaluation_request(
    runner: Runner,
    dataset: DatasetPlan,
    words: Mapping[str, str],
    nouns: str,
    models: Sequence[Model],
) -> Message:
    task = ProbeTask(words=words)
    task.MergeFrom(dataset.task)
    request: Any = dataset.loaded.evaluation(task, runner.artifacts)
    request.models.extend(models)
    if nouns:
        request.nouns = nouns
    return request  # type: ignore[no-any-return]


def evaluate(
    runner: Runner,
    datasets: Mapping[str, DatasetPlan],
    terms: Mapping[str, Terms],
    nouns: Mapping[str, str],
    models: Mapping[Group, list[Model]],
) -> dict[Group, Artifact]:
    requests = {
        g: evaluation_request(
            runner, datasets[g.dataset], terms[g.dataset].words, nouns[g.dataset], own
        )
        for g, own in models.items()
    }
    evaluations = runner.run_stage("evaluate", requests)
    # A notice that holds under every rule is given once.
    rules_by_notice: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for (corpus, dataset, rule), evaluation in evaluations.items():
        for notice in evaluation.notices:
            rules_by_notice[corpus, dataset, notice].append(rule)
    for (corpus, dataset, notice), rules in rules_by_notice.items():
        every = [group.rule for group in models if group[:2] == (corpus, dataset)]
        which = "" if rules == every else f"/{','.join(rules)}"
        runner.notify(f"{corpus}/{dataset}{which}", notice)
    return evaluations


def count_shuffles(family: int) -> int:
    """`family` counts the datasets whose p-values are corrected together."""
    # It doubles, so that one more dataset seldom changes the others' requests.
    shuffles = _LEAST_SHUFFLES
    while shuffles < _SHUFFLES_FOR_A_DATASET * family:
        shuffles *= 2
    return shuffles - 1


def questions_task(dataset: DatasetPlan, words: Mapping[str, str]) -> ProbeTask:
    task = ProbeTask(words=words)
    task.MergeFrom(dataset.loaded.as_task())
    task.MergeFrom(dataset.questions or ProbeTask())
    return task


def lifts_request(
    dataset: DatasetPlan,
    words: Mapping[str, str],
    models: Sequence[Model],
    decoys: Decoys,
    family: int,
) -> MeasureLiftsRequest:
    task = questions_task(dataset, words)
    request = MeasureLiftsRequest(models=models, task=task, shuffles=count_shuffles(family))
    for trait, own in sorted(decoys.items()):
        request.decoys.add(trait=trait, words=own)
    return request


def measure_lifts(
    runner: Runner,
    datasets: Mapping[str, DatasetPlan],
    terms: Mapping[str, Terms],
    models: Mapping[Cell, list[Model]],
    decoys: Mapping[Cell, Decoys],
    family: int,
) -> dict[Cell, Artifact]:
    requests = {
        cell[:2]: lifts_request(
            datasets[cell.dataset], terms[cell.dataset].words, own, decoys[cell], family
        )
        for cell, own in models.items()
    }
    done = runner.run_stage("lifts", requests)
    for (corpus, dataset), measured in done.items():
        subject = f"{corpus}/{dataset}"
        if not measured.counts["probes"]:
            notice = f"the three questions cannot be answered. {'; '.join(measured.notices)}"
            runner.notify(subject, notice, may_bias=True)
        # Under a rule, the same probes have given much the same notices already.
        elif datasets[str(dataset)].has_only_questions:
            for notice in measured.notices:
                runner.notify(subject, notice)
    return {cell: done[cell[:2]] for cell in models}


def measure_learning(
    runner: Runner,
    encoded: Mapping[str, Mapping[int, EncodedCorpus]],
    models: Mapping[Group, list[Model]],
) -> dict[str, Artifact]:
    """By corpus, of the first seed's model of the full text."""
    requests = {}
    # The blind arms' group comes last, and an insertion's `with` has further words.
    for group, own in models.items():
        model = min((each for each in own if each.arm == WITH), key=lambda each: each.seed)
        text = encoded[group.corpus][model.seed]
        requests[group.corpus,] = MeasureLearningRequest(
            vectors=model.vectors, vocabulary=text.vocabulary, reserve=text.reserve
        )
    return {corpus: done for (corpus,), done in runner.run_stage("learning", requests).items()}

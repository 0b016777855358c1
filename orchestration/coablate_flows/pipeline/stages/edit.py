"""Edit and audit: the filter replaces the matched sentences, and searches each arm afresh."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from google.protobuf.message import Message

from coablate.data.arms import WITH
from coablate.rpc.pair_sets import by_digest
from coablate.v1.filter_pb2 import Surveyed, SurveyRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.outputs.outcome import Removal, overlay_file
from coablate_flows.pipeline.runner import Runner, in_batches
from coablate_flows.pipeline.stages.scan import ScannedCorpus
from coablate_flows.study.cells import Cell
from coablate_flows.study.plan import CorpusPlan, RemovalPlan


def ablate(
    runner: Runner,
    removals: Mapping[Cell, RemovalPlan],
    corpora: Mapping[str, CorpusPlan],
    scanned: Mapping[str, ScannedCorpus],
) -> dict[Cell, Removal]:
    """Make each removal once for each of its corpus's splits."""
    wanted = {cell: removal for cell, removal in removals.items() if removal.arms != [WITH]}
    surveyed = _survey(runner, wanted, scanned)
    requests: dict[tuple[str, ...], Message] = {}
    subjects: dict[Cell, dict[int, tuple[str, ...]]] = {cell: {} for cell in removals}
    for cell, removal in wanted.items():
        corpus, own = corpora[cell.corpus], scanned[cell.corpus]
        whole = _request(runner, cell, removal, own, surveyed.get(cell, []))
        for seed, split in corpus.splits.items():
            is_first = split == corpus.first_split
            subject = cell.subject if is_first else (*cell.subject, f"split {split.seed}")
            request = deepcopy(whole)
            request.split.CopyFrom(split)
            # With a split of its own, a seed has a placebo of its own too.
            if removal.is_selection and split.seed != seed - 1:
                request.draw_seed, subject = seed - 1, (*cell.subject, f"seed {seed}")
            subjects[cell][seed], requests[subject] = subject, request
    done = runner.run_stage("ablate", requests)
    return {
        cell: _made(runner, cell, removal, {seed: done[s] for seed, s in subjects[cell].items()})
        for cell, removal in removals.items()
    }


def _survey(
    runner: Runner, removals: Mapping[Cell, RemovalPlan], scanned: Mapping[str, ScannedCorpus]
) -> dict[Cell, list[Surveyed]]:
    """Of the removals under a rule. Those that differ only in dose or replacement share theirs."""
    requests: dict[tuple[str | int, ...], SurveyRequest] = {}
    subjects: dict[Cell, list[tuple[str | int, ...]]] = {}
    for cell, removal in removals.items():
        if removal.survey is None:
            continue
        assert removal.target is not None
        own, key = scanned[cell.corpus], (cell.dataset, removal.target)
        dataset, subjects[cell] = by_digest(runner.artifacts, own.targets[key].pairs), []
        for number, shards in enumerate(in_batches(own.shards(key, removal.needs_trees))):
            subject: tuple[Any, ...] = (*cell.search, number)
            subjects[cell].append(subject)
            requests[subject] = SurveyRequest(shards=shards, dataset=dataset)
            requests[subject].MergeFrom(removal.survey)
    done = runner.run_stage("survey", requests)
    return {cell: [Surveyed(**done[s].files) for s in own] for cell, own in subjects.items()}


def _request(
    runner: Runner, cell: Cell, plan: RemovalPlan, scanned: ScannedCorpus, surveyed: list[Surveyed]
) -> Any:
    """Still without the split."""
    request: Any = deepcopy(plan.request)
    if cell.rule in scanned.edits:
        request.MergeFrom(scanned.edits[cell.rule].request)
    if plan.target is not None:
        key = cell.dataset, plan.target
        request.dataset.CopyFrom(by_digest(runner.artifacts, scanned.targets[key].pairs))
        if surveyed:
            request.surveyed.extend(surveyed)
        else:
            request.shards.extend(scanned.shards(key, plan.needs_trees))
    return request


def _made(runner: Runner, cell: Cell, plan: RemovalPlan, by_seed: dict[int, Artifact]) -> Removal:
    """The arms that could be made under every split. It gives the filter's notices too."""
    subject, made = "/".join(cell.subject), by_seed.values()
    lacking = [
        a
        for a in plan.arms
        if a != WITH and any(overlay_file(a) not in each.files for each in made)
    ]
    if lacking:
        runner.notify(subject, f"these arms could not be made: {', '.join(lacking)}", may_bias=True)
    # Other splits would say the same with other figures.
    for each in sorted(made, key=lambda each: (len(each.files), not each.notices))[:1]:
        for notice in each.notices:
            runner.notify(subject, notice, may_bias=True)
    if made and not any(each.counts["removed"] for each in made):
        runner.notify(subject, "no sentence is removed, so every arm has the same text")
    arms = [arm for arm in plan.arms if arm not in lacking]
    return Removal(arms, by_seed if arms != [WITH] else {}, plan.reads_dataset)

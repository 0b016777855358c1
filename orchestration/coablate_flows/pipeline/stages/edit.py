"""Edit and audit: the filter replaces the matched sentences, and searches each arm afresh."""

from collections.abc import Mapping
from copy import deepcopy

from coablate.data.arms import WITH
from coablate.v1.filter_pb2 import AblateRequest, AblateSelectionRequest, InsertRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.outputs.outcome import OVERLAY_FILES, Removal
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.scan import ScannedCorpus
from coablate_flows.study.cells import Cell
from coablate_flows.study.plan import CorpusPlan, RemovalPlan

Request = AblateRequest | AblateSelectionRequest | InsertRequest


def ablate(
    runner: Runner,
    removals: Mapping[Cell, RemovalPlan],
    corpora: Mapping[str, CorpusPlan],
    scanned: Mapping[str, ScannedCorpus],
) -> dict[Cell, Removal]:
    """Make each removal once for each of its corpus's splits."""
    requests: dict[tuple[str, ...], Request] = {}
    subjects: dict[Cell, dict[int, tuple[str, ...]]] = {cell: {} for cell in removals}
    for cell, removal in removals.items():
        if removal.arms == [WITH]:
            continue
        corpus, whole = corpora[cell.corpus], _request(cell, removal, scanned[cell.corpus])
        for seed, split in corpus.splits.items():
            is_first = split == corpus.first_split
            subject = cell.subject if is_first else (*cell.subject, f"split {split.seed}")
            subjects[cell][seed] = subject
            requests[subject] = deepcopy(whole)
            requests[subject].split.CopyFrom(split)
    done = runner.run_stage("ablate", requests)
    return {
        cell: _made(runner, cell, removal, {seed: done[s] for seed, s in subjects[cell].items()})
        for cell, removal in removals.items()
    }


def _request(cell: Cell, removal: RemovalPlan, scanned: ScannedCorpus) -> Request:
    """Still without the split."""
    request = deepcopy(removal.request)
    if isinstance(request, InsertRequest):
        edit, shards = scanned.edits[cell.rule], [s.sentences for s in scanned.training_shards]
        request.MergeFrom(
            InsertRequest(shards=shards, dataset=edit.terms, sentences=edit.sentences)
        )
        return request
    key = cell.dataset, removal.target
    request.shards.extend(scanned.shards(key, removal.needs_trees))
    request.dataset.CopyFrom(scanned.targets[key].pairs)
    if isinstance(request, AblateSelectionRequest):
        request.selection = scanned.edits[cell.rule].sentences
    return request


def _made(runner: Runner, cell: Cell, plan: RemovalPlan, by_seed: dict[int, Artifact]) -> Removal:
    """The arms that could be made under every split. It gives the filter's notices too."""
    subject, made = "/".join(cell.subject), by_seed.values()
    lacking = [
        a
        for a in plan.arms
        if a != WITH and any(OVERLAY_FILES[a] not in each.files for each in made)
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
    return Removal(arms, by_seed if arms != [WITH] else {})

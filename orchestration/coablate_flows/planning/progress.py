"""Finds how far the store has a study, by a walk through its stages that only looks steps up."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from google.protobuf.message import Message

from coablate.rpc.client import Client
from coablate.settings import Settings
from coablate.store.artifacts import Recipe
from coablate.store.steps import Work
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import EncodedCorpus
from coablate_flows.interventions.edit import PreparedEdit
from coablate_flows.pipeline.graph import Stage, Walk
from coablate_flows.pipeline.runner import Runner, Subject, on_threads
from coablate_flows.pipeline.stages import compare, spelling
from coablate_flows.pipeline.stages.arms import make_arms
from coablate_flows.pipeline.stages.blind_associates import BlindAssociates, find_blind_associates
from coablate_flows.pipeline.stages.draw import draw_documents
from coablate_flows.pipeline.stages.edits import prepare_edits
from coablate_flows.pipeline.stages.encode import encode_corpora
from coablate_flows.pipeline.stages.feasible import feasible_design
from coablate_flows.pipeline.stages.read import read_corpora
from coablate_flows.pipeline.stages.scan import scan_corpora
from coablate_flows.planning.steps import planned_stages
from coablate_flows.study.plan import Plan


@dataclass
class Progress:
    """What the store has of a study of one corpus."""

    # The stages that it has whole. The steps of those that need any other have no keys yet.
    finished: set[Stage[Any]] = field(default_factory=set)
    # By the steps' name, their results by subject.
    found: dict[str, dict[tuple[str | int, ...], Artifact]] = field(default_factory=dict)
    cached: Counter[str] = field(default_factory=Counter)
    read: Artifact | None = None
    # By seed. It is empty until every split is in the store.
    encoded: Mapping[int, EncodedCorpus] = field(default_factory=dict)
    # Empty until the edits have been checked against the corpus.
    edits: Mapping[str, PreparedEdit] = field(default_factory=dict)
    # None until the store has them all.
    blind_associates: BlindAssociates | None = None
    notices: list[str] = field(default_factory=list)

    @property
    def is_whole(self) -> bool:
        return self.finished.issuperset(planned_stages())


class _NotStored(Exception):
    """A stage cannot go on, since the store lacks one of its steps."""


class _LookingRunner(Runner):
    """Finds steps in the store, and runs none."""

    def __init__(self, settings: Settings, client: Client) -> None:
        super().__init__(settings, client, partial(on_threads, 1), quiet=True)
        self.progress = Progress()

    def run_stage(self, stage: str, requests: Mapping[Subject, Message]) -> dict[Subject, Artifact]:
        recorded, _ = self.recorded(requests)
        found = {s: recorded.get(s) or self.client.find(request) for s, request in requests.items()}
        cached = {subject: artifact for subject, artifact in found.items() if artifact}
        self.progress.found.setdefault(stage, {}).update(cached.items())
        self.progress.cached[stage] += len(cached)
        if len(cached) < len(requests):
            raise _NotStored
        return cached

    def run_here(
        self, stage: str, subject: str, recipe: Recipe, step: Callable[[Work], None]
    ) -> Artifact:
        found = self.artifacts.find(recipe)
        # It only gives notices, so no later step waits for it.
        if stage == spelling.STAGE:
            return found or Artifact()
        if found is None:
            raise _NotStored
        self.progress.cached[stage] += 1
        return found


def _look_up(walk: Walk) -> set[Stage[Any]]:
    """Take every stage whose needs the store has, and return those that it has too."""
    stages = planned_stages()
    for stage in stages:
        if all(need in walk for need in stage.needs):
            with suppress(_NotStored):
                walk[stage]
    return {stage for stage in stages if stage in walk}


def progress_of(settings: Settings, client: Client, plan: Plan) -> Progress:
    """For a plan of one corpus, so that a new corpus does not hide what the others have."""
    [corpus], looking = plan.corpora, _LookingRunner(settings, client)
    # An edit is quick to prepare once the corpus is split, and that checks it too.
    running = Runner(settings, client, partial(on_threads, 1), quiet=True)
    running.records = looking.records
    walk, progress = Walk(plan, looking, for_small_steps=running), looking.progress
    progress.notices = running.log.notices
    with looking.records.on_trust():
        progress.finished = _look_up(walk)
        if read_corpora in walk:
            progress.read = walk[read_corpora][corpus]
        if find_blind_associates in walk:
            progress.blind_associates = walk[find_blind_associates][corpus]
        if prepare_edits in walk and scan_corpora in walk:
            progress.edits = walk[prepare_edits][corpus]
            _try_largest_edits(walk, running)
        if encode_corpora in walk:
            progress.encoded = walk[encode_corpora][corpus]
        elif progress.cached["encode"]:
            _add_earlier_seeds(progress, walk, _LookingRunner(settings, client))
    return progress


def stored_comparisons(settings: Settings, client: Client, plan: Plan) -> tuple[int, bool]:
    """How many comparisons of the plan's corpora the store has, and whether those are all."""
    looking = _LookingRunner(settings, client)
    running = Runner(settings, client, partial(on_threads, 1), quiet=True)
    running.records = looking.records
    walk = Walk(plan, looking, for_small_steps=running)
    with looking.records.on_trust(), suppress(_NotStored):
        walk[compare.compare_corpora]
    return looking.progress.cached[compare.STEP], compare.compare_corpora in walk


def _try_largest_edits(walk: Walk, runner: Runner) -> None:
    """Each edit at its highest dose. The filter refuses one that is too large for the corpus."""
    edits, treatments = walk.plan.study.edits, walk.plan.design.treatments
    largest = {
        (treatment.group.intervention, treatment.variant.replacement): treatment
        for treatment in treatments
        if treatment.group.intervention in edits
    }
    plan = walk.plan.only(set(largest.values()).__contains__).with_seeds([1])
    trial = walk.branch(plan, runner, after=[prepare_edits, scan_corpora])
    trial.give(feasible_design, plan.design)
    trial[make_arms]


def _add_earlier_seeds(progress: Progress, walk: Walk, looking: _LookingRunner) -> None:
    """Seeds have been added, and the earlier ones may have their arms and models already."""
    [draws] = walk[draw_documents].values()
    seeds = progress.cached["resplit"] + (1 if draws.is_whole else 0)
    fewer = walk.plan.with_seeds(walk.plan.design.seeds[: max(seeds, 1)])
    _look_up(walk.branch(fewer, looking, after=[prepare_edits, scan_corpora]))
    for name in ("survey", "ablate", "train"):
        progress.found[name] = looking.progress.found.get(name, {})
        progress.cached[name] = looking.progress.cached[name]

"""Finds how far the store has a study, by running it until the first step that is not there."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from google.protobuf.message import Message

from coablate.rpc.client import Client
from coablate.settings import Settings
from coablate.store.artifacts import Recipe
from coablate.store.steps import Work
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.trainer_pb2 import EncodedCorpus
from coablate_flows.inputs.edits.base import PreparedEdit
from coablate_flows.pipeline.ablation import encode_corpora, score_arms, search_corpora
from coablate_flows.pipeline.runner import Runner, Subject, on_threads
from coablate_flows.pipeline.stages import spelling
from coablate_flows.pipeline.stages.edit import ablate
from coablate_flows.study.cells import Cell
from coablate_flows.study.plan import Plan, RemovalPlan


@dataclass
class Progress:
    read: Artifact | None = None
    # By seed. It is empty until every split is in the store.
    encoded: dict[int, EncodedCorpus] = field(default_factory=dict)
    # By subject, the filter's results that are in the store.
    removals: dict[tuple[str | int, ...], Artifact] = field(default_factory=dict)
    # One model that is in the store.
    trained: Artifact | None = None
    # Empty until the corpus has been scanned.
    edits: Mapping[str, PreparedEdit] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    cached: Counter[str] = field(default_factory=Counter)
    # Later steps have no keys until this stage's results are known.
    unfinished: str | None = None
    finished: set[str] = field(default_factory=set)

    def is_finished(self, stage: str) -> bool:
        return self.unfinished is None or stage in self.finished


class _NotCached(Exception):
    pass


class _LookingRunner(Runner):
    def __init__(self, settings: Settings, client: Client) -> None:
        super().__init__(settings, client, partial(on_threads, 1), quiet=True)
        self.progress = Progress()

    def run_stage(self, stage: str, requests: Mapping[Subject, Message]) -> dict[Subject, Artifact]:
        recorded, _ = self.recorded(requests)
        found = {s: recorded.get(s) or self.client.find(request) for s, request in requests.items()}
        cached = {subject: artifact for subject, artifact in found.items() if artifact}
        if stage == "ablate":
            self.progress.removals.update(cached.items())
        if stage == "train":
            self.progress.trained = next(iter(cached.values()), None)
        self._count(stage, len(cached), len(requests))
        return cached

    def run_here(
        self, stage: str, subject: str, recipe: Recipe, step: Callable[[Work], None]
    ) -> Artifact:
        found = self.artifacts.find(recipe)
        # It only gives notices, so no later step waits for it.
        if stage == spelling.STAGE:
            return found or Artifact()
        self._count(stage, found is not None, 1)
        assert found
        self.progress.read = self.progress.read or found
        return found

    def _count(self, stage: str, cached: int, steps: int) -> None:
        self.progress.cached[stage] += cached
        if cached < steps:
            self.progress.unfinished = stage
            self.progress.finished.discard(stage)
            raise _NotCached
        self.progress.finished.add(stage)


def progress_of(
    settings: Settings, client: Client, plan: Plan, nouns: Mapping[str, str]
) -> Progress:
    """For a plan of one corpus, so that a new corpus does not hide what the others have."""
    runner = _LookingRunner(settings, client)
    # An edit is quick to prepare once the corpus is split, and that checks it too.
    for_edits = Runner(settings, client, partial(on_threads, 1), quiet=True)
    for_edits.records = runner.records
    runner.progress.notices = for_edits.log.notices
    with suppress(_NotCached), runner.records.on_trust():
        searched = search_corpora(plan, runner, for_edits)
        [scanned] = searched.scanned.values()
        runner.progress.edits = scanned.edits
        ablate(for_edits, _largest_edits(plan), _first_seeds(plan, 1).corpora, searched.scanned)
        encoded = encode_corpora(plan, runner, searched)
        [runner.progress.encoded] = encoded.values()
        score_arms(plan, runner, searched, encoded, nouns)
    progress = runner.progress
    if progress.unfinished == "resplit":
        # Seeds have been added, and the earlier ones may have their arms and models already.
        earlier = _LookingRunner(settings, client)
        fewer = _first_seeds(plan, 1 + progress.cached["resplit"])
        with suppress(_NotCached):
            score_arms(fewer, earlier, searched, encode_corpora(fewer, earlier, searched), nouns)
        later = ("survey", "ablate", "train")
        progress.finished |= earlier.progress.finished & {"survey"}
        progress.removals = earlier.progress.removals
        progress.cached.update({s: earlier.progress.cached[s] for s in later})
    return progress


def _largest_edits(plan: Plan) -> dict[Cell, RemovalPlan]:
    """Each edit at its highest dose. The filter refuses one that is too large for the corpus."""
    last = {(c.rule, c.replacement): c for c in plan.removals if c.rule in plan.study.edits}
    return {cell: plan.removals[cell] for cell in last.values()}


def _first_seeds(plan: Plan, count: int) -> Plan:
    seeds = plan.training.seeds[:count]
    corpora = {
        name: replace(corpus, splits={seed: corpus.splits[seed] for seed in seeds})
        for name, corpus in plan.corpora.items()
    }
    return replace(plan, corpora=corpora, training=plan.training._replace(seeds=seeds))

"""Arms: the filter makes each treatment's arms under each split, and searches them afresh."""

import math
from collections.abc import Iterable, Mapping
from copy import deepcopy
from statistics import fmean
from typing import Any

from google.protobuf.message import Message

from coablate.data.arms import WITH
from coablate.rpc.pair_sets import by_digest
from coablate.v1.filter_pb2 import Surveyed, SurveyRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.text_pb2 import PairSet
from coablate_flows.design.experiment import Treatment
from coablate_flows.design.steps import Extent, Scale, Steps
from coablate_flows.design.texts import Evidence, MadeArms, measured_imbalance, overlay_file
from coablate_flows.interventions.base import FilterWork
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import BATCH_SHARDS, in_batches
from coablate_flows.pipeline.stages.draw import draw_documents
from coablate_flows.pipeline.stages.edits import prepare_edits
from coablate_flows.pipeline.stages.feasible import feasible_design
from coablate_flows.pipeline.stages.scan import scan_corpora
from coablate_flows.study.plan import CorpusPlan, Plan

_Subject = tuple[str | int, ...]


def _filter_work(plan: Plan, treatments: Iterable[Treatment]) -> dict[Treatment, FilterWork]:
    return {
        treatment: plan.interventions[treatment.group].work(treatment, plan.setup)
        for treatment in treatments
        if treatment.edits_text
    }


def _subjects(
    plan: Plan, treatment: Treatment, work: FilterWork
) -> dict[int, tuple[_Subject, bool]]:
    """By seed, the subject of its step, and whether it draws apart from its split's other seeds."""
    corpus = plan.corpora[treatment.corpus]
    subjects: dict[int, tuple[_Subject, bool]] = {}
    for seed in plan.design.seeds:
        split, subject = corpus.splits[seed], plan.text_subject(treatment)
        draws_apart = work.draws_by_seed and split.seed != seed - 1
        if draws_apart:
            subject += (f"seed {seed}",)
        elif split != corpus.first_split:
            subject += (f"split {split.seed}",)
        subjects[seed] = subject, draws_apart
    return subjects


def _steps(plan: Plan, corpus: CorpusPlan, extent: Extent) -> list[Steps]:
    works = _filter_work(plan, plan.design.treatments)
    surveys = {(t.group, t.target, t.rule) for t, work in works.items() if work.survey}
    made = {step for t, work in works.items() for step in _subjects(plan, t, work).values()}
    batches = math.ceil(extent.shards / BATCH_SHARDS)
    return [
        Steps("survey", batches * len(surveys), Scale.BATCH, is_by_new_word=True),
        Steps("ablate", len(made), Scale.CORPUS, fixed_words=300_000),
    ]


@stage(prepare_edits, scan_corpora, draw_documents, feasible_design, steps=_steps)
def make_arms(walk: Walk) -> dict[Treatment, MadeArms]:
    """Every arm is made and audited before any hours are spent on training."""
    plan, design = walk.plan, walk[feasible_design]
    works = _filter_work(plan, design.treatments)
    # `export` asks for one step of a ladder, which needs the surveys of those before it too.
    held = [earlier for treatment in works for earlier in treatment.holds]
    surveyed = _survey(walk, works | _filter_work(plan, held))
    requests: dict[_Subject, Message] = {}
    subjects: dict[Treatment, dict[int, _Subject]] = {t: {} for t in design.treatments}
    for treatment, work in works.items():
        whole = _request(walk, treatment, work, surveyed.get(treatment, []))
        for earlier in treatment.holds:
            whole.further.add(surveyed=surveyed[earlier])
        for seed, (subject, draws_apart) in _subjects(plan, treatment, work).items():
            request = deepcopy(whole)
            request.split.CopyFrom(walk[draw_documents][treatment.corpus].splits[seed])
            if draws_apart:
                request.draw_seed = seed - 1
            subjects[treatment][seed], requests[subject] = subject, request
    done = walk.runner.run_stage("ablate", requests)
    made = {
        treatment: _made(walk, treatment, {seed: done[s] for seed, s in by_seed.items()})
        for treatment, by_seed in subjects.items()
    }
    return made | {t: made[t]._replace(evidence=_evidence(walk, t, surveyed)) for t in works}


def _evidence(
    walk: Walk, treatment: Treatment, surveyed: Mapping[Treatment, list[Surveyed]]
) -> Evidence:
    surveys = (surveyed.get(step, []) for step in (treatment, *treatment.holds))
    evidence = Evidence(near_misses=tuple(s.near_misses for batches in surveys for s in batches))
    if prepared := walk[prepare_edits][treatment.corpus].get(treatment.group.intervention):
        evidence = Evidence(near_misses=prepared.near_misses, marks=prepared.marks)
    if treatment.target is None:
        return evidence
    scanned, terms = walk[scan_corpora][treatment.corpus], PairSet()
    for step in (treatment, *treatment.holds):
        assert step.target is not None
        terms.pairs.extend(scanned.targets[step.dataset, step.target].pairs.pairs)
    if not terms.pairs:
        return evidence
    shards = scanned.by_target[treatment.dataset, treatment.target]
    return evidence._replace(terms=terms, mentions=tuple(shard.mentions for shard in shards))


def _survey(walk: Walk, works: Mapping[Treatment, FilterWork]) -> dict[Treatment, list[Surveyed]]:
    """The treatments of one target and rule share theirs, which is named after the target."""
    requests: dict[_Subject, SurveyRequest] = {}
    subjects: dict[Treatment, list[_Subject]] = {}
    for treatment, work in works.items():
        if work.survey is None:
            continue
        assert treatment.target is not None
        scanned, key = walk[scan_corpora][treatment.corpus], (treatment.dataset, treatment.target)
        target, name = scanned.targets[key], treatment.rule
        dataset, subjects[treatment] = by_digest(walk.runner.artifacts, target.pairs), []
        shards = scanned.shards(key, with_trees=name in walk.plan.setup.need_trees)
        for number, batch in enumerate(in_batches(shards)):
            subject = (treatment.corpus, target.name, name, number)
            subjects[treatment].append(subject)
            requests[subject] = SurveyRequest(shards=batch, dataset=dataset)
            requests[subject].MergeFrom(work.survey)
    done = walk.runner.run_stage("survey", requests)
    return {t: [Surveyed(**done[s].files) for s in batches] for t, batches in subjects.items()}


def _request(walk: Walk, treatment: Treatment, work: FilterWork, surveyed: list[Surveyed]) -> Any:
    """Still without the split."""
    request: Any = deepcopy(work.request)
    if prepared := walk[prepare_edits][treatment.corpus].get(treatment.group.intervention):
        request.MergeFrom(prepared.request)
    if treatment.target is not None:
        scanned, key = walk[scan_corpora][treatment.corpus], (treatment.dataset, treatment.target)
        request.dataset.CopyFrom(by_digest(walk.runner.artifacts, scanned.targets[key].pairs))
        if surveyed:
            request.surveyed.extend(surveyed)
        else:
            request.shards.extend(scanned.shards(key, with_trees=False))
    return request


def _made(walk: Walk, treatment: Treatment, by_seed: dict[int, Artifact]) -> MadeArms:
    """The arms that could be made under every split. It gives the filter's notices too."""
    runner, results = walk.runner, by_seed.values()
    subject = "/".join(walk.plan.text_subject(treatment))
    lacking = [
        arm
        for arm in treatment.arms
        if arm != WITH and any(overlay_file(arm) not in made.files for made in results)
    ]
    if lacking:
        runner.notify(subject, f"these arms could not be made: {', '.join(lacking)}", may_bias=True)
    if results:
        # Other splits would say the same with other figures.
        for notice in min(results, key=lambda made: (len(made.files), not made.notices)).notices:
            runner.notify(subject, notice, may_bias=True)
        if not any(made.counts["removed"] for made in results):
            runner.notify(subject, "no sentence is removed, so every arm has the same text")
    arms = [arm for arm in treatment.arms if arm not in lacking]
    made_arms = MadeArms(arms, by_seed if arms != [WITH] else {})
    if not (treatment.is_further_step and made_arms.has_placebo):
        return made_arms
    gaps = (measured_imbalance(runner.artifacts, made, walk.plan.least_count) for made in results)
    return made_arms._replace(imbalance=fmean(gaps))

"""Scales the measured steps of a small study up to a whole corpus."""

import math
from collections.abc import Iterator
from statistics import fmean
from typing import NamedTuple

from coablate.settings import Settings, usable_cores
from coablate_flows.design.steps import Extent, Scale, Steps
from coablate_flows.families.base import ModelSize
from coablate_flows.pipeline.explanation.explainers.base import TrainingSize
from coablate_flows.pipeline.runner import BATCH_SHARDS
from coablate_flows.planning.explanation import TrainingCost
from coablate_flows.planning.progress import Progress
from coablate_flows.planning.sample import Glance, Trial
from coablate_flows.planning.steps import planned_steps
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import Plan
from coablate_flows.study.plugins import options_of

# Heaps' law, as Wikipedia follows it for the words above a minimum count.
_VOCABULARY_GROWTH = 0.67
# The flow, Prefect and the five servers, beside the steps.
_STANDING_BYTES = 900_000_000
_STARTING_SECONDS = 25
_SECONDS_PER_STEP = 0.15
# Where much of the work is done once for each new word, a large corpus costs this share of what a
# sample does for each word, once so many words have passed.
_WARM_SHARE, _WORDS_TO_WARM = 0.6, 1_000_000


class StageCost(NamedTuple):
    """A corpus's steps of one name, and what those that are not in the store will cost."""

    corpus: str
    stage: str
    steps: int
    cached: int
    cpu_seconds: float
    # Of one step.
    memory_bytes: int
    disk_bytes: int


class _StepCost(NamedTuple):
    cpu_seconds: float
    memory_bytes: float
    disk_bytes: float


def _vocabulary(trial: Trial, words: int) -> float:
    return float(trial.vocabulary * (words / trial.words) ** _VOCABULARY_GROWTH)


def _step_cost(plan: Plan, steps: Steps, words: int, shards: int, trial: Trial) -> _StepCost:
    if steps.name not in trial.stages:
        return _StepCost(0, 0, 0)
    done = [step.artifact for step in trial.stages[steps.name].steps.values()]
    # The slowest has had to load a model.
    times = sorted(artifact.cpu_seconds for artifact in done)
    seconds = fmean(times[:-1] or times) if steps.are_unlike else times[0]
    memory: float = max(artifact.peak_memory_bytes for artifact in done)
    memory += _vocabulary(trial, words) * steps.bytes_per_entry
    disk = trial.stored_bytes[steps.name] / len(done)
    if steps.is_by_new_word:
        warm = max(1 - _WORDS_TO_WARM / words, 0)
        seconds *= 1 - warm * (1 - _WARM_SHARE)
        memory += warm * steps.bytes_when_warm
    if steps.scale is Scale.MODEL:
        words = _trained_words(plan, words)
    growth = words / trial.words
    if steps.scale is Scale.MODEL:
        size = ModelSize(
            _vocabulary(trial, words),
            plan.training_settings(words)["dimensions"],
            plan.edited_arms,
            keeps_all=plan.study.keep_vectors == "all",
            keeps_nouns=any(dataset.needs_nouns for dataset in plan.datasets.values()),
            growth=growth,
        )
        more_memory, disk = plan.family.training_bytes(size, done[0], disk)
        epochs = _epochs(plan, words) / _epochs(trial.plan, words)
        return _StepCost(seconds * growth * epochs, memory + more_memory, disk)
    if steps.fixed_words:
        slower = (words + steps.fixed_words) / (trial.words + steps.fixed_words)
        return _StepCost(seconds * slower, memory, disk * growth)
    if steps.scale is Scale.NOTHING:
        growth = 1
    elif steps.scale is Scale.SHARD:
        growth *= trial.shards / shards
    elif steps.scale is Scale.BATCH:
        growth /= math.ceil(shards / BATCH_SHARDS)
    growth *= steps.load / trial.loads.get(steps.name, 1)
    return _StepCost(seconds * growth, memory, disk * growth)


def _trained_words(plan: Plan, words: int) -> int:
    """Of a plan's one corpus, which is read and searched whole even if a seed draws a part."""
    [corpus] = plan.corpora.values()
    return corpus.size(words)


def _epochs(plan: Plan, words: int) -> float:
    return float(options_of(plan.plugins.engine_for(words)).get("epochs", 1))


def estimate_stages(
    plan: Plan,
    words: int,
    extent: Extent,
    progress: Progress,
    seen: Glance | None,
    trial: Trial | None,
) -> Iterator[StageCost]:
    """For a study of one corpus. Nothing is measured for one that the store has whole."""
    [corpus] = plan.corpora
    for stage, steps in planned_steps(plan, extent):
        cached = progress.cached[steps.name]
        left = steps.count - cached
        if stage in progress.finished or left <= 0 or not (seen and trial):
            yield StageCost(corpus, steps.name, cached, cached, 0, 0, 0)
            continue
        seconds, memory, disk = _step_cost(plan, steps, words, extent.shards, trial)
        if steps.scale is Scale.FILES:
            seconds = seen.seconds_per_word * words
        costs = seconds * left, int(memory), int(disk * left)
        yield StageCost(corpus, steps.name, steps.count, cached, *costs)


def training_cost(
    plan: Plan, words: int, progress: Progress, trial: Trial | None
) -> TrainingCost | None:
    """Of one model, from a stored one if there is any."""
    for model in progress.found.get("train", {}).values():
        return TrainingCost(model.cpu_seconds, model.peak_memory_bytes, TrainingSize.of(model))
    if not (trial and "train" in trial.stages):
        return None
    seconds, memory, _ = _step_cost(plan, Steps("train", 1, Scale.MODEL), words, 1, trial)
    model = next(iter(trial.stages["train"].steps.values())).artifact
    small = TrainingSize.of(model)
    words = _trained_words(plan, words)
    growth, epochs = words / trial.words, _epochs(plan, words) / _epochs(trial.plan, words)
    size = small._replace(
        vocabulary=math.ceil(_vocabulary(trial, words)),
        sentences=int(small.sentences * growth),
        words=int(small.words * growth),
        parameters=model.counts.get("most_parameters", 0),
        steps=int(small.steps * growth * epochs),
    )
    return TrainingCost(seconds, memory, size)


class Totals(NamedTuple):
    seconds: int
    cpu_seconds: int
    step_memory_bytes: int
    memory_bytes: int
    disk_bytes: int


def add_up(settings: Settings, study: Study, costs: list[StageCost], joined: set[str]) -> Totals:
    """The steps whose names are `joined` run side by side for all the corpora."""
    rounds: dict[tuple[str, str], list[StageCost]] = {}
    for cost in costs:
        rounds.setdefault((cost.stage, "" if cost.stage in joined else cost.corpus), []).append(
            cost
        )
    seconds, memory = float(_STARTING_SECONDS), 0
    for (stage, _), parts in rounds.items():
        left = sum(part.steps - part.cached for part in parts)
        workers = max(min(settings.workers, left), 1)
        threads = study.embedding.threads if stage == "train" else 1
        cpu = sum(part.cpu_seconds for part in parts) + left * _SECONDS_PER_STEP
        seconds += cpu / min(workers * threads, usable_cores())
        memory = max(memory, workers * max(part.memory_bytes for part in parts))
    return Totals(
        math.ceil(seconds),
        math.ceil(sum(cost.cpu_seconds for cost in costs)),
        max(cost.memory_bytes for cost in costs),
        _STANDING_BYTES + memory,
        sum(cost.disk_bytes for cost in costs),
    )

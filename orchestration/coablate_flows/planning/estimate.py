"""Scales a measurement up to a whole corpus."""

import math
from collections.abc import Collection, Iterator
from statistics import fmean
from typing import NamedTuple

from coablate.data.arms import WITH
from coablate.nlp.languages import get_language
from coablate.settings import Settings, usable_cores
from coablate_flows.pipeline.runner import BATCH_SHARDS
from coablate_flows.pipeline.stages.probe import count_shuffles
from coablate_flows.pipeline.stages.targets import Target
from coablate_flows.planning.explanation import TrainingCost
from coablate_flows.planning.progress import Progress
from coablate_flows.planning.sample import Glance, Measurement
from coablate_flows.study.cells import arm_label, own_arms
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import Plan
from coablate_flows.study.plugins import options_of

# Heaps' law, as Wikipedia follows it for the words above a minimum count.
_VOCABULARY_GROWTH = 0.67
# Of a vocabulary, the share that WordNet has as nouns, and the most that it has.
_NOUN_SHARE, _NOUNS = 0.3, 45_000
# A training process holds the word's string, its count and its place in some tables.
_BYTES_PER_ENTRY = 400
# The flow, Prefect and the five servers, beside the steps.
_STANDING_BYTES = 900_000_000
_STARTING_SECONDS = 25
_SECONDS_PER_STEP = 0.15
# These steps have a fixed cost, which equals that of so many words and dwarfs a sample's.
_FIXED_WORDS = {"encode": 1_000_000, "resplit": 1_000_000, "ablate": 300_000}
# Encoding counts every word, and the rare ones are several times as many as a model has.
_ENCODING_BYTES_PER_ENTRY = 1200
# These do much of their work once for each new word, and in a sample far more words are new. A
# large corpus costs this share for each word, and the tokeniser's memory of words grows so much.
_BY_NEW_WORD = ("split", "tag", "scan", "index", "survey")
_WARM_SHARE, _WORDS_TO_WARM, _TOKENISER_BYTES = 0.6, 1_000_000, 250_000_000
_BY_SHARD = ("split", "lemmatize", "parts", "analyze", "match", "tag", "scan", "parse")
# These run once for each edit, so a study may have stopped between two of those.
_BY_EDIT = ("analyze", "match")
_BY_BATCH = ("index", "survey")
_FOR_ALL_CORPORA = (
    *_BY_BATCH,
    "encode",
    "resplit",
    "ablate",
    "train",
    "score",
    "learning",
    "evaluate",
    "lifts",
)


class Stage(NamedTuple):
    corpus: str
    stage: str
    steps: int
    cached: int
    cpu_seconds: float
    # Of one step.
    memory_bytes: int
    disk_bytes: int


def count_steps(
    plan: Plan, shards: int, targets: Collection[Target], parsing_edits: int
) -> dict[str, int]:
    """The most steps that each stage can have, for a plan of one corpus.

    A shard without a pair is not parsed, and an arm that loses nothing is not trained, so there
    may be fewer.
    """
    [corpus] = plan.corpora.values()
    tags_all = corpus.tag_all or not get_language(corpus.language).is_built_in
    associates = any(isinstance(order, int) and order for order in corpus.second_order.orders)
    own_work = not corpus.source.is_annotated
    names = (name for each in corpus.datasets for name in each.loaded.names.values())
    removals = (plan.removals | plan.blind_removals).values()
    splits = len({split.seed for split in corpus.splits.values()})
    models = len(plan.training.seeds) * (1 + _edited_arms(plan))
    batches, cells = math.ceil(shards / BATCH_SHARDS), plan.removals | plan.blind_removals
    surveyed = {cell.search for cell, each in cells.items() if each.survey and len(each.arms) > 1}
    searches = sum(edit.searches for edit in corpus.edits.values())
    steps = {
        "read": 1,
        "lemmatize" if tags_all else "split": shards * own_work,
        "parts": (shards if own_work else 1) * any(name.part_of_speech for name in names),
        "associate": len(corpus.datasets) * associates,
        "analyze": shards * parsing_edits * own_work,
        "match": shards * searches,
        "tag": shards
        * sum(bool(each.pairs.pairs) for each in targets)
        * (own_work and not tags_all),
        "scan": shards,
        "parse": shards * sum(bool(each.parser) for each in targets) * own_work,
        "index": batches,
        "encode": 1,
        "resplit": splits - 1,
        "survey": batches * len(surveyed),
        "ablate": splits * sum(len(each.arms) > 1 for each in removals),
        "train": models,
        "score": models * (1 + len(corpus.datasets)) * plan.reads_sentences,
        "learning": int(not plan.reads_sentences),
        "evaluate": len({cell.group for cell in plan.removals}),
        "lifts": len(plan.blind_removals),
    }
    return {stage: count for stage, count in steps.items() if count}


def _edited_arms(plan: Plan) -> int:
    """The number of one seed's models, beside the corpus's own."""
    models = set()
    for cell, removal in (plan.removals | plan.blind_removals).items():
        # Among datasets without pairs, any edit's text is the same for all.
        is_shared = not (removal.reads_dataset and plan.datasets[cell.dataset].loaded.pairs)
        owner = (None if is_shared else cell.dataset, cell.rule)
        arms = own_arms(plan.study, cell.rule) or [arm for arm in removal.arms if arm != WITH]
        models |= {(*owner, arm_label(cell, arm)) for arm in arms}
    return len(models)


def _scorings(plan: Plan, stage: str) -> float:
    """How often a step of `evaluate` or `lifts` scores a model, on average."""
    removals = plan.removals if stage == "evaluate" else plan.blind_removals
    edited = sum(len(each.arms) - 1 for each in removals.values())
    models = len(plan.training.seeds) * (1 + edited / len({cell.group for cell in removals}))
    return models * (count_shuffles(plan.question_family) if stage == "lifts" else 1)


def _vocabulary(measured: Measurement, words: int) -> float:
    return float(measured.vocabulary * (words / measured.words) ** _VOCABULARY_GROWTH)


def _model_bytes(plan: Plan, vocabulary: float, dimensions: int) -> float:
    """On average, in the store. The `with` model keeps both matrices for every plain word."""
    study, has_nouns = plan.study, any(each.needs_nouns for each in plan.datasets.values())
    nouns = min(_NOUN_SHARE * vocabulary, _NOUNS) * has_nouns
    ablated = _edited_arms(plan)
    rows = 2 * vocabulary if study.keep_vectors == "all" else nouns
    return (2 * vocabulary + ablated * rows) / (1 + ablated) * dimensions * 4


def _step_cost(
    plan: Plan, stage: str, words: int, shards: int, targets: int, measured: Measurement
) -> tuple[float, float, float]:
    """One step's CPU seconds, memory and disk."""
    if stage not in measured.stages:
        return 0, 0, 0
    done = [step.artifact for step in measured.stages[stage].steps.values()]
    # The quickest has not had to load a model.
    seconds, memory = min(a.cpu_seconds for a in done), max(a.peak_memory_bytes for a in done)
    disk, scale = measured.stored_bytes[stage] / len(done), words / measured.words
    if stage in ("analyze", "match", "score"):
        # Their steps differ in kind. The slowest has had to load a model.
        seconds = fmean(sorted(each.cpu_seconds for each in done)[:-1] or [seconds])
    if stage in _BY_NEW_WORD:
        warm = max(1 - _WORDS_TO_WARM / words, 0)
        seconds *= 1 - warm * (1 - _WARM_SHARE)
        memory += int(warm * _TOKENISER_BYTES) * (stage == "split")
    if stage in _BY_SHARD:
        scale *= min(2, len(measured.stages["scan"].steps)) / shards
        scale *= max(targets, 1) / max(measured.targets, 1) if stage == "scan" else 1
    elif stage in _BY_BATCH:
        scale /= math.ceil(shards / BATCH_SHARDS)
    elif stage in ("evaluate", "lifts"):
        scale = _scorings(plan, stage) / _scorings(measured.plan, stage)
    elif stage in ("score", "learning"):
        scale = 1
    elif stage == "train":
        settings = plan.training_settings(words)
        vocabulary, width = _vocabulary(measured, words), 8 * settings["dimensions"]
        more = max(vocabulary - done[0].counts["vocabulary"], 0) * (width + _BYTES_PER_ENTRY)
        whole, trial = (
            options_of(p.plugins.engine_for(words)).get("epochs", 1) for p in (plan, measured.plan)
        )
        epochs = whole / trial
        if plan.reads_sentences:
            return seconds * scale * epochs, memory, disk
        disk = _model_bytes(plan, vocabulary, settings["dimensions"])
        return seconds * scale * epochs, memory + more, disk
    elif fixed := _FIXED_WORDS.get(stage):
        more = _vocabulary(measured, words) * _ENCODING_BYTES_PER_ENTRY * (stage != "ablate")
        return seconds * (words + fixed) / (measured.words + fixed), memory + more, disk * scale
    return seconds * scale, memory, disk * scale


def estimate_stages(
    plan: Plan,
    words: int,
    shards: int,
    targets: Collection[Target],
    parsing_edits: int,
    progress: Progress,
    seen: Glance | None,
    measured: Measurement | None,
) -> Iterator[Stage]:
    """For a study of one corpus. Nothing is measured for one that the store has whole."""
    [corpus] = plan.corpora
    for stage, count in count_steps(plan, shards, targets, parsing_edits).items():
        cached = progress.cached[stage]
        is_finished = cached >= count if stage in _BY_EDIT else progress.is_finished(stage)
        if is_finished or not (seen and measured):
            yield Stage(corpus, stage, cached, cached, 0, 0, 0)
            continue
        seconds, memory, disk = _step_cost(plan, stage, words, shards, len(targets), measured)
        if stage == "read":
            seconds = seen.seconds_per_word * words
        left = max(count - cached, 1)
        yield Stage(
            corpus, stage, cached + left, cached, seconds * left, int(memory), int(disk * left)
        )


def training_cost(
    plan: Plan, words: int, progress: Progress, measured: Measurement | None
) -> TrainingCost | None:
    """Of one model, from a stored one if there is any."""
    if model := progress.trained:
        sizes = (model.counts[name] for name in ("vocabulary", "sentences", "words"))
        return TrainingCost(model.cpu_seconds, model.peak_memory_bytes, *sizes)
    if not (measured and "train" in measured.stages):
        return None
    seconds, memory, _ = _step_cost(plan, "train", words, 1, 1, measured)
    counts = next(iter(measured.stages["train"].steps.values())).artifact.counts
    sizes = (counts[name] * words // measured.words for name in ("sentences", "words"))
    return TrainingCost(seconds, memory, _vocabulary(measured, words), *sizes)


class Totals(NamedTuple):
    seconds: int
    cpu_seconds: int
    step_memory_bytes: int
    memory_bytes: int
    disk_bytes: int


def add_up(settings: Settings, study: Study, stages: list[Stage]) -> Totals:
    """Corpora are taken through the scan one by one, and go through the later stages together."""
    rounds: dict[tuple[str, str], list[Stage]] = {}
    for each in stages:
        together = each.stage in _FOR_ALL_CORPORA
        rounds.setdefault((each.stage, "" if together else each.corpus), []).append(each)
    seconds, memory = float(_STARTING_SECONDS), 0
    for (stage, _), parts in rounds.items():
        left = sum(each.steps - each.cached for each in parts)
        workers = max(min(settings.workers, left), 1)
        threads = study.embedding.threads if stage == "train" else 1
        cpu = sum(each.cpu_seconds for each in parts) + left * _SECONDS_PER_STEP
        seconds += cpu / min(workers * threads, usable_cores())
        memory = max(memory, workers * max(each.memory_bytes for each in parts))
    return Totals(
        math.ceil(seconds),
        math.ceil(sum(each.cpu_seconds for each in stages)),
        max(each.memory_bytes for each in stages),
        _STANDING_BYTES + memory,
        sum(each.disk_bytes for each in stages),
    )

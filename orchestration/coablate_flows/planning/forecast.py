"""Checks a study's inputs, and lists and estimates its work."""

import math
import shutil
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from coablate.errors import CoablateError, InputError
from coablate.rpc.client import Client
from coablate.settings import Settings
from coablate_flows.design.experiment import Treatment
from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.shards import text_shards
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.loading import load_dataset
from coablate_flows.interventions.edit import Edit
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.stages.associates import stop_words
from coablate_flows.pipeline.stages.blind_associates import BlindAssociates, terms_in_need
from coablate_flows.pipeline.stages.items import check_datasets
from coablate_flows.pipeline.stages.nouns import list_nouns
from coablate_flows.pipeline.stages.targets import targets_of
from coablate_flows.planning.associates import estimate_associates
from coablate_flows.planning.comparison import comparison_costs
from coablate_flows.planning.estimate import (
    StageCost,
    Totals,
    add_up,
    estimate_stages,
    training_cost,
)
from coablate_flows.planning.excerpt import Excerpt, FileExcerpt, StoredExcerpt
from coablate_flows.planning.explanation import ExplanationCost, estimate_explanation
from coablate_flows.planning.outlook import Lookahead, Outlook, StepOutlook
from coablate_flows.planning.progress import Progress, progress_of
from coablate_flows.planning.sample import Trial, glance, measure
from coablate_flows.planning.steps import extent_of, planned_steps
from coablate_flows.planning.wording import ladder_notice
from coablate_flows.study.checks import check_files, check_installed, checked_plan
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import CorpusPlan, Plan
from coablate_flows.study.plugins import Catalogue, Plugins
from coablate_flows.study.published_scores import read_published
from coablate_flows.terminal import stderr


@dataclass(frozen=True)
class Forecast:
    # By corpus, with whether they were counted or estimated.
    words: dict[str, tuple[int, bool]]
    # The removals behind the three questions.
    questions: list[Treatment]
    outlooks: list[Outlook]
    # The steps of every dataset's ladder, if the study names `routes`.
    ladders: list[StepOutlook]
    stages: list[StageCost]
    totals: Totals
    notices: list[str]
    # Empty for an engine that cannot be explained.
    explanations: list[ExplanationCost]
    # By corpus and edit, what is known of it, in sentences.
    edits: dict[tuple[str, str], str]
    # By corpus, the engine's name and its settings.
    training: dict[str, dict[str, Any]]


def _checks(settings: Settings, study: Study, plugins: Plugins) -> Iterator[Callable[[], object]]:
    def check_corpus(name: str) -> None:
        source = Source.find(study.corpora[name])
        CorpusReader(source, Counter()).check_beginnings()
        parses = plugins.need_trees(study.of_corpus(name).rules_to_load)
        check_installed(
            settings, source.corpus.language, source.parser(study.parser if parses else None)
        )

    def check_edit(corpus: str, edit: Edit) -> None:
        edit.check(Source(study.corpora[corpus], [], []))

    for name in study.corpora:
        yield partial(check_corpus, name)
        yield from (partial(check_edit, name, edit) for edit in study.edits_on(name).values())
    for dataset in study.datasets.values():
        if not dataset.name:
            yield partial(load_dataset, dataset, study.systems)
    # Together, so that a network that is down is waited for once.
    yield lambda: [
        load_dataset(entry, study.systems) for entry in study.datasets.values() if entry.name
    ]
    yield partial(read_published, study)


def _refuse_every_problem(checks: Iterable[Callable[[], object]]) -> None:
    problems: dict[str, None] = {}
    for check in checks:
        try:
            check()
        except CoablateError as error:
            problems[str(error)] = None
    if problems:
        count = [f"{len(problems)} of the inputs need mending."] if len(problems) > 1 else []
        raise InputError("\n".join([*count, *problems]))


def _about_edit(corpus: CorpusPlan, name: str, progress: Progress) -> str:
    edit = corpus.edits[name]
    does = f"It {edit.verb} {edit.phrase}."
    if prepared := progress.edits.get(name):
        sentences = "1 sentence" if prepared.size == 1 else f"{prepared.size:,} sentences"
        said = f"{does} That makes {sentences}, and the first seed's arms can be made."
        if changed := [new for new in prepared.examples if new.after != new.before]:
            shortest = min(changed, key=lambda new: len(new.before))
            said += f" Before: {shortest.before} After: {shortest.after}"
        return said
    try:
        known = edit.preview(corpus.source)
    except CoablateError as error:
        raise error.about(f"{corpus.name}/{name}") from None
    rest = "`run` checks that it fits the corpus's sentences, before it trains."
    return " ".join(filter(None, [does, known, rest]))


def _estimated_associates(
    runner: Runner, plan: Plan, corpus: CorpusPlan, excerpt: Excerpt
) -> BlindAssociates:
    if not (datasets := terms_in_need(runner, plan, corpus)):
        return {}
    stderr.print(f"Counting the traits' associates in {corpus.name}")
    excluded = set(stop_words(runner, corpus.language))
    return estimate_associates(datasets, excluded, excerpt, corpus.first_split.reserve)


def forecast(settings: Settings, study: Study, study_file: Path, services: Client) -> Forecast:
    catalogue = Catalogue(services)
    _refuse_every_problem(_checks(settings, study, Plugins.of(study, catalogue)))
    inputs = check_files(settings, study, [study_file])
    plan = checked_plan(settings, study, inputs, catalogue)
    runner = Runner(settings, services, partial(on_threads, 1), quiet=True)
    walk = Walk(plan, runner)
    walk[check_datasets]
    parts = {name: plan.of_corpus(name) for name in plan.corpora}
    progress = {name: progress_of(settings, services, part) for name, part in parts.items()}
    notices = [f"{d.name}: {notice}" for d in plan.datasets.values() for notice in d.notices]
    notices += [f"embedding: {notice}" for notice in plan.training_notices]
    notices += [f"{rule}: {notice}" for rule, notice in plan.short_rules.items()]
    notices += [notice.removesuffix(".") for made in progress.values() for notice in made.notices]
    notices += plan.family.plan_notices
    edits = {
        (corpus.name, name): _about_edit(corpus, name, progress[corpus.name])
        for corpus in plan.corpora.values()
        for name in corpus.edits
    }
    # All are looked at first, to meet a bad file early.
    seen = {name: glance(inputs.sources[name]) for name in progress if not progress[name].is_whole}
    trials: dict[tuple[str, bool], Trial] = {}
    words = {}
    outlooks: list[Outlook] = []
    ladders: list[StepOutlook] = []
    stages: list[StageCost] = []
    joined: set[str] = set()
    explanations = []
    for name, part in parts.items():
        corpus, source, read = part.corpora[name], inputs.sources[name], progress[name].read
        new_excerpt: Callable[[], Excerpt] = (
            partial(StoredExcerpt, runner.artifacts, read)
            if read
            else partial(FileExcerpt, source, seen[name].words)
        )
        associates = progress[name].blind_associates
        if associates is None:
            associates = _estimated_associates(runner, part, corpus, new_excerpt())
        targets, excerpt = targets_of(runner, part, corpus, {}, associates), new_excerpt()
        # Where any word can be scored, the counts foretell only how far a ladder can go.
        if plan.least_count or study.has_ladder:
            stderr.print(f"Counting the datasets' words in {name}")
            ahead = Lookahead(runner, part, targets, excerpt, progress[name])
            ladders += (step for d in corpus.datasets for step in ahead.ladder(d.name))
            if plan.least_count:
                outlooks += (ahead.outlook(d, walk[list_nouns][d.name]) for d in corpus.datasets)
        elif not read:
            # It learns its size by being read.
            deque(excerpt.sentences(), 0)
        if read:
            words[name], shards = (read.counts["words"], True), len(text_shards(read))
        else:
            size = round(excerpt.words / excerpt.share)
            words[name] = size, excerpt.share == 1 and not source.pageviews
            shards = math.ceil(size / settings.shard_words)
            if source.pageviews:
                notices.append(f"{name}: the estimate is for all articles, whatever their views")
        kind = source.corpus.language, source.is_annotated
        if name in seen and kind not in trials:
            stderr.print(f"Measuring a small study on the beginning of {name}")
            trials[kind] = measure(settings, part, seen[name])
        parsing = {
            edit_name
            for edit_name, edit in corpus.edits.items()
            if edit.needs_parser(runner, source, corpus.parser)
        }
        extent = extent_of(shards, targets.values(), parsing)
        joined |= {steps.name for _, steps in planned_steps(part, extent) if steps.joins_corpora}
        stages += estimate_stages(
            part, words[name][0], extent, progress[name], seen.get(name), trials.get(kind)
        )
        training = training_cost(part, words[name][0], progress[name], trials.get(kind))
        if training and "influence" in plan.plugins.engine.offers:
            size = corpus.size(words[name][0])
            trained_by = plan.training_settings(size)
            explanations.append(estimate_explanation(name, plan.family, trained_by, training))
    stages += comparison_costs(settings, services, plan, progress, stages)
    notices += (ladder_notice(step) for step in ladders if step.obstacle)
    totals = add_up(settings, study, stages, joined)
    if not settings.stores_in_bucket and totals.disk_bytes > shutil.disk_usage(settings.home).free:
        notices.append(f"{settings.home}: it has too little free disk. Move it with COABLATE_HOME")
    questions = plan.design.questions
    engine = {"engine": study.embedding.engine}
    sizes = {name: plan.corpora[name].size(whole) for name, (whole, _) in words.items()}
    trained = {name: engine | plan.engine_options(size) for name, size in sizes.items()}
    notices += [
        f"{name}: each seed draws {size:,} words, which is {size / words[name][0]:.0%} of it. The "
        "datasets' counts are for such a draw"
        for name, size in sizes.items()
        if size < words[name][0]
    ]
    return Forecast(
        words, questions, outlooks, ladders, stages, totals, notices, explanations, edits, trained
    )

"""Checks a study's inputs, and lists and estimates its work."""

import math
import shutil
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from coablate.errors import CoablateError, InputError
from coablate.rpc.client import Client
from coablate.settings import Settings
from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.shards import text_shards
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.loading import load_dataset
from coablate_flows.inputs.edits.base import Edit
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.stages.items import check_datasets_have_items
from coablate_flows.pipeline.stages.probe import list_nouns
from coablate_flows.pipeline.stages.targets import list_targets
from coablate_flows.planning.estimate import Stage, Totals, add_up, estimate_stages, training_cost
from coablate_flows.planning.excerpt import Excerpt, FileExcerpt, StoredExcerpt
from coablate_flows.planning.explanation import ExplanationCost, estimate_explanation
from coablate_flows.planning.outlook import Lookahead, Outlook
from coablate_flows.planning.progress import Progress, progress_of
from coablate_flows.planning.sample import Measurement, glance, measure
from coablate_flows.study.cells import Cell
from coablate_flows.study.checks import check_files, check_installed, checked_plan
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import CorpusPlan
from coablate_flows.study.plugins import Catalogue, Plugins
from coablate_flows.study.published_scores import read_published
from coablate_flows.terminal import stderr


@dataclass(frozen=True)
class Forecast:
    # By corpus, with whether they were counted or estimated.
    words: dict[str, tuple[int, bool]]
    # The removals behind the three questions, each with its arms.
    questions: dict[Cell, Sequence[str]]
    outlooks: list[Outlook]
    stages: list[Stage]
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
        parses = plugins.need_trees(study.of_corpus(name).rules_in_use)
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
        load_dataset(each, study.systems) for each in study.datasets.values() if each.name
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
        sentences = f"{prepared.size:,} sentence{'s' * (prepared.size != 1)}"
        return f"{does} That makes {sentences}, and the first seed's arms can be made."
    try:
        known = edit.preview(corpus.source)
    except CoablateError as error:
        raise error.about(f"{corpus.name}/{name}") from None
    rest = "`run` checks that it fits the corpus's sentences, before it trains."
    return " ".join(filter(None, [does, known, rest]))


def forecast(settings: Settings, study: Study, study_file: Path, services: Client) -> Forecast:
    catalogue = Catalogue(services)
    _refuse_every_problem(_checks(settings, study, Plugins.of(study, catalogue)))
    inputs = check_files(settings, study, [study_file])
    plan = checked_plan(settings, study, inputs, catalogue)
    # It takes seconds to list the nouns, whatever the corpus, and later steps' keys need them.
    runner = Runner(settings, services, partial(on_threads, 1), quiet=True)
    nouns = list_nouns(runner, plan.datasets.values())
    check_datasets_have_items(runner, plan.datasets.values(), nouns)
    parts = {name: plan.of_corpus(name) for name in plan.corpora}
    progress = {name: progress_of(settings, services, part, nouns) for name, part in parts.items()}
    notices = [f"{name}: {each}" for name, own in plan.datasets.items() for each in own.notices]
    notices += [f"embedding: {each}" for each in plan.training.notices]
    notices += [f"{rule}: {each}" for rule, each in plan.short_rules.items()]
    notices += [each.removesuffix(".") for own in progress.values() for each in own.notices]
    edits = {
        (corpus.name, name): _about_edit(corpus, name, progress[corpus.name])
        for corpus in plan.corpora.values()
        for name in corpus.edits
    }
    if plan.reads_sentences:
        notices.append(
            "whether a language model learns a dataset cannot be told beforehand. Run one seed "
            "first, and set its accuracy beside that of word frequencies"
        )
    # All are looked at first, to meet a bad file early.
    seen = {name: glance(inputs.sources[name]) for name in progress if progress[name].unfinished}
    measured: dict[tuple[str, bool], Measurement] = {}
    words = {}
    outlooks: list[Outlook] = []
    stages: list[Stage] = []
    explanations = []
    for name, part in parts.items():
        corpus, source, read = part.corpora[name], inputs.sources[name], progress[name].read
        targets = list_targets(runner, corpus, {each: [] for each in part.datasets})
        excerpt: Excerpt = (
            StoredExcerpt(runner.artifacts, read) if read else FileExcerpt(source, seen[name].words)
        )
        if not plan.reads_sentences:
            stderr.print(f"Counting the datasets' words in {name}")
            ahead = Lookahead(runner, part, targets, excerpt, progress[name])
            outlooks += (ahead.outlook(each, nouns[each.name]) for each in corpus.datasets)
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
        if name in seen and kind not in measured:
            stderr.print(f"Measuring a small study on the beginning of {name}")
            measured[kind] = measure(settings, part, seen[name])
        stages += estimate_stages(
            part,
            words[name][0],
            shards,
            targets.values(),
            sum(edit.needs_parser(runner, source, corpus.parser) for edit in corpus.edits.values()),
            progress[name],
            seen.get(name),
            measured.get(kind),
        )
        training = training_cost(part, words[name][0], progress[name], measured.get(kind))
        if training and "influence" in plan.plugins.engine.offers:
            explanations.append(
                estimate_explanation(name, plan.training_settings(words[name][0]), training)
            )
    totals = add_up(settings, study, stages)
    if not settings.stores_in_bucket and totals.disk_bytes > shutil.disk_usage(settings.home).free:
        notices.append(f"{settings.home}: it has too little free disk. Move it with COABLATE_HOME")
    questions = {cell: removal.arms for cell, removal in plan.blind_removals.items()}
    engine = {"engine": study.embedding.engine}
    trained = {name: engine | plan.engine_options(size) for name, (size, _) in words.items()}
    return Forecast(
        words, questions, outlooks, stages, totals, notices, explanations, edits, trained
    )

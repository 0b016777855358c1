"""A short measurement: a small study on the beginning of a corpus, in a store of its own."""

import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path

from coablate import SERVICES
from coablate.data import tables
from coablate.data.arms import WITHOUT
from coablate.rpc.embedded import open_services
from coablate.settings import Settings
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.text_pb2 import Split
from coablate_flows.design.steps import Extent
from coablate_flows.inputs.corpora.reading import CorpusReader
from coablate_flows.inputs.corpora.recognition import FALLBACK
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.interventions.edit import Edit, EditedCorpus
from coablate_flows.interventions.kinds.pattern import PatternMatches
from coablate_flows.outputs.outcome import StageRecord
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.stages.edits import prepare_edits
from coablate_flows.pipeline.stages.encode import encode_corpora
from coablate_flows.pipeline.stages.scan import scan_corpora
from coablate_flows.pipeline.stages.split import split_corpora
from coablate_flows.planning.steps import extent_of, planned_stages, planned_steps
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.keys import Study
from coablate_flows.study.plan import Plan, resolve
from coablate_flows.study.plugins import Catalogue, Plugins
from coablate_flows.study.protocols import ROUTES, RULES

SAMPLE_WORDS = 200_000
# Compressed files are read a block at a time, so their size per word takes more text to tell.
_WORDS_FOR_SIZE = 1_500_000
_MENTIONS = 8
# A parse for a pattern takes a hundred times as long over a word.
_FEWER_WORDS = 20_000
# Minimal pairs have no rule, so the sample gets a pattern that takes these.
_TO_REMOVE = "A sample to remove."


@dataclass(frozen=True)
class Glance:
    paragraphs: list[str]
    # Of the whole corpus, exactly or by the share of its bytes that was read.
    words: int
    is_exact: bool
    seconds_per_word: float


def glance(source: Source) -> Glance:
    """Without the pageviews, which take long to sum. They can only make the corpus smaller."""
    reader = CorpusReader(replace(source, pageviews=[]), Counter())
    paragraphs, words, share = [], 0, 1.0
    started = time.process_time()
    for paragraph in (part for document in reader.documents() for part in document.paragraphs):
        if words < SAMPLE_WORDS:
            paragraphs.append(" ".join(paragraph.text.split(" ", SAMPLE_WORDS)[:SAMPLE_WORDS]))
        words += paragraph.text.count(" ") + 1
        if words > _WORDS_FOR_SIZE and (share := reader.streams.share_read() or 1) < 1:
            break
    seconds = time.process_time() - started
    is_exact = share == 1 and not source.pageviews
    return Glance(paragraphs, round(words / share), is_exact, seconds / words)


@dataclass(frozen=True)
class Trial:
    """A small study that has been run and measured."""

    plan: Plan
    words: int
    shards: int
    # By the steps' name, their `load`.
    loads: dict[str, float]
    # The words that the study's own `min_count` would keep.
    vocabulary: int
    stages: dict[str, StageRecord]
    stored_bytes: dict[str, int]


def _small_study(plan: Plan, sample: Path, words: int) -> Study:
    """One dataset of middling size, under its costliest rule, and with blind arms if any has.

    It trains as the whole corpus of so many words would.
    """
    study, [corpus] = plan.study, plan.corpora.values()
    asked = [dataset for dataset in corpus.datasets if dataset.questions]
    by_size = sorted(asked or corpus.datasets, key=lambda dataset: len(dataset.loaded.pairs))
    name, parses = by_size[len(by_size) // 2].name, bool(corpus.parser_to_load)
    fitting = [rule for rule in study.rules_in_use if plan.plugins.need_trees([rule]) == parses]
    rules = {"rules": (fitting or RULES)[:1]}
    # Every word is kept, so that the model outgrows the processor's cache, as a real one does.
    embedding = {"min_count": 1, "epochs": plan.family.trial_epochs, "threads": 1}
    # An edit's arms cost about as much as a rule's, and it might not fit the sample.
    edits = {}
    if not plan.datasets[name].loaded.pairs:
        (pattern := sample.with_suffix(".yaml")).write_text(f"regex: {_TO_REMOVE}")
        rules, edits = {"rules": ["sample"]}, {"sample": PatternMatches(pattern=pattern)}
    # The other routes have no step that the plain blind removal lacks.
    routes = [
        route.name
        for route in study.ladder
        if route.needs_associates or route.rule in plan.setup.need_trees
    ]
    arms = [*study.arms, WITHOUT] if study.edits else study.arms
    options = plan.engine_options(words) | study.options.get(study.embedding.engine, {})
    of_engine = {key: embedding.get(key, value) for key, value in options.items()}
    return study.model_copy(
        update={
            "corpora": {
                corpus.name: Corpus(path=[sample], language=corpus.language, format=FALLBACK)
            },
            "datasets": {name: study.datasets[name].model_copy(update=rules)},
            "edits": edits,
            "arms": list(dict.fromkeys(arms)),
            "dose": [1.0],
            "replacement": study.replacement[:1],
            "second_order": study.second_order[-1:],
            "routes": routes or ROUTES,
            "seeds": 1,
            "options": study.options | {study.embedding.engine: of_engine},
            "embedding": study.embedding.model_copy(
                update=study.training_settings(words) | embedding
            ),
        }
    )


def _run(plan: Plan, runner: Runner, searching: Iterable[Edit]) -> Extent:
    """Run a step of every stage."""
    [corpus] = plan.corpora.values()
    walk = Walk(replace(plan, setup=plan.setup._replace(is_trial=True)), runner)
    walk[prepare_edits]
    targets = walk[scan_corpora][corpus.name].targets
    shards = walk[split_corpora][corpus.name].sentences
    where = corpus.name, corpus.source, shards, corpus.name, Artifact(), corpus.parser
    for edit in searching:
        edit.try_out(EditedCorpus(runner, *where))
    # A second split is made, but not trained on.
    first = corpus.first_split
    splits = {1: first, 2: Split(seed=first.seed ^ 1, reserve=first.reserve)}
    twice = replace(plan, corpora={corpus.name: replace(corpus, splits=splits)}).with_seeds([1, 2])
    split_twice = walk.branch(twice, runner, after=[prepare_edits, scan_corpora])
    walk.give(encode_corpora, split_twice[encode_corpora])
    for stage in planned_stages():
        walk[stage]
    return extent_of(len(shards), targets.values())


def measure(settings: Settings, plan: Plan, seen: Glance) -> Trial:
    """For a plan of one corpus."""
    [corpus] = plan.corpora.values()
    with tempfile.TemporaryDirectory(dir=settings.scratch()) as folder:
        sample = Path(folder, "sample.txt")
        small = _small_study(plan, sample, corpus.size(seen.words))
        # A sample may lack the terms, and would then skip the work that they cause.
        loaded = plan.datasets[next(iter(small.datasets))].loaded
        typed = {term: name.main.typed for term, name in loaded.names.items()}
        pairs = [(typed.get(c, c), typed.get(t, t)) for c, t in loaded.pairs]
        planted = [f"{term} ." for term in sorted({term for pair in pairs for term in pair})]
        planted += [f"{trait} {concept} ." for concept, trait in pairs[:_MENTIONS]]
        edits = (edit for corpus in plan.corpora.values() for edit in corpus.edits.values())
        searching = [edit for edit in edits if edit.searches]
        most = min(plan.family.trial_words, _FEWER_WORDS) if searching else plan.family.trial_words
        before = accumulate((text.count(" ") + 1 for text in seen.paragraphs), initial=0)
        paragraphs = [text for text, n in zip(seen.paragraphs, before, strict=False) if n < most]
        lines = [*paragraphs, *(planted or [_TO_REMOVE]) * _MENTIONS]
        sample.write_text("\n".join(lines), "utf-8")
        words = sum(line.count(" ") + 1 for line in lines)
        # Two shards, of which the second meets a worker that has loaded its model.
        changes = {
            "home": Path(folder),
            "s3_url": None,
            **{f"{service}_address": None for service in SERVICES},
            "workers": 1,
            "shard_words": words // 2 + 1,
        }
        apart = settings.model_copy(update=changes)
        with open_services(apart) as client:
            runner = Runner(apart, client, partial(on_threads, 1), quiet=True)
            sources = {name: Source.find(corpus) for name, corpus in small.corpora.items()}
            inputs = Inputs(
                sources, {name: plan.datasets[name].loaded for name in small.datasets}, {}
            )
            trial = resolve(small, inputs, Plugins.of(small, Catalogue(client)))
            extent = _run(trial, runner, searching)
        [encoded] = runner.log.stages["encode"].steps.values()
        counts = runner.artifacts.read_table(
            encoded.artifact.files["vocabulary"], tables.VOCABULARY
        )
        vocabulary = int((counts["count"].to_numpy() >= plan.setup.min_count).sum())
        sizes = {blob.name: blob.stat().st_size for blob in Path(folder).glob("store/blobs/*/*")}
        stored = {
            name: sum(
                sizes[d] for step in stage.steps.values() for d in step.artifact.files.values()
            )
            for name, stage in runner.log.stages.items()
        }
        loads = {steps.name: steps.load for _, steps in planned_steps(trial, extent)}
        return Trial(
            trial, words, min(2, extent.shards), loads, vocabulary, runner.log.stages, stored
        )

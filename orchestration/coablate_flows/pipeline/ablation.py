"""An ablation study, stage by stage.

plan -> read -> split, tag -> scan -> parse -> encode -> edit, audit -> train -> probe -> statistics
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.text_pb2 import View
from coablate.v1.trainer_pb2 import Embedding, EncodedCorpus, TrainingShard
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.outputs.outcome import Associate, HeldOut, Outcome, Removal, Scored
from coablate_flows.pipeline.edits import added_words, check_edits, prepare_edits
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.decoys import choose_decoys
from coablate_flows.pipeline.stages.edit import ablate
from coablate_flows.pipeline.stages.items import (
    check_corpus_gives_items,
    check_datasets_have_items,
    frequent_words,
)
from coablate_flows.pipeline.stages.language_models import (
    Assignment,
    Scorer,
    score_language_models,
    train_and_score,
)
from coablate_flows.pipeline.stages.parse import check_parser_loads, parse
from coablate_flows.pipeline.stages.probe import (
    evaluate,
    list_nouns,
    measure_learning,
    measure_lifts,
)
from coablate_flows.pipeline.stages.read import read_corpus
from coablate_flows.pipeline.stages.scan import ScannedCorpus, scan
from coablate_flows.pipeline.stages.spelling import warn_of_spellings
from coablate_flows.pipeline.stages.split import (
    SplitCorpus,
    split_corpus,
    tag,
    with_parts_of_speech,
)
from coablate_flows.pipeline.stages.statistics import answer_questions, estimate_effects
from coablate_flows.pipeline.stages.targets import Target, TargetKey, find_associates, list_targets
from coablate_flows.pipeline.stages.terms import Terms, analyze_dataset
from coablate_flows.pipeline.stages.train import encode, train, vectors_to_keep
from coablate_flows.study.cells import Cell
from coablate_flows.study.plan import CorpusPlan, Plan, RemovalPlan

# By corpus and seed.
Encoded = dict[str, dict[int, EncodedCorpus]]

_NOTHING_REMOVED = (
    "no sentence is removed anywhere in this study, so it can show what the models know, but not "
    "what they lose. Check that the concepts meet their traits in the corpus, with `coablate find`"
)


@dataclass(frozen=True)
class Searched:
    """A study's corpora, once every pair in them has been found."""

    reads: dict[str, Artifact]
    terms: dict[str, Terms]
    associates: dict[str, dict[str, list[Associate]]]
    scanned: dict[str, ScannedCorpus]
    # How each corpus's models are trained, which depends on its size.
    embeddings: dict[str, Embedding]


def run_study(plan: Plan, runner: Runner, scorer: Scorer = train_and_score) -> Outcome:
    """`scorer` gives the scores of language models."""
    for rule, notice in plan.short_rules.items():
        runner.notify(rule, notice, may_bias=True)
    nouns = list_nouns(runner, plan.datasets.values())
    check_datasets_have_items(runner, plan.datasets.values(), nouns)
    searched = search_corpora(plan, runner)
    encoded = encode_corpora(plan, runner, searched)
    for corpus in plan.corpora.values():
        splits, min_count = encoded[corpus.name].values(), plan.training.min_count
        edits = searched.scanned[corpus.name].edits
        check_corpus_gives_items(runner, corpus, searched.terms, nouns, splits, min_count, edits)
    scored = score_arms(plan, runner, searched, encoded, nouns, scorer)
    name, bounds = plan.study.name, plan.equivalence
    effects = estimate_effects(runner, plan, scored)
    answers = answer_questions(runner, name, bounds, scored.lifts, scored.blind_removals)
    matched = {name: terms.pairs for name, terms in searched.terms.items()}
    return Outcome(
        plan,
        runner.log,
        searched.reads,
        matched,
        searched.associates,
        scored,
        effects,
        answers,
        {name: scanned.edits for name, scanned in searched.scanned.items()},
    )


def search_corpora(plan: Plan, runner: Runner, for_edits: Runner | None = None) -> Searched:
    """`for_edits` is another runner, for the few small steps that prepare the edits."""
    # All are read first, to meet a bad file early.
    reads = {name: read_corpus(runner, name, each.source) for name, each in plan.corpora.items()}
    terms = {name: analyze_dataset(runner, each, plan.view) for name, each in plan.datasets.items()}
    for corpus in plan.corpora.values():
        check_parser_loads(runner, corpus.language, corpus.parser_to_load)
        check_edits(runner, corpus)
        for each in corpus.datasets:
            subject = f"{corpus.name}/{each.name}"
            warn_of_spellings(runner, subject, reads[corpus.name], corpus.language, each.loaded)
    associates, scanned = {}, {}
    for name, corpus in plan.corpora.items():
        split = _split(runner, corpus, name, corpus.source, reads[name])
        associates[name] = find_associates(runner, corpus, split.sentences, split.parts, terms)
        targets = list_targets(runner, corpus, associates[name])
        quick = for_edits or runner
        prepare = partial(_prepare_text, quick, corpus, targets)
        edits = prepare_edits(quick, runner, corpus, reads[name], split.sentences, terms, prepare)
        found = replace(search(runner, split, targets, corpus.view), edits=edits)
        scanned[name] = found if corpus.joins_terms else found.unjoined()
    embeddings = {name: plan.embedding(read.counts["words"]) for name, read in reads.items()}
    return Searched(reads, terms, associates, scanned, embeddings)


def _split(
    runner: Runner, corpus: CorpusPlan, name: str, source: Source, read: Artifact
) -> SplitCorpus:
    split = split_corpus(runner, name, corpus.language, read, corpus.tag_all)
    names = (each.loaded.names for each in corpus.datasets)
    return with_parts_of_speech(runner, split, source, read, names)


def _prepare_text(
    runner: Runner,
    corpus: CorpusPlan,
    targets: Mapping[TargetKey, Target],
    name: str,
    source: Source,
) -> list[TrainingShard]:
    """A text to insert is split, and has its terms joined, just as the corpus."""
    split = _split(runner, corpus, name, source, read_corpus(runner, name, source))
    lemmas = tag(runner, split, targets.values())
    scanned = scan(runner, split, targets, lemmas, corpus.view)
    return (scanned if corpus.joins_terms else scanned.unjoined()).training_shards


def search(
    runner: Runner, corpus: SplitCorpus, targets: Mapping[TargetKey, Target], view: View.ValueType
) -> ScannedCorpus:
    lemmas = tag(runner, corpus, targets.values())
    scanned = scan(runner, corpus, targets, lemmas, view)
    parse(runner, corpus, scanned)
    return scanned


def encode_corpora(plan: Plan, runner: Runner, searched: Searched) -> Encoded:
    min_count = plan.training.min_count
    return encode(runner, plan.corpora, searched.scanned, searched.terms, min_count)


def make_arms(
    plan: Plan, runner: Runner, searched: Searched, encoded: Encoded
) -> dict[Cell, Removal]:
    """Every removal is made and audited before any hours are spent on training."""
    wanted = plan.removals | _answerable(plan, runner, searched, encoded)
    removals = ablate(runner, wanted, plan.corpora, searched.scanned)
    made = [each for removal in removals.values() for each in removal.by_seed.values()]
    if made and not any(each.counts["removed"] for each in made):
        runner.notify(plan.study.name, _NOTHING_REMOVED, may_bias=True)
    return removals


def score_arms(
    plan: Plan,
    runner: Runner,
    searched: Searched,
    encoded: Encoded,
    nouns: Mapping[str, str],
    scorer: Scorer = train_and_score,
) -> Scored:
    terms, removals = searched.terms, make_arms(plan, runner, searched, encoded)
    decoys = choose_decoys(runner.artifacts, plan, terms, encoded, plan.blind_removals)
    losses: list[HeldOut] = []
    learning = {}
    if plan.reads_sentences:
        work = Assignment.of(plan, runner.artifacts, searched.scanned, encoded, removals, decoys)
        models, losses = score_language_models(runner, work, scorer)
    else:
        keep = {name: vectors_to_keep(each, terms, nouns) for name, each in plan.corpora.items()}
        models = train(runner, plan.training, searched.embeddings, encoded, removals, keep, decoys)
        learning = measure_learning(runner, encoded, models)
    by_rule = {cell.group: models[cell.group] for cell in plan.removals}
    blind = {cell: models[cell.group] for cell in plan.blind_removals if cell in removals}
    return Scored(
        {cell: removals[cell] for cell in plan.removals},
        evaluate(runner, plan.datasets, terms, nouns, by_rule),
        {cell: removals[cell] for cell in blind},
        measure_lifts(runner, plan.datasets, terms, blind, decoys, plan.question_family),
        losses,
        learning,
    )


def _answerable(
    plan: Plan, runner: Runner, searched: Searched, encoded: Encoded
) -> dict[Cell, RemovalPlan]:
    """The blind removals, but for those of a dataset whose concepts are all inserted words."""
    kept, min_count = dict(plan.blind_removals), plan.training.min_count
    for cell in () if plan.reads_sentences else plan.blind_removals:
        edits = searched.scanned[cell.corpus].edits
        if not any(added_words(plan.corpora[cell.corpus], edits, cell.dataset)):
            continue
        frequent = frequent_words(runner.artifacts, encoded[cell.corpus].values(), min_count)
        words, pairs = searched.terms[cell.dataset].words, plan.datasets[cell.dataset].loaded.pairs
        if frequent.isdisjoint(words[pair.concept] for pair in pairs):
            del kept[cell]
            runner.notify(
                f"{cell.corpus}/{cell.dataset}",
                "none of its concepts has a vector without the inserted text, so the three "
                "questions are not asked",
            )
    return kept

"""Searches a corpus without a study: for the matches of a rule or a pattern, or for terms."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pyarrow as pa

from coablate.data import tables
from coablate.errors import CoablateError, InputError
from coablate.nlp.languages import get_language
from coablate.settings import Settings
from coablate.v1.filter_pb2 import MatchRequest, Rule
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.parser_pb2 import Pattern
from coablate_flows.inputs.corpora.section import Corpus
from coablate_flows.inputs.corpora.shards import text_shards
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.checking.aliases import Survey, survey
from coablate_flows.inputs.datasets.checking.other_spellings import OtherSpelling
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.interventions.edit import EditedCorpus, NewText
from coablate_flows.interventions.pattern_audit import audit_pattern
from coablate_flows.interventions.pattern_search import Found, check_pattern, search_pattern
from coablate_flows.interventions.rewriting import RewritingEdit
from coablate_flows.interventions.selecting import store_selection
from coablate_flows.pipeline.runner import Runner, open_runner
from coablate_flows.pipeline.stages.parse import check_parser_loads
from coablate_flows.pipeline.stages.read import read_corpus
from coablate_flows.pipeline.stages.scan import search
from coablate_flows.pipeline.stages.spelling import sample_spellings, warn_of_spellings
from coablate_flows.pipeline.stages.split import split_corpus, with_parts_of_speech
from coablate_flows.pipeline.stages.targets import Target
from coablate_flows.pipeline.stages.terms import analyze, announce
from coablate_flows.study.checks import check_installed
from coablate_flows.study.inputs import as_matched
from coablate_flows.study.method import Method
from coablate_flows.study.plan import view_message
from coablate_flows.study.plugins import Catalogue


def find_matches(
    settings: Settings, source: Source, label: str, dataset: LoadedDataset, method: Method
) -> pa.Table:
    """The sentences that the method's one rule matches. Notices call the dataset by its label."""
    name, language = Path(source.corpus.path[0]).name or "corpus", source.corpus.language
    dataset = as_matched(dataset, language, method)
    check_installed(settings, language)
    with open_runner(settings, "find") as runner:
        rule = Catalogue(runner.client).describe("rule", method.rules[0], method)
        parser = method.parser if "trees" in rule.needs else None
        check_installed(settings, language, source.parser(parser))
        read = read_corpus(runner, name, source)
        check_parser_loads(runner, language, source.parser(parser))
        for notice in dataset.notices:
            runner.notify(label, notice)
        announce(runner, label, dataset)
        warn_of_spellings(runner, label, read, language, dataset)
        pairs = analyze(runner, dataset.pairs + dataset.synonyms, language, dataset)
        target = Target(label, pairs, parser)
        split = split_corpus(runner, name, language, read, method.tagging == "all")
        split = with_parts_of_speech(runner, split, source, read, [dataset.names])
        scanned = search(runner, split, {(label, 0): target}, view_message(method.view))
        request = MatchRequest(
            shards=scanned.shards((label, 0), bool(parser)), rule=Rule(plugin=rule.plugin)
        )
        [matched] = runner.run_stage("match", {(name,): request}).values()
    return runner.artifacts.read_table(matched.files["matches"], tables.MATCHES)


def find_pattern(
    settings: Settings,
    source: Source,
    label: str,
    pattern: Pattern,
    audit: Sequence[str],
    parser: str,
) -> tuple[Found, Artifact | None]:
    """Its matches, and its audit's result. Errors and notices call the pattern by its label."""

    def needs_parser(runner: Runner) -> bool:
        return bool(check_pattern(runner, pattern, source, parser).reads)

    with _split(settings, source, label, parser, needs_parser) as corpus:
        found, artifacts = search_pattern(corpus, pattern), corpus.runner.artifacts
        selection = store_selection(artifacts, found.ids(artifacts))
        return found, audit_pattern(corpus, pattern, audit, selection)


def find_new_texts(
    settings: Settings, source: Source, label: str, edit: RewritingEdit, parser: str
) -> list[NewText]:
    """What an edit would make of a corpus. Errors and notices call it by its label."""
    needs_parser = partial(edit.needs_parser, source=source, parser=parser)
    with _split(settings, source, label, parser, needs_parser) as corpus:
        try:
            return list(edit.new_texts(corpus))
        except InputError as error:
            raise error.about(label) from None


@contextmanager
def _split(
    settings: Settings,
    source: Source,
    label: str,
    parser: str,
    needs_parser: Callable[[Runner], bool],
) -> Iterator[EditedCorpus]:
    """The corpus in sentences, once it is clear that the search can be made."""
    name, language = Path(source.corpus.path[0]).name or "corpus", source.corpus.language
    check_installed(settings, language)
    with open_runner(settings, "find") as runner:
        try:
            needed = source.parser(parser if needs_parser(runner) else None)
        except CoablateError as error:
            raise error.about(label) from None
        check_installed(settings, language, needed)
        read = read_corpus(runner, name, source)
        check_parser_loads(runner, language, needed)
        shards = split_corpus(runner, name, language, read, tag_all=False).sentences
        yield EditedCorpus(runner, name, source, shards, label, read, parser)


def survey_corpus(
    settings: Settings, corpus: Corpus, dataset: LoadedDataset, typed: Mapping[str, str]
) -> tuple[Survey, list[OtherSpelling]]:
    """The counts and other names of a dataset's terms, and their other spellings.

    The corpus is stored as a study stores it, so a later run need not read it again.
    """
    source = Source.find(corpus)
    with open_runner(settings, "dataset check") as runner:
        read = read_corpus(runner, "corpus", source)
        others, _ = sample_spellings(runner, "corpus", read, corpus.language, dataset)

    def texts() -> Iterator[pa.Array]:
        for shard in text_shards(read):
            yield runner.artifacts.read_table(shard, tables.TEXT, "text")["text"]

    return survey(typed, dataset.names, get_language(corpus.language), texts), others

"""From a corpus's files to scanned shards: the stages that `run` and `find` share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from coablate.languages import get_language
from coablate.models import find_spacy_model, find_stanza_files, library_versions
from coablate.v1.filter_pb2 import PairSet, Rule, RuleKind, ScannedShard, ScanRequest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.lemmatizer_pb2 import LemmatizeShardRequest
from coablate.v1.parser_pb2 import ParserBackend, ParseRequest, ParseResponse, ParseShardRequest
from coablate.v1.trainer_pb2 import TrainingShard
from coablate_flows.corpora.shards import Source, text_shards, write_shards
from coablate_flows.runner import Runner


@dataclass(frozen=True)
class Search:
    """A corpus that has been read, and the datasets to look for in it."""

    language: str
    read: Artifact
    datasets: Mapping[str, PairSet]


@dataclass(frozen=True)
class ScannedCorpus:
    training_shards: list[TrainingShard]
    by_dataset: dict[str, list[ScannedShard]]

    def shards(self, dataset: str, rule: str) -> list[ScannedShard]:
        """With edges only for the rule that reads them, so the others' keys ignore the parser."""
        if rule == "syntactic":
            return self.by_dataset[dataset]
        return [
            ScannedShard(sentences=shard.sentences, lemmas=shard.lemmas, hits=shard.hits)
            for shard in self.by_dataset[dataset]
        ]


def rule_message(rule: str, window: int) -> Rule:
    kind = RuleKind.Value(f"RULE_KIND_{rule.upper()}")
    return Rule(kind=kind, window=window if rule == "window" else 0)


def _backend(parser: str) -> ParserBackend.ValueType:
    return ParserBackend.Value(f"PARSER_BACKEND_{parser.upper()}")


def check_installed(language: str, parser: str | None) -> None:
    """Name a missing model at once, before any server has started."""
    library_versions("spacy")
    find_spacy_model(get_language(language))
    if parser == "stanza":
        find_stanza_files(get_language(language))
        library_versions("stanza")


def check_parser_loads(runner: Runner, language: str, parser: str | None) -> None:
    """Stanza's models can be present but incomplete, which must not wait for hours of tagging."""
    if parser == "stanza":
        runner.client.call(ParseRequest(language=language, backend=_backend(parser)), ParseResponse)


def read_corpus(runner: Runner, name: str, source: Source) -> Artifact:
    shard_words = runner.settings.shard_words
    step = partial(write_shards, source, shard_words)
    read = runner.run_here("read", name, source.recipe(shard_words), step)
    if copies := len(source.digests) - len({file["sha256"] for file in source.digests}):
        runner.notify(name, f"{copies} of the files are copies of others, and are all read")
    for notice in read.notices:
        runner.notify(name, notice)
    return read


def scan_corpora(
    runner: Runner, searches: Mapping[str, Search], parser: str | None
) -> dict[str, ScannedCorpus]:
    lemmatized = runner.run_stage(
        "lemmatize",
        {
            (corpus, shard): LemmatizeShardRequest(text=text, language=search.language)
            for corpus, search in searches.items()
            for shard, text in enumerate(text_shards(search.read))
        },
    )
    scans = runner.run_stage(
        "scan",
        {
            (corpus, shard): ScanRequest(
                sentences=layers.files["sentences"],
                lemmas=layers.files["lemmas"],
                datasets=searches[corpus].datasets.values(),
            )
            for (corpus, shard), layers in lemmatized.items()
        },
    )
    corpora = {
        corpus: ScannedCorpus([], {dataset: [] for dataset in search.datasets})
        for corpus, search in searches.items()
    }
    parses = {}
    for (corpus, shard), scan in scans.items():
        sentences, lemmas = (lemmatized[corpus, shard].files[f] for f in ("sentences", "lemmas"))
        corpora[corpus].training_shards.append(
            TrainingShard(sentences=sentences, joins=scan.files.get("joins", ""))
        )
        for number, (dataset, shards) in enumerate(corpora[corpus].by_dataset.items()):
            hits = scan.files[f"hits/{number}"]
            shards.append(ScannedShard(sentences=sentences, lemmas=lemmas, hits=hits))
            # A step per dataset, so that adding one to a study parses only its own sentences.
            if parser and scan.counts[f"candidates/{number}"]:
                parses[corpus, dataset, shard] = ParseShardRequest(
                    sentences=sentences,
                    hits=hits,
                    language=searches[corpus].language,
                    backend=_backend(parser),
                )
    for (corpus, dataset, shard), parsed in runner.run_stage("parse", parses).items():
        corpora[corpus].by_dataset[dataset][shard].edges = parsed.files["edges"]
    return corpora

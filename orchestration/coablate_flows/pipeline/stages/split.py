"""Split and tag: the lemmatizer finds the sentences, and the lemmas of those that need them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from coablate.data import tables
from coablate.data.pairs import Pair
from coablate.nlp.languages import get_language
from coablate.rpc.pair_sets import by_digest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.lemmatizer_pb2 import (
    LemmatizeShardRequest,
    SplitShardRequest,
    TagCandidatesRequest,
)
from coablate.v1.text_pb2 import PairSet, TermPair
from coablate_flows.inputs.corpora.conversion.parts import layer_recipe, write_parts
from coablate_flows.inputs.corpora.shards import own_layer, text_shards
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.names.name import Names
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.targets import Target
from coablate_flows.pipeline.stages.terms import analyze_all


@dataclass(frozen=True)
class SplitCorpus:
    name: str
    language: str
    sentences: list[str]
    # A digest per shard if every sentence has been tagged, and else none.
    lemmas: list[str]
    # A digest per shard if the corpus has trees of its own, and else none.
    edges: list[str] = field(default_factory=list)
    sentences_without_tree: int = 0
    # A digest per shard if a term is held to a part of speech, and else none.
    parts: list[str] = field(default_factory=list)

    def parts_of(self, shard: int) -> str:
        return self.parts[shard] if self.parts else ""


def split_corpus(
    runner: Runner, name: str, language: str, read: Artifact, tag_all: bool
) -> SplitCorpus:
    if own_layer(read, "sentences"):
        sentences, lemmas, edges = (own_layer(read, n) for n in ("sentences", "lemmas", "edges"))
        unparsed = read.counts.get("sentences_without_tree", 0)
        return SplitCorpus(name, language, sentences, lemmas, edges, unparsed)
    # Every sentence would be a candidate, and tagging them in batches is quicker.
    tag_all |= not get_language(language).is_built_in
    request = LemmatizeShardRequest if tag_all else SplitShardRequest
    requests = {
        (name, shard): request(text=text, language=language)
        for shard, text in enumerate(text_shards(read))
    }
    shards = runner.run_stage("lemmatize" if tag_all else "split", requests).values()
    lemmas = [shard.files["lemmas"] for shard in shards if tag_all]
    return SplitCorpus(name, language, [shard.files["sentences"] for shard in shards], lemmas)


def with_parts_of_speech(
    runner: Runner, corpus: SplitCorpus, source: Source, read: Artifact, names: Iterable[Names]
) -> SplitCorpus:
    """With those of at least the sentences that may hold a term that is held to one.

    `names` has those of each dataset.
    """
    held: list[TermPair] = []
    for own in names:
        if pairs := [Pair(term, term) for term, name in own.items() if name.part_of_speech]:
            held += analyze_all(runner, pairs, corpus.language, own)
    if not held:
        return corpus
    if own_layer(read, "sentences"):
        step = partial(write_parts, source, read)
        parts = runner.run_here("parts", corpus.name, layer_recipe("parts", read), step)
        return replace(corpus, parts=own_layer(parts, "parts"))
    dataset = by_digest(runner.artifacts, PairSet(pairs=held))
    requests = {
        (corpus.name, "parts of speech", shard): TagCandidatesRequest(
            sentences=sentences,
            language=corpus.language,
            dataset=dataset,
            parts_of_speech=True,
        )
        for shard, sentences in enumerate(corpus.sentences)
    }
    tagged = runner.run_stage("parts", requests).values()
    return replace(corpus, parts=[each.files["parts"] for each in tagged])


def tag(runner: Runner, corpus: SplitCorpus, targets: Collection[Target]) -> list[list[str]]:
    """By target and shard: the lemmas of at least the sentences that may hold one of its pairs."""
    if corpus.lemmas:
        return [corpus.lemmas] * len(targets)
    layers: list[list[str]] = []
    for target in targets:
        if not target.pairs.pairs:
            untagged = runner.artifacts.put_table(tables.LEMMAS.empty_table())
            layers.append([untagged] * len(corpus.sentences))
            continue
        dataset = by_digest(runner.artifacts, target.pairs)
        requests = {
            (corpus.name, target.name, shard): TagCandidatesRequest(
                sentences=sentences,
                language=corpus.language,
                dataset=dataset,
                known=[layer[shard] for layer in layers],
            )
            for shard, sentences in enumerate(corpus.sentences)
        }
        layers.append([each.files["lemmas"] for each in runner.run_stage("tag", requests).values()])
    return layers

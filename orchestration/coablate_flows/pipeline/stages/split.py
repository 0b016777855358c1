"""Split: the lemmatizer finds the sentences, and what the study needs to know of all of them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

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
from coablate_flows.design.steps import Extent, Scale, Steps
from coablate_flows.inputs.corpora.conversion.parts import layer_recipe, write_parts
from coablate_flows.inputs.corpora.shards import own_layer, text_shards
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.names.name import Names
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.read import read_corpora
from coablate_flows.pipeline.stages.readiness import check_readiness
from coablate_flows.pipeline.stages.terms import analyze_all
from coablate_flows.study.plan import CorpusPlan, Plan

# The tokeniser's memory of words grows so much in a large corpus.
_TOKENISER_BYTES = 250_000_000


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


def tags_all(corpus: CorpusPlan) -> bool:
    return corpus.tag_all or not get_language(corpus.language).is_built_in


def _steps(plan: Plan, corpus: CorpusPlan, extent: Extent) -> Iterator[Steps]:
    by_shard = partial(Steps, count=extent.shards, scale=Scale.SHARD, joins_corpora=False)
    names = (name for dataset in corpus.datasets for name in dataset.loaded.names.values())
    needs_parts = any(name.part_of_speech for name in names)
    if corpus.source.is_annotated:
        if needs_parts:
            yield by_shard("parts", count=1)
        return
    if tags_all(corpus):
        yield by_shard("lemmatize")
    else:
        yield by_shard("split", is_by_new_word=True, bytes_when_warm=_TOKENISER_BYTES)
    if needs_parts:
        yield by_shard("parts")


@stage(check_readiness, steps=_steps)
def split_corpora(walk: Walk) -> dict[str, SplitCorpus]:
    return {
        name: split_for(walk.runner, corpus, name, corpus.source, walk[read_corpora][name])
        for name, corpus in walk.plan.corpora.items()
    }


def split_for(
    runner: Runner, corpus: CorpusPlan, name: str, source: Source, read: Artifact
) -> SplitCorpus:
    """A text, split as a corpus of the study needs it."""
    split = split_corpus(runner, name, corpus.language, read, corpus.tag_all)
    names = (dataset.loaded.names for dataset in corpus.datasets)
    return with_parts_of_speech(runner, split, source, read, names)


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
    for by_term in names:
        if pairs := [Pair(term, term) for term, name in by_term.items() if name.part_of_speech]:
            held += analyze_all(runner, pairs, corpus.language, by_term)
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
    return replace(corpus, parts=[shard.files["parts"] for shard in tagged])

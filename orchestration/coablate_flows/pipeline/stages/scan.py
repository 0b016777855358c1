"""Scan: the filter finds every place where a target's pair meets, with its lemmas and trees."""

from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from coablate.data import tables
from coablate.errors import require
from coablate.rpc.pair_sets import by_digest
from coablate.v1.filter_pb2 import ScannedShard, ScanRequest, ScanTarget
from coablate.v1.lemmatizer_pb2 import TagCandidatesRequest
from coablate.v1.text_pb2 import VIEW_LEMMAS, View
from coablate.v1.trainer_pb2 import TrainingShard
from coablate_flows.design.steps import Extent, Scale, Steps
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.parse import add_trees
from coablate_flows.pipeline.stages.split import SplitCorpus, split_corpora, tags_all
from coablate_flows.pipeline.stages.targets import Target, TargetKey, list_targets
from coablate_flows.study.plan import CorpusPlan, Plan


@dataclass(frozen=True)
class ScannedCorpus:
    targets: Mapping[TargetKey, Target]
    training_shards: list[TrainingShard]
    by_target: dict[TargetKey, list[ScannedShard]]
    # By target, the numbers of the shards in which a pair meets.
    with_hits: dict[TargetKey, list[int]]

    def as_trained(self, plan: Plan) -> Self:
        """Some families train on the text as it was written, with no term joined."""
        if plan.family.joins_terms:
            return self
        shards = [TrainingShard(sentences=shard.sentences) for shard in self.training_shards]
        return replace(self, training_shards=shards)

    def shards(self, target: TargetKey, with_trees: bool) -> list[ScannedShard]:
        """With edges only for a rule that reads them, so the others' keys ignore the parser."""
        shards = deepcopy(self.by_target[target])
        if not with_trees:
            for shard in shards:
                shard.ClearField("edges")
        return shards


def _steps(plan: Plan, corpus: CorpusPlan, extent: Extent) -> Iterator[Steps]:
    """A shard without a pair is not parsed, so there may be fewer."""
    by_shard, shards = partial(Steps, scale=Scale.SHARD, joins_corpora=False), extent.shards
    if not corpus.source.is_annotated and not tags_all(corpus):
        yield by_shard("tag", shards * extent.tagged_targets, is_by_new_word=True)
    yield by_shard("scan", shards, load=max(extent.targets, 1), is_by_new_word=True)
    if not corpus.source.is_annotated:
        yield by_shard("parse", shards * extent.parsed_targets)


@stage(list_targets, steps=_steps)
def scan_corpora(walk: Walk) -> dict[str, ScannedCorpus]:
    plan, targets = walk.plan, walk[list_targets]
    return {
        name: search(walk.runner, split, targets[name], plan.setup.view).as_trained(plan)
        for name, split in walk[split_corpora].items()
    }


def search(
    runner: Runner, corpus: SplitCorpus, targets: Mapping[TargetKey, Target], view: View.ValueType
) -> ScannedCorpus:
    """Scan a corpus, and parse the sentences with a pair for each target that has a parser."""
    scanned = scan(runner, corpus, targets, view)
    for parser in {target.parser for target in targets.values() if target.parser}:
        require(
            not corpus.sentences_without_tree,
            f"A rule needs trees, but in the CoNLL-U of {corpus.name} the HEAD column is empty in "
            f"{corpus.sentences_without_tree:,} sentences. Use another rule, or give the plain "
            "text, which `coablate corpus cat` prints.",
        )
        # A step per target, so that a dataset added to a study parses only its sentences.
        shards = {
            (corpus.name, target.name, number): scanned.by_target[key][number]
            for key, target in targets.items()
            if target.parser == parser
            for number in scanned.with_hits[key]
        }
        if corpus.edges:
            for (*_, number), shard in shards.items():
                shard.edges = corpus.edges[int(number)]
        else:
            add_trees(runner, shards, corpus.language, parser)
    return scanned


def scan(
    runner: Runner, corpus: SplitCorpus, targets: Mapping[TargetKey, Target], view: View.ValueType
) -> ScannedCorpus:
    # By a target's number, that of the target whose lemmas and mentions it has.
    sources = [list(targets).index(target.extends or key) for key, target in targets.items()]
    tagged = {number: t for number, t in enumerate(targets.values()) if not t.extends}
    layers_of = dict(zip(tagged, _tag(runner, corpus, tagged.values()), strict=True))
    lemmas = [layers_of[source] for source in sources]
    datasets = [by_digest(runner.artifacts, target.pairs) for target in targets.values()]
    requests = {
        (corpus.name, shard): ScanRequest(
            sentences=sentences,
            view=view,
            parts=corpus.parts_of(shard),
            targets=[
                ScanTarget(dataset=dataset, lemmas=lemmas[n][shard], by_forms=n not in tagged)
                for n, dataset in enumerate(datasets)
            ],
        )
        for shard, sentences in enumerate(corpus.sentences)
    }
    scanned = ScannedCorpus(targets, [], {k: [] for k in targets}, {k: [] for k in targets})
    for (_, shard), found in runner.run_stage("scan", requests).items():
        sentences, joins = corpus.sentences[shard], found.files.get("joins", "")
        all_lemmas = corpus.lemmas[shard] if view == VIEW_LEMMAS else ""
        scanned.training_shards.append(
            TrainingShard(sentences=sentences, joins=joins, lemmas=all_lemmas)
        )
        for number, key in enumerate(targets):
            layers = ScannedShard(
                sentences=sentences,
                lemmas=lemmas[number][shard],
                hits=found.files[f"hits/{number}"],
                mentions=found.files[f"mentions/{sources[number]}"],
                joins=joins,
                parts=corpus.parts_of(shard),
            )
            scanned.by_target[key].append(layers)
            if found.counts[f"candidates/{number}"]:
                scanned.with_hits[key].append(shard)
    return scanned


def _tag(runner: Runner, corpus: SplitCorpus, targets: Collection[Target]) -> list[list[str]]:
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
        layers.append([done.files["lemmas"] for done in runner.run_stage("tag", requests).values()])
    return layers

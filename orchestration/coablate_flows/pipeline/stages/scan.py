"""Scan: the filter finds every place where a target's pair meets."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Self

from coablate.rpc.pair_sets import by_digest
from coablate.v1.filter_pb2 import ScannedShard, ScanRequest, ScanTarget
from coablate.v1.text_pb2 import VIEW_LEMMAS, View
from coablate.v1.trainer_pb2 import TrainingShard
from coablate_flows.inputs.edits.base import PreparedEdit
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.split import SplitCorpus
from coablate_flows.pipeline.stages.targets import Target, TargetKey


@dataclass(frozen=True)
class ScannedCorpus:
    targets: Mapping[TargetKey, Target]
    training_shards: list[TrainingShard]
    by_target: dict[TargetKey, list[ScannedShard]]
    # By target, the numbers of the shards in which a pair meets.
    with_hits: dict[TargetKey, list[int]]
    edits: Mapping[str, PreparedEdit] = field(default_factory=dict)

    def unjoined(self) -> Self:
        """For a model that is trained on the text as it was written."""
        shards = [TrainingShard(sentences=each.sentences) for each in self.training_shards]
        return replace(self, training_shards=shards)

    def shards(self, target: TargetKey, with_trees: bool) -> list[ScannedShard]:
        """With edges only for a rule that reads them, so the others' keys ignore the parser."""
        shards = deepcopy(self.by_target[target])
        for shard in () if with_trees else shards:
            shard.ClearField("edges")
        return shards


def scan(
    runner: Runner,
    corpus: SplitCorpus,
    targets: Mapping[TargetKey, Target],
    lemmas: list[list[str]],
    view: View.ValueType,
) -> ScannedCorpus:
    """`lemmas` has a digest for each target and shard."""
    datasets = [by_digest(runner.artifacts, target.pairs) for target in targets.values()]
    requests = {
        (corpus.name, shard): ScanRequest(
            sentences=sentences,
            view=view,
            parts=corpus.parts_of(shard),
            targets=[
                ScanTarget(dataset=dataset, lemmas=layer[shard])
                for dataset, layer in zip(datasets, lemmas, strict=True)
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
                mentions=found.files[f"mentions/{number}"],
                joins=joins,
                parts=corpus.parts_of(shard),
            )
            scanned.by_target[key].append(layers)
            if found.counts[f"candidates/{number}"]:
                scanned.with_hits[key].append(shard)
    return scanned

"""The second paper's kind of dataset: a folder of labelled triples, scored by systems."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from coablate.data import works
from coablate.data.pairs import Pair
from coablate.data.triples import TripleSet, default_training, put_split, word_pairs
from coablate.errors import require
from coablate.plugins.registry import citation_fields
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import (
    EvaluateTriplesRequest,
    ProbeTask,
    SelectTriplesRequest,
    SystemTraining,
)
from coablate.v1.plugins_pb2 import DescribePluginResponse, Plugin
from coablate_flows.inputs.datasets.kinds import LoadedDataset, Measure, Wording
from coablate_flows.inputs.datasets.pairs import searchable
from coablate_flows.inputs.datasets.sources import DatasetSource, source_of
from coablate_flows.inputs.datasets.triple_files import TaskFolder, overlap_notice

_WAYS = {
    "cosine": "which word is nearer to it",
    "two-step": "thresholds on the two cosines, tuned anew for each model",
}
_ABOUT_SYSTEMS = DescribePluginResponse(
    method="For discriminative attributes (Krebs et al. 2018), the pairs were the first word and "
    "the attribute of each positive validation or test triple. The systems of Zhang and Carpuat "
    "(2018) were fitted anew on each model, with any setting chosen by cross-validation grouped by "
    "attribute, and scored by F1 averaged over the two classes on the test triples whose words "
    "every model had. For chance, the attributes were shuffled among the test triples.",
    caution="For triples, the removal follows the labels: only the first word of a positive one "
    "loses its sentences with the attribute. A classifier that is fitted anew can learn that "
    "trace, so its F1 need not fall with what the vectors know.",
    **citation_fields([works.KREBS_2018, works.ZHANG_2018]),
    decimals=3,
)
_INTERVALS = (
    "Intervals for F1 take their standard error from a bootstrap of seeds and attributes together, "
    "with Satterthwaite's degrees of freedom."
)


@dataclass(frozen=True, kw_only=True)
class TripleDataset(LoadedDataset):
    wording: ClassVar[Wording] = Wording(
        shuffled="shuffled attributes",
        concepts="triples",
        own_meeting="the first word of a positive triple meets its attribute",
    )

    systems: Sequence[str]
    # The test split, and those that the systems learn from.
    splits: dict[str, TripleSet]
    test_digest: str = ""

    @property
    def source(self) -> DatasetSource | None:
        return source_of(self.test_digest)

    @classmethod
    def read(cls, folder: Path, encoding: str, systems: Sequence[str]) -> Self:
        task = TaskFolder.read(folder, encoding)
        test = task.need("test", "a study scores")
        names = sorted({split for system in systems for split in default_training(system)})
        training = {name: task.need(name, "a system learns from") for name in names}
        scored = (task.splits[name] for name in ("validation", "test") if name in task.splits)
        removed = sorted(
            {Pair(t.first, t.attribute) for split in scored for t in split.positives()}
        )
        require(searchable(removed), f"{folder}: every attribute to remove is its own word.")
        overlap = overlap_notice(list(training.values()), "test", test)
        splits = training | {"test": test}
        return cls(
            pairs=removed,
            asked=word_pairs(triple for split in splits.values() for triple in split.triples),
            digest=hashlib.sha256(" ".join(task.digests.values()).encode()).hexdigest(),
            notices=[overlap] if overlap else [],
            systems=systems,
            test_digest=task.digests["test"],
            splits=splits,
        )

    def measures(self, probes: Sequence[DescribePluginResponse]) -> list[Measure]:
        return list(map(_measure, self.systems))

    def evaluation(self, task: ProbeTask, artifacts: Artifacts) -> EvaluateTriplesRequest:
        stored = {name: put_split(artifacts, split) for name, split in self.splits.items()}
        systems = [
            SystemTraining(system=name, triples=[stored[split] for split in default_training(name)])
            for name in self.systems
        ]
        return EvaluateTriplesRequest(systems=systems, test=stored["test"], words=task.words)

    def selection(self, task: ProbeTask, artifacts: Artifacts) -> SelectTriplesRequest:
        scoring = self.evaluation(task, artifacts)
        return SelectTriplesRequest(systems=scoring.systems, test=scoring.test, words=task.words)


def _measure(system: str) -> Measure:
    way = _WAYS.get(system, "a classifier that is fitted anew for each model")
    about = DescribePluginResponse(
        plugin=Plugin(name=system),
        description="It is the F1, over the test triples, of telling whether an attribute is true "
        f"of the first word and not of the second, by {way}.",
    )
    about.MergeFrom(_ABOUT_SYSTEMS)
    return Measure(about, f"the F1 of {system}", f"F1 of {system}", "recall", _INTERVALS)

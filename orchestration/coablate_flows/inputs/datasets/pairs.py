"""The first paper's kind of dataset: concepts with their traits, scored by the probes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

from coablate.data.pairs import Pair
from coablate.errors import InputError, require
from coablate.store.artifacts import Artifacts, file_digest
from coablate.v1 import text_pb2
from coablate.v1.evaluator_pb2 import EvaluateRequest, ProbeTask, SelectItemsRequest
from coablate.v1.plugins_pb2 import DescribePluginResponse
from coablate_flows.inputs.datasets.kinds import LoadedDataset, Measure
from coablate_flows.inputs.datasets.names.conflicts import refuse_conflicts
from coablate_flows.inputs.datasets.pair_files import PairFile, read_pair_file, synonyms_of
from coablate_flows.inputs.datasets.terms import TableCapitals, with_capitals
from coablate_flows.inputs.listings import Listing

_INTERVALS = (
    "The interval of a difference between two arms added the variance between seeds to that "
    "between items."
)


def searchable(pairs: Iterable[Pair]) -> list[Pair]:
    """The distinct pairs, sorted, without a word that is its own trait and so meets it always."""
    return sorted(pair for pair in set(pairs) if pair.concept != pair.trait)


def messages(pairs: Iterable[Pair]) -> list[text_pb2.Pair]:
    return [text_pb2.Pair(concept=concept, trait=trait) for concept, trait in sorted(pairs)]


class ProbedDataset(LoadedDataset):
    """A dataset that the probes score."""

    def measures(self, probes: Sequence[DescribePluginResponse]) -> list[Measure]:
        return [
            Measure(about, f"the {(name := about.plugin.name)} score", name, name, _INTERVALS)
            for about in sorted(probes, key=lambda about: about.precedence)
        ]

    def evaluation(self, task: ProbeTask, artifacts: Artifacts) -> EvaluateRequest:
        request = EvaluateRequest(task=task)
        request.task.MergeFrom(self.as_task())
        return request

    def selection(self, task: ProbeTask, artifacts: Artifacts) -> SelectItemsRequest:
        return SelectItemsRequest(task=self.evaluation(task, artifacts).task)

    def shuffled_terms(self) -> tuple[list[str], list[str]] | None:
        concepts, traits = zip(*self.pairs, *self.synonyms, strict=True)
        return sorted(set(concepts)), sorted(set(traits))

    def check_words(self, name: str, words: Mapping[str, str]) -> list[str]:
        """Notices of terms that come to share one vector, as they can under the view `lemmas`."""
        for concept, trait in searchable(self.pairs):
            require(
                words[concept] != words[trait],
                f"In the dataset {name!r}, {concept!r} and its trait {trait!r} would have one "
                "vector. Delete that pair, or choose another `view`.",
            )
        terms = defaultdict(list)
        for term, word in sorted(words.items()):
            terms[word].append(repr(term))
        return [
            f"{' and '.join(alike)} have one vector, but are scored apart"
            for alike in terms.values()
            if len(alike) > 1
        ]


class PairDataset(ProbedDataset):
    @classmethod
    def read(cls, path: Path, encoding: str = "utf-8", for_probes: bool = True) -> Self:
        """Read a file of pairs.

        A search needs only one pair, but the probes need two traits to tell apart.
        """
        dataset = cls.of_file(path, read_pair_file(path, encoding))
        classes = Counter(pair.trait for pair in searchable(dataset.pairs))
        require(classes, f"{path}: every concept is its own trait. Check the two columns.")
        if for_probes and len(classes) < 2:
            raise InputError(
                f"{path} has only one class, {next(iter(classes))!r}. The probes tell traits "
                "apart, so add concepts with another trait."
            )
        return dataset

    @classmethod
    def of_file(cls, path: Path, file: PairFile) -> Self:
        pairs = list(dict.fromkeys(entry.pair for entry in file.entries))
        notices = [
            notice.brief(10, "`coablate dataset show` lists them all")
            if isinstance(notice, Listing)
            else notice
            for notice in file.notices()
        ]
        dataset = cls(
            pairs=pairs,
            synonyms=synonyms_of(file.entries),
            capitals=TableCapitals(
                with_capitals(file.typed_terms()),
                (term for term, name in file.names.items() if name.main.is_case_sensitive),
            ),
            digest=file_digest(path),
            notices=notices,
        )
        dataset = dataset.with_names(file.names)
        refuse_conflicts({str(path): dataset})
        return dataset

"""SyntaxGym's suites: predictions about the surprisals of a sentence's regions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from io import BufferedReader
from pathlib import Path
from typing import ClassVar, Self

from coablate.data.minimal_pairs import differing_words, with_other_words
from coablate.data.suites import Suite, sentence_of
from coablate.errors import require
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate_flows.inputs.datasets.kinds import LabelledSentence, Wording
from coablate_flows.inputs.datasets.sentences.base import MAX_REQUEST_BYTES, ParadigmDataset
from coablate_flows.inputs.datasets.sentences.suite_files import read_suite
from coablate_flows.inputs.textfiles import small_content

# The published files are indented, and a tenth of their bytes are words.
_MAX_FILE_BYTES = 50_000_000


@dataclass(frozen=True, kw_only=True)
class SuiteDataset(ParadigmDataset):
    kind: ClassVar[str] = "suite"
    own_probes: ClassVar[tuple[str, ...]] = ("suite_gap", "suite")
    reads_words: ClassVar[bool] = True
    wording: ClassVar[Wording] = Wording(
        subject="what the suite tests, beyond what word frequencies tell",
        chance="each item's conditions are shuffled",
        shuffled="conditions shuffled",
        concepts="items",
        states="A suite predicts where a model is more surprised, in one version of a sentence "
        "than in another",
    )

    suite: Suite

    @classmethod
    def _of(cls, path: Path, content: BufferedReader, encoding: str, digest: str) -> Self:
        notices: list[str] = []
        suite = read_suite(path, small_content(path, content, _MAX_FILE_BYTES), encoding, notices)
        require(
            suite.as_message().ByteSize() <= MAX_REQUEST_BYTES,
            f"{path} is over the limit of {MAX_REQUEST_BYTES // 10**6} MB of sentences. Divide it.",
        )
        return cls(pairs=[], suite=suite, digest=digest, notices=notices)

    @property
    def leading_probes(self) -> list[str]:
        return ["suite"]

    @property
    def conditions(self) -> Sequence[str]:
        return self.suite.conditions

    @property
    def predictions(self) -> Sequence[str]:
        return self.suite.predictions

    def labelled_sentences(self) -> Iterator[LabelledSentence]:
        for number, versions in self.suite.items:
            for condition, regions in zip(self.suite.conditions, versions, strict=True):
                yield LabelledSentence(number, condition, sentence_of(regions), regions)

    @property
    def sentences(self) -> list[str]:
        return sorted(set(self.suite.sentences))

    def only_item(self, number: int) -> Self:
        items = [item for item in self.suite.items if item.number == number]
        return replace(self, suite=replace(self.suite, items=items))

    def only_region(self, condition: str, number: int) -> Self:
        """The suite whose gap is one region's surprisal, with its sign turned."""
        return replace(
            self, suite=replace(self.suite, predictions=[f"({number};%{condition}%) < 0"])
        )

    def with_decoys(self, cast: Mapping[str, str]) -> Self:
        items = []
        for item in self.suite.items:
            of_item = {
                word: cast[word] for word in differing_words(map(sentence_of, item.versions))
            }
            versions = (
                tuple(with_other_words(region, of_item) for region in regions)
                for regions in item.versions
            )
            items.append(item._replace(versions=tuple(versions)))
        return replace(self, suite=replace(self.suite, items=items))

    def as_task(self) -> ProbeTask:
        return ProbeTask(suite=self.suite.as_message())

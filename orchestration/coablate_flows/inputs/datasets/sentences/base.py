"""What the kinds of dataset for language models share."""

import hashlib
import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import ClassVar, Self

from coablate.data.minimal_pairs import differing_words
from coablate.store.artifacts import file_digest
from coablate.v1.plugins_pb2 import DescribePluginResponse
from coablate_flows.inputs.datasets.kinds import Measure
from coablate_flows.inputs.datasets.pairs import ProbedDataset
from coablate_flows.inputs.datasets.sentences.paradigms import paradigm_files
from coablate_flows.inputs.record_files import open_unpacked

# A paradigm's sentences travel in one request.
MAX_REQUEST_BYTES = 3_000_000
# By probe, as a sentence names it and as a figure does.
_NAMES = {
    "preference": ("the accuracy", "accuracy"),
    "preference_gap": ("the gap in log-probability", "gap"),
    "slor": ("the accuracy by SLOR", "accuracy by SLOR"),
    "slor_gap": ("the gap in SLOR", "gap in SLOR"),
    "suite": ("the accuracy on a suite", "accuracy on a suite"),
    "suite_gap": ("the gap in surprisal", "gap in surprisal"),
}


class SentenceDataset(ProbedDataset):
    family: ClassVar[str] = "language-models"
    own_probes: ClassVar[tuple[str, ...]] = ("preference_gap", "preference")

    def is_taught_by(self, concept: str, text: str, has_its_word: bool) -> bool:
        """A language model learns of a concept from `Wugs` and `wugs.` too."""
        return bool(re.search(rf"(?<!\w){re.escape(concept)}(?!\w)", text.lower()))

    @property
    def leading_probes(self) -> list[str]:
        return sorted(self.own_probes)

    def measures(self, probes: Sequence[DescribePluginResponse]) -> list[Measure]:
        measures = []
        for measure in super().measures(probes):
            phrase, title = _NAMES.get(measure.name, (measure.phrase, measure.title))
            measures.append(measure._replace(phrase=phrase, title=title))
        return measures

    def versions_by_item(self) -> dict[int, list[str]]:
        """By an item's number, the sentences that it sets against each other."""
        by_item = defaultdict(list)
        for sentence in self.labelled_sentences():
            by_item[sentence.item].append(sentence.text)
        return dict(by_item)

    @abstractmethod
    def telling_words(self) -> set[str]:
        """The words in which an item's sentences differ. There are none if only the order does."""

    @abstractmethod
    def with_decoys(self, cast: Mapping[str, str]) -> Self:
        """The same dataset, with the `telling_words` replaced as `cast` says."""


class ParadigmDataset(SentenceDataset):
    """Sentences that test one thing. It is a file, which may be one of a folder or archive."""

    has_traits: ClassVar[bool] = False
    has_own_traits: ClassVar[bool] = False

    @classmethod
    def read(cls, path: Path, encoding: str = "utf-8") -> Self:
        with open_unpacked(path) as content:
            return cls._of(path, content, encoding, file_digest(path))

    @classmethod
    def read_paradigm(cls, collection: Path, name: str, encoding: str = "utf-8") -> Self:
        path, content = paradigm_files(collection)[name]
        digest = hashlib.sha256(content).hexdigest()
        return cls._of(path, BufferedReader(BytesIO(content)), encoding, digest)

    @classmethod
    @abstractmethod
    def _of(cls, path: Path, content: BufferedReader, encoding: str, digest: str) -> Self:
        """Read a file's content. `path` is for messages."""

    def shuffled_terms(self) -> None:
        return None

    def telling_words(self) -> set[str]:
        return set().union(*map(differing_words, self.versions_by_item().values()))

    @abstractmethod
    def only_item(self, number: int) -> Self:
        """The dataset with one of its items, as `labelled_sentences` numbers them."""

"""Minimal pairs: a good sentence and a bad one, as in BLiMP."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from coablate.data.minimal_pairs import LEAST_CLUSTERS, MAX_MINIMAL_PAIRS, MinimalPair, clusters_of
from coablate.data.text import normalize
from coablate.errors import InputError, require
from coablate.store.artifacts import file_digest
from coablate.v1.evaluator_pb2 import MinimalPair as PairMessage
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate_flows.inputs.datasets.kinds import Wording
from coablate_flows.inputs.datasets.sentences.base import SentenceDataset
from coablate_flows.inputs.record_files import Columns, read_records
from coablate_flows.inputs.sheets import cell_problem, unescaped

_NAMES = [
    ("sentence_good", "sentence_bad"),
    ("good_sentence", "bad_sentence"),
    ("good", "bad"),
    ("grammatical", "ungrammatical"),
]
# They travel in one request.
_MAX_BYTES = 3_000_000


def _names_in(names: Collection[str]) -> tuple[str, ...]:
    return next((both for both in _NAMES if set(both) <= set(names)), ())


_COLUMNS = Columns(
    [name for both in _NAMES for name in both],
    _names_in,
    "has no columns `good` and `bad`, or `sentence_good` and `sentence_bad` as in BLiMP. Add a "
    "line `good,bad` at its top. Concepts with their traits need a template.",
    'Give each pair a line such as {"good": "Dogs bark.", "bad": "Dogs barks."}',
)


def _pair(place: str, record: Mapping[str, Any]) -> MinimalPair:
    names = _names_in(record) or _NAMES[0]
    cells = [record.get(name) for name in names]
    for problem in filter(None, (cell_problem(cell) for cell in cells if isinstance(cell, str))):
        raise InputError(f"{place}: a sentence {problem}.")
    good, bad = (unescaped(normalize(cell)) if isinstance(cell, str) else "" for cell in cells)
    require(good and bad, f"{place} lacks its good or its bad sentence. Add it, or delete the row.")
    return MinimalPair(good, bad)


@dataclass(frozen=True, kw_only=True)
class MinimalPairsDataset(SentenceDataset):
    kind: ClassVar[str] = "minimal_pairs"
    has_own_traits: ClassVar[bool] = False
    wording: ClassVar[Wording] = Wording(shuffled="good and bad shuffled", concepts="pairs")

    minimal_pairs: list[MinimalPair]

    @classmethod
    def read(cls, path: Path, encoding: str = "utf-8") -> Self:
        """A tie counts, as in published scores. A repeated pair is no new evidence."""
        rows = [_pair(place, record) for place, record in read_records(path, _COLUMNS, encoding)]
        pairs = list(dict.fromkeys(rows))
        alike = [pair.good for pair in pairs if pair.good == pair.bad]
        require(
            len(alike) < len(pairs), f"{path} has no pair of two different sentences. Check it."
        )
        size = sum(len(sentence.encode()) for pair in pairs for sentence in pair)
        require(
            len(pairs) <= MAX_MINIMAL_PAIRS and size <= _MAX_BYTES,
            f"{path} is over the limit of {MAX_MINIMAL_PAIRS:,} pairs, or of "
            f"{_MAX_BYTES // 10**6} MB of sentences. Give each paradigm a file of its own.",
        )
        notices = [
            f"pairs of one sentence twice count as ties: {len(alike):,}, such as {each!r:.80}"
            for each in alike[:1]
        ]
        if repeats := len(rows) - len(pairs):
            notices.append(f"equal pairs count once, so {repeats:,} of the rows are passed over")
        return cls(pairs=[], minimal_pairs=pairs, digest=file_digest(path), notices=notices)

    @property
    def sentences(self) -> list[str]:
        return sorted({sentence for pair in self.minimal_pairs for sentence in pair})

    @property
    def clustering(self) -> str:
        if clusters := clusters_of(self.minimal_pairs):
            return (
                "pairs that differ in the same words formed a cluster, and the variance between "
                f"items was the cluster-robust one over {len(set(clusters)):,} clusters."
            )
        return (
            f"the pairs differ in under {LEAST_CLUSTERS} ways, so each distinct pair was an item, "
            "and the result is for those words."
        )

    @property
    def caution(self) -> str:
        if clusters_of(self.minimal_pairs):
            return ""
        return (
            f"has pairs that differ in under {LEAST_CLUSTERS} ways, so the answer is for these "
            "words, and not for others of their kind."
        )

    def as_task(self) -> ProbeTask:
        pairs = sorted(self.minimal_pairs)
        return ProbeTask(minimal_pairs=[PairMessage(good=good, bad=bad) for good, bad in pairs])

    def shuffled_terms(self) -> None:
        return None

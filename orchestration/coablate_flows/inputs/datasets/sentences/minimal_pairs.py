"""Minimal pairs: a good sentence and a bad one, as in BLiMP."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from io import BufferedReader
from pathlib import Path
from typing import ClassVar, Self

from coablate.data.minimal_pairs import (
    LEAST_CLUSTERS,
    MAX_MINIMAL_PAIRS,
    MinimalPair,
    clusters_of,
    differing_words,
    with_other_words,
)
from coablate.errors import InputError, require
from coablate.v1.evaluator_pb2 import MinimalPair as PairMessage
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate_flows.inputs.datasets.kinds import LabelledSentence, Wording
from coablate_flows.inputs.datasets.sentences.base import MAX_REQUEST_BYTES, ParadigmDataset
from coablate_flows.inputs.datasets.sentences.pair_layouts import read_minimal_pairs
from coablate_flows.inputs.sheets import MAX_ROWS


def _distinct(path: Path, rows: Iterable[MinimalPair], notices: list[str]) -> list[MinimalPair]:
    """The distinct pairs: a repeat is no new evidence. A tie counts, as in published scores."""
    pairs: dict[MinimalPair, None] = {}
    count = size = 0
    for pair in rows:
        count += 1
        if pair not in pairs:
            pairs[pair] = None
            size += _bytes_of(path, pair)
        if len(pairs) > MAX_MINIMAL_PAIRS or size > MAX_REQUEST_BYTES or count > MAX_ROWS:
            raise InputError(
                f"{path} is over the limit of {MAX_MINIMAL_PAIRS:,} pairs, of {MAX_ROWS:,} rows "
                f"with the repeats, or of {MAX_REQUEST_BYTES // 10**6} MB of sentences. Give "
                "each paradigm a file of its own, and name their folder."
            )
    alike = [pair.good for pair in pairs if pair.good == pair.bad]
    require(len(alike) < len(pairs), f"{path} has no pair of two different sentences. Check it.")
    if alike:
        notices.append(
            f"pairs of one sentence twice count as ties: {len(alike):,}, such as {alike[0]!r:.80}"
        )
    if repeats := count - len(pairs):
        notices.append(f"equal pairs count once, so {repeats:,} of the rows are passed over")
    return list(pairs)


def _bytes_of(path: Path, pair: MinimalPair) -> int:
    try:
        return len("".join(pair).encode())
    except UnicodeEncodeError:
        raise InputError(f"{path}: {pair!a:.200} has half a character. Mend it.") from None


@dataclass(frozen=True, kw_only=True)
class MinimalPairsDataset(ParadigmDataset):
    kind: ClassVar[str] = "minimal_pairs"
    wording: ClassVar[Wording] = Wording(
        subject="the paradigm, beyond what word frequencies tell",
        chance="good and bad are shuffled",
        shuffled="good and bad shuffled",
        concepts="pairs",
        states="A paradigm is a set of minimal pairs, each of a good sentence and a bad one",
    )

    minimal_pairs: list[MinimalPair]

    @classmethod
    def _of(cls, path: Path, content: BufferedReader, encoding: str, digest: str) -> Self:
        notices: list[str] = []
        pairs = _distinct(path, read_minimal_pairs(path, content, encoding, notices), notices)
        return cls(pairs=[], minimal_pairs=pairs, digest=digest, notices=notices)

    @property
    def sentences(self) -> list[str]:
        return sorted({sentence for pair in self.minimal_pairs for sentence in pair})

    def labelled_sentences(self) -> Iterator[LabelledSentence]:
        for number, pair in enumerate(self.minimal_pairs, 1):
            yield LabelledSentence(number, "good", pair.good)
            yield LabelledSentence(number, "bad", pair.bad)

    @property
    def clustering(self) -> str:
        if clusters_of(self.minimal_pairs):
            return (
                "pairs that differ in the same words formed a cluster, and the variance between "
                "items was the cluster-robust one."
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

    def only_item(self, number: int) -> Self:
        return replace(self, minimal_pairs=[self.minimal_pairs[number - 1]])

    def with_decoys(self, cast: Mapping[str, str]) -> Self:
        pairs = []
        for pair in self.minimal_pairs:
            of_pair = {word: cast[word] for word in differing_words(pair)}
            pairs.append(MinimalPair(*(with_other_words(text, of_pair) for text in pair)))
        return replace(self, minimal_pairs=pairs)

    def as_task(self) -> ProbeTask:
        pairs = sorted(self.minimal_pairs)
        return ProbeTask(minimal_pairs=[PairMessage(good=good, bad=bad) for good, bad in pairs])

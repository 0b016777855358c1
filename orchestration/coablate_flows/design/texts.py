"""The arms once they are made, and the distinct texts that they come to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from coablate.data import tables
from coablate.data.arms import PLACEBOS, WITH
from coablate.store.artifacts import Artifacts
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.text_pb2 import PairSet
from coablate_flows.design.experiment import Condition

# With a larger shortfall or imbalance, the placebo is too poor a match to give a share.
MAX_SHORTFALL = 0.2


def imbalance(concepts: Iterable[Sequence[float]], least: int) -> float:
    """How much more of a concept's sentences a removal takes than its placebo, as a mean share.

    Each concept has its sentences, and the numbers that the two take. One that is left with fewer
    than `least` is not scored. The shortfall counts sentences, and so is ruled by the frequent
    concepts, while a score is a mean in which each concept counts once.
    """
    gaps = [
        (removed - by_placebo) / sentences
        for sentences, removed, by_placebo in concepts
        if sentences - removed >= max(least, 1)
    ]
    return fmean(gaps) if gaps else 0


def measured_imbalance(artifacts: Artifacts, made: Artifact, least: int) -> float:
    """From the filter's result for one split."""
    table = artifacts.read_table(made.files["concepts"], tables.CONCEPTS)
    return imbalance(tables.to_rows(table.drop_columns("concept")), least)


def overlay_file(arm: str) -> str:
    """The filter's file that says which sentences an arm loses."""
    return "placebo" if arm in PLACEBOS else "overlay"


class Evidence(NamedTuple):
    """What the filter worked from, by which the results can show a treatment's sentences."""

    # The pairs that were searched for.
    terms: PairSet = PairSet()
    # The digests of the corpus's `MENTIONS`, and of all `NEAR_MISSES` before any arm was made.
    mentions: tuple[str, ...] = ()
    near_misses: tuple[str, ...] = ()
    # Those of the `MATCHES` that have the words for which an edit selects its sentences.
    marks: tuple[str, ...] = ()


class MadeArms(NamedTuple):
    """The arms that one treatment gave, and the filter's result for each seed's split."""

    arms: Sequence[str]
    # Empty if `with` is the only arm.
    by_seed: dict[int, Artifact]
    # The mean over the seeds. Only a further step of a ladder has it measured.
    imbalance: float | None = None
    evidence: Evidence = Evidence()

    @property
    def first(self) -> Artifact:
        return next(iter(self.by_seed.values()))

    def overlay(self, arm: str, seed: int) -> str:
        """The digest of an arm's replacements. It is empty if the arm loses nothing."""
        if arm == WITH:
            # An insertion has a `with` of its own, whose vocabulary has the inserted words.
            return self.by_seed[seed].files.get("baseline", "") if self.by_seed else ""
        if not self.by_seed[seed].counts["removed"]:
            return ""
        return self.by_seed[seed].files[overlay_file(arm)]

    @property
    def has_placebo(self) -> bool:
        return any(arm in PLACEBOS for arm in self.arms)

    @property
    def removes_any(self) -> bool:
        return any(made.counts["removed"] for made in self.by_seed.values())

    @property
    def loses_documents(self) -> bool:
        """Whether its placebo loses whole documents, and not sentences like the removed ones."""
        return "removed_documents" in self.first.counts

    @property
    def allows_share(self) -> bool:
        return self.removes_any and max(self.shortfall, self.imbalance or 0) <= MAX_SHORTFALL

    @property
    def shortfall(self) -> float:
        """The share of the removed sentences for which the placebo found none with the concept."""
        removed, matched = (
            sum(made.counts.get(name, 0) for made in self.by_seed.values())
            for name in ("removed", "placebo_shared_concept")
        )
        return 1 - matched / removed if removed else 0


@dataclass(frozen=True)
class DistinctText:
    """A text to train on: a corpus's main part under a seed's split and an overlay."""

    # It can be a file's.
    name: str
    corpus: str
    seed: int
    overlay: str
    # The conditions that have this text under that seed.
    uses: list[Condition] = field(default_factory=list)

    @property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(condition.treatment.dataset for condition in self.uses))

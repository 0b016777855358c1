"""The arms once they are made, and the distinct texts that they come to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from coablate.data.arms import PLACEBOS, WITH
from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.design.experiment import Condition

# With a larger shortfall, the placebo is too poor a match to give a share.
MAX_SHORTFALL = 0.2


def overlay_file(arm: str) -> str:
    """The filter's file that says which sentences an arm loses."""
    return "placebo" if arm in PLACEBOS else "overlay"


class MadeArms(NamedTuple):
    """The arms that one treatment gave, and the filter's result for each seed's split."""

    arms: Sequence[str]
    # Empty if `with` is the only arm.
    by_seed: dict[int, Artifact]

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
        return self.removes_any and self.shortfall <= MAX_SHORTFALL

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

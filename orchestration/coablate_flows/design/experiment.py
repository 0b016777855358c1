"""The parts of an experiment, from one version of a text to the whole design.

With the rule `sentence` at half the dose, the corpus `wiki` and the dataset `colour` form a group.
"Dose 0.5" is one treatment in it, whose arms `with`, `without` and `placebo` are three conditions.
Each condition has a model for each seed, and `placebo-without` is a contrast between two of them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from coablate.data.arms import PLACEBOS, WITH, of_step

# The ways to measure a group's models. Scores are compared between arms. Lifts are scores above
# chance, and answer the three questions.
SCORES, LIFTS = "scores", "lifts"


class Group(NamedTuple):
    """One intervention on one corpus for one dataset. Its models are scored on the same items."""

    corpus: str
    dataset: str
    intervention: str


class Variant(NamedTuple):
    """A treatment as the tables and the flags of `export` name it, beside corpus and dataset."""

    rule: str | None
    dose: float = 1.0
    replacement: str = "random"
    second_order: int | str = 0


@dataclass(frozen=True)
class Treatment:
    """An intervention at one setting, such as one dose. The filter makes its arms together."""

    group: Group
    # How it differs from the others of its group, such as "dose 0.5".
    labels: tuple[str, ...]
    arms: Sequence[str] = field(compare=False)
    variant: Variant = field(compare=False)
    # What its intervention needs to know to make it. Nothing else reads these.
    settings: Mapping[str, Any] = field(compare=False, default_factory=dict)
    # The name of the pairs that the scan must find for it. Without one, its texts and models serve
    # every dataset.
    target: int | str | None = field(compare=False, default=None)
    # Whether its arm `with` is a text of its own, and not the corpus's unedited one.
    has_own_with: bool = field(compare=False, default=False)
    measured_by: str = field(compare=False, default=SCORES)
    # The rule that says which of its target's meetings count, unless its intervention is that rule.
    matched_by: str = field(compare=False, default="")
    # Other treatments of its group, whose sentences it removes as well as its own.
    holds: Sequence["Treatment"] = field(compare=False, default=())
    # If it is a step of the study's ladder, the route that it adds.
    route: str = field(compare=False, default="")

    @property
    def corpus(self) -> str:
        return self.group.corpus

    @property
    def dataset(self) -> str:
        return self.group.dataset

    @property
    def rule(self) -> str:
        return self.matched_by or self.group.intervention

    @property
    def label(self) -> str:
        """What follows the `/` in the labels of its arms."""
        return "/".join(self.labels)

    @property
    def subject(self) -> tuple[str, ...]:
        """What its steps are called in progress lines and provenance."""
        return (*self.group, *self.labels)

    @property
    def columns(self) -> dict[str, Any]:
        """The columns that name it in a table."""
        return {"corpus": self.corpus, "dataset": self.dataset, **self.variant._asdict()}

    @property
    def answers_questions(self) -> bool:
        """Whether its arms answer the three questions."""
        return self.measured_by == LIFTS and not self.labels

    @property
    def is_further_step(self) -> bool:
        """Whether it is a step of a ladder, other than the plain blind removal."""
        return bool(self.route and self.labels)

    @property
    def edits_text(self) -> bool:
        return list(self.arms) != [WITH]


class Condition(NamedTuple):
    """One version of a text: an arm of a treatment."""

    treatment: Treatment
    arm: str

    @property
    def label(self) -> str:
        """Its name within its group. The group's treatments share their arm `with`."""
        if self.arm == WITH:
            return WITH
        return of_step(self.arm, self.treatment.label)

    @property
    def meets_decoys(self) -> bool:
        """Whether its models are also scored with random words in the traits' places."""
        return self.treatment.measured_by == LIFTS and self.arm not in PLACEBOS


class ModelRef(NamedTuple):
    """One model to train."""

    condition: Condition
    seed: int


class Contrast(NamedTuple):
    """Two conditions whose difference is estimated. Those of one name are corrected together."""

    name: str
    first: Condition
    second: Condition
    # If not, it gets an estimate and an interval, but no p-value and no verdict.
    is_tested: bool = True


class Measurement(NamedTuple):
    """The scoring of one group's models, as SCORES or LIFTS."""

    group: Group
    kind: str


@dataclass(frozen=True)
class Design:
    """An experiment."""

    treatments: Sequence[Treatment]
    contrasts: Sequence[Contrast]
    seeds: Sequence[int]

    @property
    def conditions(self) -> list[Condition]:
        return [
            Condition(treatment, arm) for treatment in self.treatments for arm in treatment.arms
        ]

    @property
    def measurements(self) -> list[Measurement]:
        found = (Measurement(t.group, t.measured_by) for t in self.treatments)
        return list(dict.fromkeys(found))

    def measured_by(self, kind: str) -> list[Treatment]:
        return [treatment for treatment in self.treatments if treatment.measured_by == kind]

    @property
    def questions(self) -> list[Treatment]:
        """For each corpus and dataset, the treatment whose arms answer the three questions."""
        return [treatment for treatment in self.treatments if treatment.answers_questions]

    def ladder(self, group: Group) -> list[Treatment]:
        """A group's steps, each of which removes all that those before it do."""
        return [t for t in self.treatments if t.group == group and t.route]

    def only(self, is_wanted: Callable[[Treatment], bool]) -> Self:
        """The part that has the wanted treatments."""
        treatments = list(filter(is_wanted, self.treatments))
        kept = set(treatments)
        contrasts = [contrast for contrast in self.contrasts if contrast.first.treatment in kept]
        return replace(self, treatments=treatments, contrasts=contrasts)

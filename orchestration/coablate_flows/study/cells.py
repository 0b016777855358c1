"""The removals that a study asks for: every combination of its keys, each called a cell."""

from itertools import product
from typing import NamedTuple

from coablate.data.arms import INSERTED, WITH
from coablate_flows.study.keys import ANY_TRAIT as ANY_TRAIT
from coablate_flows.study.keys import Study

CONTRASTS = {
    "with-without": ("with", "without"),
    "with-placebo": ("with", "placebo"),
    "placebo-without": ("placebo", "without"),
}


class Group(NamedTuple):
    """Cells whose models are all scored on the same items."""

    corpus: str
    dataset: str
    rule: str


class Cell(NamedTuple):
    """One removal: a corpus, a dataset, a rule and an intervention.

    `rule` may name an edit. Under one that inserts, `dose` is the number of times.
    """

    corpus: str
    dataset: str
    rule: str
    dose: float
    replacement: str
    second_order: int | str

    @property
    def group(self) -> Group:
        return Group(self.corpus, self.dataset, self.rule)

    @property
    def interventions(self) -> list[str]:
        """How it departs from removing every match and replacing it at random."""
        if self.replacement == INSERTED:
            return ["once" if self.dose == 1 else f"{self.dose:.0f} times"]
        return [
            *([f"dose {self.dose}"] if self.dose != 1 else []),
            *(["same concept"] if self.replacement == "concept" else []),
            *(["same length"] if self.replacement == "length" else []),
            *(["not replaced"] if self.replacement == "none" else []),
            *([f"second order {self.second_order}"] if self.second_order else []),
        ]

    @property
    def subject(self) -> tuple[str, ...]:
        """What its steps are called in progress lines and provenance."""
        return (*self.group, *self.interventions)

    @property
    def search(self) -> tuple[str, ...]:
        """The same for its survey, which does not depend on its dose or replacement."""
        return self._replace(dose=1, replacement="random").subject


def cells_of(study: Study) -> list[Cell]:
    return [
        Cell(name, dataset, rule, *variant)
        for name, corpus in study.corpora.items()
        for dataset in study.datasets_in(corpus.language)
        for rule in study.rules_and_edits(name, dataset)
        for variant in _variants(study, rule)
    ]


def _variants(study: Study, rule: str) -> list[tuple[float, str, int | str]]:
    if edit := study.edits.get(rule):
        return [(*each, 0) for each in edit.variants(study.dose, study.replacement)]
    combined = product(study.second_order, study.replacement, study.dose)
    return [(dose, replacement, order) for order, replacement, dose in combined]


def blind_cell(corpus: str, dataset: str, study: Study | None = None) -> Cell:
    """The one removal of every sentence in which a concept meets any trait of its dataset."""
    # A language model's training is as long as its text, so a replacement must be of like length.
    replacement = "length" if study and study.reads_sentences else "random"
    return Cell(corpus, dataset, ANY_TRAIT, 1.0, replacement, 0)


def own_arms(study: Study, rule: str) -> tuple[str, ...]:
    """The arms that an edit has in place of a rule's, if any."""
    return study.edits[rule].own_arms if rule in study.edits else ()


def contrasts_of(study: Study, rule: str = "") -> dict[str, tuple[str, str]]:
    if own_arms(study, rule):
        return study.edits[rule].own_contrasts
    return {name: arms for name, arms in CONTRASTS.items() if set(arms) <= set(study.arms)}


def arm_label(cell: Cell, arm: str) -> str:
    """An arm's name within its group. The group's cells share their `with` arm."""
    return arm if arm == WITH or cell.rule == ANY_TRAIT else "/".join([arm, *cell.interventions])

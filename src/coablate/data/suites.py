"""A suite in SyntaxGym's sense: sentences in regions, and predictions about their surprisals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from coablate.data.formulas import Formula, parse_formula, regions_of
from coablate.data.vectors import Matrix
from coablate.v1 import evaluator_pb2

MAX_SUITE_SENTENCES = 20_000
MAX_CONDITIONS = 50
MAX_REGIONS = 100
MAX_PREDICTIONS = 20
# How a region's surprisal is made from those of its words.
METRICS: dict[str, Callable[[Matrix], float]] = {
    "sum": np.sum,
    "mean": np.mean,
    "median": np.median,
    "range": np.ptp,
    "max": np.max,
    "min": np.min,
}


def sentence_of(regions: Sequence[str]) -> str:
    """The regions' words, with one space between any two."""
    return " ".join(" ".join(regions).split())


class SuiteEntry(NamedTuple):
    """An item of a suite: one sentence, in a version for each condition."""

    number: int
    # By condition, the texts of the regions from the first on. A region may be empty.
    versions: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Suite:
    conditions: Sequence[str]
    # An item counts as right if all of these formulas hold.
    predictions: Sequence[str]
    metric: str
    items: Sequence[SuiteEntry]

    @classmethod
    def from_message(cls, message: evaluator_pb2.Suite) -> Self:
        items = [
            SuiteEntry(item.number, tuple(tuple(version.regions) for version in item.versions))
            for item in message.items
        ]
        return cls(
            list(message.conditions), list(message.predictions), message.metric or "sum", items
        )

    def as_message(self) -> evaluator_pb2.Suite:
        message = evaluator_pb2.Suite(
            conditions=self.conditions, predictions=self.predictions, metric=self.metric
        )
        for number, versions in self.items:
            item = message.items.add(number=number)
            for regions in versions:
                item.versions.add(regions=regions)
        return message

    @cached_property
    def formulas(self) -> list[Formula]:
        return list(map(parse_formula, self.predictions))

    @property
    def sentences(self) -> list[str]:
        return [sentence_of(regions) for item in self.items for regions in item.versions]

    def check(self) -> None:
        """Raise a ValueError if it cannot be scored. The text follows the suite's name."""
        for what, count, most in [
            ("sentences", len(self.items) * len(self.conditions), MAX_SUITE_SENTENCES),
            ("conditions", len(self.conditions), MAX_CONDITIONS),
            ("predictions", len(self.predictions), MAX_PREDICTIONS),
        ]:
            if not 0 < count <= most:
                raise ValueError(f"has {count:,} {what}, but must have from 1 to {most:,}")
        if len(set(self.conditions)) < max(len(self.conditions), 2):
            raise ValueError("must have two conditions or more, each with a name of its own")
        if self.metric not in METRICS:
            raise ValueError(
                f"has the metric {self.metric[:40]!r}. Choose one of {', '.join(METRICS)}"
            )
        self._check_items()
        regions = max(len(regions) for item in self.items for regions in item.versions)
        for number, prediction in enumerate(self.predictions, 1):
            try:
                self._check_prediction(prediction, regions)
            except ValueError as error:
                raise ValueError(f"has a prediction, number {number}, that {error}") from None

    def _check_items(self) -> None:
        numbers = set()
        for number, versions in self.items:
            if number in numbers:
                raise ValueError(f"has two items with the number {number}")
            numbers.add(number)
            if len(versions) != len(self.conditions):
                raise ValueError(f"must have a sentence for each condition in item {number}")
            for condition, regions in zip(self.conditions, versions, strict=True):
                if len(regions) > MAX_REGIONS or not sentence_of(regions):
                    raise ValueError(
                        f"must have a word, and at most {MAX_REGIONS} regions, in the condition "
                        f"{condition[:80]!r} of item {number}"
                    )

    def _check_prediction(self, prediction: str, regions: int) -> None:
        for condition, number in regions_of(parse_formula(prediction)):
            if condition not in self.conditions:
                known = ", ".join(name[:80] for name in self.conditions)
                raise ValueError(f"names the condition {condition[:80]!r}. There are only {known}")
            if number > regions:
                raise ValueError(f"names the region {number}. There are only {regions}")

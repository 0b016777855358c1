"""The dataset in a probe task: pairs, with sets of words or templates, ratings or sentences."""

import math
from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from coablate.data.minimal_pairs import (
    MAX_MINIMAL_PAIRS,
    MAX_TEMPLATE_SENTENCES,
    MinimalPair,
    clusters_of,
    template_problem,
    template_sentences,
)
from coablate.data.pairs import MAX_RATED_CELLS, MAX_RATED_TRAITS, MAX_SET_WORDS, Pair
from coablate.data.suites import Suite
from coablate.errors import InputError, require
from coablate.nlp.inflections import forms_among
from coablate.nlp.languages import all_languages, language_choices
from coablate.plugins.probes import Candidates
from coablate.rpc.request_checks import check_count, check_name, numbered
from coablate.v1.evaluator_pb2 import ProbeTask

# Axes and their words are weighed against each other in one matrix.
_MAX_AXES = 2000
# Its square must fit a sum.
_MAX_RATING = 1e18


@dataclass(frozen=True)
class TaskDataset:
    pairs: list[Pair]
    sets: dict[str, list[str]]
    ratings: dict[str, dict[str, float]]
    axes: dict[str, tuple[str, str]]
    templates: list[str]
    minimal_pairs: list[MinimalPair]
    spellings: dict[str, str]
    language: str
    suite: Suite | None = None

    @classmethod
    def of(cls, task: ProbeTask) -> Self:
        ratings: dict[str, dict[str, float]] = defaultdict(dict)
        for rating in task.ratings:
            ratings[rating.concept][rating.trait] = rating.value
        return cls(
            [Pair(pair.concept, pair.trait) for pair in task.ratings or task.pairs],
            {word_set.name: sorted(set(word_set.terms)) for word_set in task.sets},
            dict(ratings),
            {axis.name: (axis.low, axis.high) for axis in task.axes},
            list(task.templates),
            [MinimalPair(pair.good, pair.bad) for pair in task.minimal_pairs],
            {term: word for term, word in task.words.items() if word and task.templates},
            task.language or "en",
            Suite.from_message(task.suite) if task.HasField("suite") else None,
        )

    @property
    def kind(self) -> str:
        """The kind of dataset, as a probe's `scores` names it."""
        kinds = ("suite", "minimal_pairs", "templates", "ratings", "sets")
        return next((kind for kind in kinds if getattr(self, kind)), "pairs")

    @property
    def has_traits(self) -> bool:
        """Whether it has traits to shuffle. A paradigm's items have a chance of their own."""
        return bool(self.pairs)

    @cached_property
    def clusters(self) -> dict[tuple[str, ...], int]:
        """By an item's two texts, its cluster. It is empty if each item is a sample of its own."""
        return dict(zip(self.minimal_pairs, clusters_of(self.minimal_pairs) or (), strict=False))

    @cached_property
    def sentences(self) -> list[str]:
        """The sentences that a language model must have scored. With none, vectors are read."""
        if self.suite:
            return self.suite.sentences
        if self.templates:
            return list(template_sentences(self.templates, self.pairs, self.spellings))
        return [sentence for pair in self.minimal_pairs for sentence in pair]

    @cached_property
    def concept_terms(self) -> set[str]:
        concepts = {pair.concept for pair in self.pairs}
        return (concepts - self.axes.keys()) | self._terms(sum(self.axes.values(), ()))

    @cached_property
    def trait_terms(self) -> set[str]:
        return self._terms(pair.trait for pair in self.pairs)

    def _terms(self, names: Iterable[str]) -> set[str]:
        return {term for name in set(names) for term in self.sets.get(name, [name])}

    def candidates(self, known: Set[str]) -> Candidates:
        """The pairs and words from which a probe selects.

        `known` has the terms with vectors. A set needs one of them, and an axis both ends.
        """
        sets = {name: [t for t in terms if t in known] for name, terms in self.sets.items()}
        usable = (known - sets.keys()) | {name for name, terms in sets.items() if terms}
        axes = {name for name, ends in self.axes.items() if usable >= set(ends)}
        vocabulary = (usable - self.axes.keys()) | axes
        return Candidates(
            self.pairs,
            vocabulary,
            sets=sets,
            ratings=self.ratings,
            axes=self.axes,
            templates=self.templates,
            minimal_pairs=self.minimal_pairs,
            spellings=self.spellings,
            suite=self.suite,
            forms=forms_among(self.concept_terms, self.trait_terms, self.language),
        )

    def lost_words(self, known: Set[str]) -> dict[str, list[str]]:
        """By reason, the words whose lack of a vector costs no item its place."""
        rated = {
            trait for by_trait in self.ratings.values() for trait in by_trait
        } - self.sets.keys()
        groups = {f"the set {name}": set(terms) for name, terms in self.sets.items()}
        return {
            f"left out of {group}, as too rare for a vector": lost
            for group, terms in (groups | {"the rated traits": rated}).items()
            if (lost := sorted(terms - known))
        }


def _check_sentences(task: ProbeTask) -> None:
    beside = task.ratings or task.sets or task.axes or (task.minimal_pairs and task.pairs)
    require(
        not beside and not (task.minimal_pairs and task.templates),
        "task must have either minimal_pairs alone, or templates with pairs alone.",
    )
    for name, pair in numbered(task.minimal_pairs, "task.minimal_pairs", MAX_MINIMAL_PAIRS):
        require(pair.good and pair.bad, f"{name} needs two sentences.")
    for name, template in numbered(task.templates, "task.templates"):
        check_name(template, name)
        require(not (problem := template_problem(template)), f"{name} {problem}.")
    sides = {pair.concept for pair in task.pairs}, {pair.trait for pair in task.pairs}
    require(
        math.prod(map(len, (task.templates, *sides))) <= MAX_TEMPLATE_SENTENCES,
        f"task.templates make over {MAX_TEMPLATE_SENTENCES:,} sentences.",
    )


def _check_suite(task: ProbeTask) -> None:
    others = task.pairs, task.ratings, task.sets, task.axes, task.minimal_pairs, task.templates
    require(not any(others), "task must have its suite alone.")
    try:
        Suite.from_message(task.suite).check()
    except ValueError as error:
        raise InputError(f"task.suite {error}.") from None


def check_dataset(task: ProbeTask, most_pairs: int) -> str:
    """Refuse a bad dataset, and return the kind of a good one."""
    require(
        task.language in ("", *all_languages()), f"task.language should be {language_choices()}."
    )
    if task.HasField("suite"):
        _check_suite(task)
        return "suite"
    if task.minimal_pairs or task.templates:
        _check_sentences(task)
    if task.minimal_pairs:
        return "minimal_pairs"
    require(not (task.pairs and task.ratings), "task has both pairs and ratings. Send one.")
    check_count(task.pairs, "task.pairs", most_pairs, least=not task.ratings)
    check_count(task.ratings, "task.ratings", MAX_RATED_CELLS)
    dataset = TaskDataset.of(task)
    for name, pair in numbered(dataset.pairs, "task.ratings" if task.ratings else "task.pairs"):
        require(pair.concept, f"{name}.concept is empty.")
        require(pair.trait, f"{name}.trait is empty.")
    for name, axis in numbered(task.axes, "task.axes", _MAX_AXES):
        require(axis.low and axis.high and axis.low != axis.high, f"{name} needs two ends.")
    for name, word_set in numbered(task.sets, "task.sets", MAX_SET_WORDS):
        check_name(word_set.name, f"{name}.name")
        check_count(word_set.terms, f"{name}.terms", MAX_SET_WORDS)
        require(word_set.terms and all(word_set.terms), f"{name}.terms must have words.")
        for term in word_set.terms:
            check_name(term, f"{name}.terms")
    concepts, traits = (set(side) for side in zip(*dataset.pairs, strict=True))
    require(
        sum(map(len, dataset.sets.values())) <= MAX_SET_WORDS,
        f"task.sets has over {MAX_SET_WORDS:,} words.",
    )
    require(
        len(dataset.sets.keys() - concepts) == len(task.sets),
        "task.sets must have names that differ from each other, and from the concepts.",
    )
    require(
        len(dataset.axes.keys() & dataset.ratings.keys()) == len(task.axes),
        "task.axes must name concepts of task.ratings, each once.",
    )
    if dataset.kind == "sets":
        require(
            len(dataset.sets) == 2 and traits == dataset.sets.keys(),
            "task.sets must have two sets, which are the traits of task.pairs.",
        )
    if dataset.sets or dataset.ratings:
        require(
            len(dataset.concept_terms) * len(dataset.trait_terms) <= MAX_RATED_CELLS,
            f"task's concepts times its traits' words are over {MAX_RATED_CELLS:,}.",
        )
    if dataset.kind == "ratings":
        require(
            len(traits) <= MAX_RATED_TRAITS, f"task.ratings has over {MAX_RATED_TRAITS} traits."
        )
        require(len(set(dataset.pairs)) == len(dataset.pairs), "task.ratings has a pair twice.")
        for name, rating in numbered(task.ratings, "task.ratings", MAX_RATED_CELLS):
            require(abs(rating.value) < _MAX_RATING, f"{name}.value must be a finite number.")
    return dataset.kind

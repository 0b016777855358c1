"""The kind of dataset that has a number for each concept and trait."""

import hashlib
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from coablate.data.pairs import Pair
from coablate.errors import require
from coablate.store.artifacts import file_digest
from coablate.v1.evaluator_pb2 import Axis, ProbeTask, Rating
from coablate_flows.inputs.datasets.kinds import Wording
from coablate_flows.inputs.datasets.pairs import ProbedDataset
from coablate_flows.inputs.datasets.ratings.files import RatingsKeys, read_ratings
from coablate_flows.inputs.datasets.ratings.means import Ratings
from coablate_flows.inputs.datasets.sources import DatasetSource, source_of
from coablate_flows.inputs.datasets.terms import TableCapitals, with_capitals
from coablate_flows.inputs.datasets.word_sets.files import WordSet, read_word_sets
from coablate_flows.inputs.listings import Listing
from coablate_flows.inputs.sheets import column_name

_AXIS = re.compile(r"([^-–—/]+?) ?[-–—/] ?([^-–—/]+)")
_LEAST_CONCEPTS = 3


@dataclass(frozen=True, kw_only=True)
class RatingsDataset(ProbedDataset):
    """A dataset of ratings. Its `pairs` have each concept with its most highly rated trait.

    The low end of an axis has the trait that is rated lowest. `asked` has all the other traits.
    """

    kind = "ratings"
    own_probes = ("ratings",)
    has_own_traits = False
    wording: ClassVar[Wording] = Wording(
        chance="each concept gets another concept's ratings",
        shuffled="shuffled ratings",
        meeting="a rated concept meets any rated trait",
        variance="taken from 200 bootstrap samples of them",
        states="A dataset of ratings says how strongly people link each concept with each trait",
        gives="rates <i>{traits}</i> highest for <i>{concept}</i>",
        own_trait="<i>{traits}</i>",
        trait_heading="rated highest",
        scores={"ratings": "The correlation itself is {}."},
        lift="Pearson's correlation of the ratings with the cosines, once each concept's and each "
        "trait's mean is taken from both",
        concept_lift="Pearson's correlation of its own ratings with its cosines, once each "
        "concept's and each trait's mean is taken from both",
    )

    # By concept and trait.
    ratings: dict[str, dict[str, float]]
    # The low and the high end of each concept that is an axis.
    axes: dict[str, tuple[str, str]]
    # By name, the traits and ends that are sets of words.
    sets: dict[str, WordSet]
    # Of the ratings alone, without any further file.
    ratings_digest: str = ""

    @property
    def source(self) -> DatasetSource | None:
        return source_of(self.ratings_digest)

    @classmethod
    def read(
        cls, path: Path, keys: RatingsKeys, encoding: str = "utf-8", sets_file: Path | None = None
    ) -> Self:
        return cls.of(read_ratings(path, keys, encoding), path, keys, encoding, sets_file)

    @classmethod
    def of(
        cls, read: Ratings, path: Path, keys: RatingsKeys, encoding: str, sets_file: Path | None
    ) -> Self:
        means, capitals, notices = read.means, read.capitals, list(read.notices)
        concepts = {concept for concept, _ in means}
        ends = _axes(path, concepts, keys.axes, notices)
        names = {trait for _, trait in means}.union(*ends.values())
        known = read_word_sets(sets_file, encoding) if sets_file else {}
        as_set = {
            name: known[column_name(name)].named_apart_from(concepts)
            for name in names
            if column_name(name) in known
        }
        require(
            as_set or not sets_file,
            f"No trait or end of an axis in {path} is a set of {sets_file}. Delete `sets`.",
        )
        label = {name: as_set[name].name if name in as_set else name for name in names}
        sets = {word_set.name: word_set for word_set in as_set.values()}
        axes = {c: (label[low], label[high]) for c, (low, high) in ends.items()}
        ratings: dict[str, dict[str, float]] = defaultdict(dict)
        for (concept, trait), mean in means.items():
            ratings[concept][label[trait]] = mean
        traits = sorted({label[trait] for _, trait in means})
        _check_size(path, len(concepts), len(traits))
        _check_overlap(path, ratings)

        def words(name: str) -> list[str]:
            return list(sets[name].words) if name in sets else [name]

        pairs = set()
        for concept, by_trait in ratings.items():
            others = sorted(
                by_trait.keys() - {*axes.get(concept, [concept])} or by_trait,
                key=lambda t: (-by_trait[t], t),
            )
            sides = (
                zip(axes[concept], (others[-1], others[0]), strict=True)
                if concept in axes
                else [(concept, others[0])]
            )
            pairs |= {Pair(c, t) for end, trait in sides for c in words(end) for t in words(trait)}
        every = {word for trait in traits for word in words(trait)}
        some = min({c for c, _ in pairs} - every or every)
        digests = [file_digest(file) for file in (path, keys.join, sets_file) if file]
        of_sets = with_capitals(typed for word_set in sets.values() for typed in word_set.typed)
        return cls(
            pairs=sorted(pairs),
            asked=[Pair(some, word) for word in sorted(every)],
            digest=hashlib.sha256(" ".join(digests).encode()).hexdigest()
            if digests[1:]
            else digests[0],
            ratings_digest=digests[0],
            capitals=TableCapitals(of_sets | capitals, {*of_sets, *read.case_sensitive}),
            notices=notices,
            ratings=dict(ratings),
            axes=axes,
            sets=sets,
        )

    def as_task(self) -> ProbeTask:
        return ProbeTask(
            ratings=[
                Rating(concept=concept, trait=trait, value=value)
                for concept, by_trait in self.ratings.items()
                for trait, value in by_trait.items()
            ],
            axes=[Axis(name=c, low=low, high=high) for c, (low, high) in sorted(self.axes.items())],
            sets=[self.sets[name].message() for name in sorted(self.sets)],
        )

    def shuffled_terms(self) -> tuple[list[str], list[str]]:
        return sorted({c for c, _ in self.pairs}), sorted({t for _, t in self.asked})

    def concept_words(self, concept: str) -> list[str]:
        return [w for end in self.axes.get(concept, ()) for w in self.trait_words(end)] or [concept]

    def trait_words(self, trait: str) -> list[str]:
        return list(self.sets[trait].words) if trait in self.sets else [trait]

    def ratings_of(self, concept: str) -> dict[str, float]:
        return self.ratings[concept]


def _axes(
    path: Path, concepts: set[str], wanted: bool | None, notices: list[str]
) -> dict[str, tuple[str, str]]:
    """The concepts that are axes, with their ends.

    A hyphen alone does not make an axis, as `t-shirt` shows.
    """
    matches = filter(None, map(_AXIS.fullmatch, sorted(concepts)))
    found = {match[0]: (match[1], match[2]) for match in matches if match[1] != match[2]}
    are_axes = 2 * len(found) > len(concepts) if wanted is None else wanted
    if found and are_axes:
        spelt: dict[tuple[str, str], str] = {}
        for name, ends in found.items():
            require(
                spelt.setdefault(ends, name) == name,
                f"{path} has one axis as both {spelt[ends]!r} and {name!r}. Spell them alike.",
            )
        name, (low, high) = next(iter(found.items()))
        notices.append(
            f"{len(found):,} of its {len(concepts):,} concepts are read as axes. In {name}, a low "
            f"rating stands for {low} and a high one for {high}"
        )
    elif found and wanted is None:
        listed = Listing("these concepts are read as terms", list(found)).brief(10)
        notices.append(f"{listed}. If they are axes, set `axes: true` in the study")
    return found if are_axes else {}


def _check_overlap(path: Path, ratings: dict[str, dict[str, float]]) -> None:
    """Refuse ratings in which the concepts share too few traits.

    Otherwise the concepts' and the traits' means leave nothing, and every model scores 0.
    """
    concepts = Counter(trait for by_trait in ratings.values() for trait in by_trait)
    require(
        any(sum(concepts[trait] > 1 for trait in by_trait) > 1 for by_trait in ratings.values()),
        f"{path} rates each concept on traits of its own, but the correlation compares concepts "
        "on the same traits. Add those ratings, or give the file as a dataset of pairs.",
    )


def _check_size(path: Path, concepts: int, traits: int) -> None:
    require(
        concepts >= _LEAST_CONCEPTS and traits > 1,
        f"{path} rates too little: the correlation needs {_LEAST_CONCEPTS} concepts and 2 traits, "
        f"and it has {concepts:,} and {traits:,}. Add more.",
    )

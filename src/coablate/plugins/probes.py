"""The interface of a probe: it selects items from a dataset, and scores a model on them."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from coablate.data.blends import Blend
from coablate.data.minimal_pairs import MinimalPair
from coablate.data.pairs import Pair, traits_by_concept
from coablate.data.suites import Suite, sentence_of
from coablate.data.triples import SYSTEMS
from coablate.data.vectors import Matrix, Vectors, rows, unit_rows
from coablate.errors import SetupError
from coablate.plugins.registry import Details, Function, Plugin, Registry
from coablate.plugins.sentence_models import SentenceModel

_NEEDS = ("vectors", "contexts", "nouns", "sentences")
_EXPLAINABLE = "both `smooth` and `itemwise`"
# The kinds of dataset that only a language model can be asked about.
SENTENCE_KINDS = ("minimal_pairs", "templates", "suite")
_KINDS = ("pairs", "sets", "ratings", *SENTENCE_KINDS)


class Item(NamedTuple):
    """One thing that is scored. A negative example is not `related`."""

    concept: str
    trait: str
    related: bool = True


@dataclass(frozen=True)
class Candidates:
    """The pairs and words from which a probe selects its items."""

    pairs: Sequence[Pair]
    # The terms that have a vector in every model.
    vocabulary: Set[str]
    drop_self_paired_classes: bool = False
    # For a probe that needs them: nouns to draw negative examples from.
    nouns: Set[str] = frozenset()
    seed: int = 0
    # The number of splits into folds that a classifier's score is averaged over.
    repeats: int = 1
    # The probe's own options.
    options: Any = None
    # By name, the words with vectors of each trait, or end of an axis, that is a set of words.
    sets: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # By concept and trait. `pairs` then has every pair with a rating.
    ratings: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    # The low and the high end of each concept that is an axis.
    axes: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # For a language model: the sentences that `pairs` are put into, or else pairs of sentences.
    templates: Sequence[str] = ()
    minimal_pairs: Sequence[MinimalPair] = ()
    # How a term is written in a template, where that is not the term itself.
    spellings: Mapping[str, str] = field(default_factory=dict)
    # By a concept's word, the trait words that are its plural or singular.
    forms: Mapping[str, Set[str]] = field(default_factory=dict)
    # For a language model, in place of `pairs`.
    suite: Suite | None = None

    def by_suite_item(self) -> "Selection":
        """The suite's items, each with its number as `concept` and first sentence as `trait`."""
        assert self.suite
        items = self.suite.items
        return Selection(self, [Item(str(n), sentence_of(versions[0])) for n, versions in items])

    def by_minimal_pair(self) -> "Selection":
        """One item for each minimal pair.

        An item's `concept` is its good sentence, and its `trait` the bad one. Equal pairs count
        once.
        """
        return Selection(self, [Item(*pair) for pair in dict.fromkeys(self.minimal_pairs)])

    def same_as(self, concept: str) -> list[str]:
        """The traits that are the concept itself: its word or its ends in any form, or a set of
        only those."""
        same = list(self.axes.get(concept, [concept]))
        same += [form for word in same for form in self.forms.get(word, ())]
        return same + [name for name, words in self.sets.items() if self.is_all_of(concept, words)]

    def is_all_of(self, concept: str, words: Sequence[str]) -> bool:
        """Whether a set has no word but the concept, in some form."""
        forms = self.forms.get(concept, ())
        return bool(words) and all(word == concept or word in forms for word in words)

    def by_pair(self) -> "Selection":
        """One item for each pair, whether or not its words have vectors."""
        # Sorted, so that the order of a file's rows cannot change the folds.
        selection = Selection(self, [Item(*pair) for pair in sorted(set(self.pairs))])
        self_paired = {item.trait for item in selection.items if item.concept == item.trait}
        # With its other pairs too, which would otherwise be set against a trait that it has.
        own_traits = self_paired | {c for c, t in self.pairs if t in self.forms.get(c, ())}
        selection.leave_out("the concept is its own trait", lambda i: i.concept in own_traits)
        if self.drop_self_paired_classes:
            selection.leave_out(
                "the class has a concept that is its own trait", lambda i: i.trait in self_paired
            )
        return selection

    def by_concept(self) -> "Selection":
        """One item for each concept: its pairs share a vector, and are no independent samples."""
        selection = self.by_pair()
        selection.leave_out_rare("concept")
        selection.leave_out_rare("trait")
        selection.leave_out_whole_sets()
        dropped = {t for c, t in self.pairs if self.drop_self_paired_classes and c == t}
        selection.rivals = sorted({t for _, t in self.pairs if t in self.vocabulary} - dropped)
        if len(selection.rivals) < 2:
            return selection.skip("under 2 of its traits have vectors")
        labels, rivals = Counter(item.concept for item in selection.items), set(selection.rivals)
        selection.leave_out(
            "the concept has every trait, so none can be set against its own",
            lambda item: labels[item.concept] == len(rivals - {*self.same_as(item.concept)}),
        )
        trait_sets = traits_by_concept(Pair(item.concept, item.trait) for item in selection.items)
        if len(trait_sets) < 2:
            return selection.skip(
                "under 2 of its concepts have vectors, a trait with one, and a rival trait"
            )
        selection.trait_sets = trait_sets
        selection.items = [
            Item(concept, "|".join(sorted(trait_sets[concept]))) for concept in trait_sets
        ]
        return selection


@dataclass
class Selection:
    """The items on which one probe scores every model. A skipped probe has none."""

    candidates: Candidates
    items: list[Item]
    left_out: list[tuple[Item, str]] = field(default_factory=list)
    skipped_because: str = ""
    # Where an item is a concept with all its traits: the traits that are compared, and by
    # concept, its own among them.
    rivals: list[str] = field(default_factory=list)
    trait_sets: dict[str, set[str]] = field(default_factory=dict)

    @property
    def traits(self) -> list[str]:
        """The traits that are the columns of `own` and of a model's cosines."""
        return self.rivals or sorted({item.trait for item in self.items})

    @property
    def own(self) -> NDArray[np.bool_]:
        """By item and trait, whether the item's concept has the trait."""
        has = self.trait_sets or traits_by_concept(Pair(c, t) for c, t, yes in self.items if yes)
        return self._marking(has.get(item.concept, ()) for item in self.items)

    @property
    def itself(self) -> NDArray[np.bool_]:
        """By item and trait, whether the two are one word, as `olive` may be. That is no rival."""
        return self._marking(self.candidates.same_as(item.concept) for item in self.items)

    @property
    def blend(self) -> Blend:
        concepts, given = [item.concept for item in self.items], self.candidates
        return Blend.of(concepts, self.traits, given.sets, given.axes, given.forms)

    def _marking(self, by_item: Iterable[Iterable[str]]) -> NDArray[np.bool_]:
        columns = {trait: column for column, trait in enumerate(self.traits)}
        marked = np.zeros((len(self.items), len(columns)), bool)
        for row, words in enumerate(by_item):
            for word in words:
                if word in columns:
                    marked[row, columns[word]] = True
        return marked

    def leave_out(self, reason: str, condition: Callable[[Item], bool]) -> None:
        self.left_out += [(item, reason) for item in self.items if condition(item)]
        self.items = [item for item in self.items if not condition(item)]

    def leave_out_rare(self, role: str) -> None:
        """Leave out each pair whose `concept`, or whose `trait`, lacks a vector."""
        known = self.candidates.vocabulary
        self.leave_out(
            f"the {role} is too rare for a vector", lambda item: getattr(item, role) not in known
        )

    def leave_out_whole_sets(self) -> None:
        """Leave out each concept that is all of an attribute set.

        A set is taken without the concept's own word, and so must have another.
        """
        given = self.candidates
        self.leave_out(
            "the concept is all of an attribute set",
            lambda item: any(
                given.is_all_of(item.concept, word_set) for word_set in given.sets.values()
            ),
        )

    def skip(self, reason: str) -> Self:
        self.leave_out("the probe is skipped", lambda item: True)
        self.skipped_because = reason
        return self

    def with_traits_of(self, donors: Sequence[Item]) -> Self:
        """A copy in which the related items, in order, take the traits of the donors."""
        taken = dict(zip((item for item in self.items if item.related), donors, strict=True))
        sets = self.trait_sets
        return replace(
            self,
            items=[item._replace(trait=taken.get(item, item).trait) for item in self.items],
            trait_sets=sets and {a.concept: sets[b.concept] for a, b in taken.items()},
        )


@dataclass(frozen=True)
class WordModel:
    """One trained model's vectors, by the dataset's terms."""

    vectors: Vectors
    # The traits' output vectors, for a probe that needs `contexts`.
    contexts: Vectors

    def cosines(self, selection: Selection, contexts: bool = False) -> Matrix:
        """By item and trait, the cosine of the concept with the trait, or its output vector.

        For a set of words it is their mean cosine, and for an axis the difference between its ends.
        """
        blend = selection.blend
        return blend.cosines(self.word_cosines(blend.concept_words, blend.trait_words, contexts))

    def word_cosines(
        self, concepts: Sequence[str], traits: Sequence[str], contexts: bool
    ) -> Matrix:
        """The cosine of each word of a concept with each word of a trait."""
        of_traits = unit_rows(self.contexts if contexts else self.vectors, traits)
        return unit_rows(self.vectors, concepts) @ of_traits.T

    def nearness(self, selection: Selection) -> Matrix:
        """How near each item's concept is to each trait, as every kind of model gives it."""
        return self.cosines(selection)

    def cosine_gradient(
        self, selection: Selection, weights: Matrix, contexts: bool = False
    ) -> "WordModel":
        """The gradient of the sum of `weights` times `cosines`, with respect to each vector."""
        gradient, blend = WordModel({}, {}), selection.blend
        concepts = self.vectors, blend.concept_words, gradient.vectors
        weights = blend.word_gradient(weights)
        traits = (
            (self.contexts, blend.trait_words, gradient.contexts)
            if contexts
            else (self.vectors, blend.trait_words, gradient.vectors)
        )
        for (vectors, terms, sums), (other, other_terms, _), by_term in [
            (concepts, traits, weights),
            (traits, concepts, weights.T),
        ]:
            pull, unit = by_term @ unit_rows(other, other_terms), unit_rows(vectors, terms)
            lengths = np.linalg.norm(rows(vectors, terms), axis=1, keepdims=True)
            # Only a turn changes a cosine, and a longer vector is harder to turn.
            turns = (pull - unit * (pull * unit).sum(axis=1, keepdims=True)) / lengths.clip(1e-30)
            for term, turn in zip(terms, turns, strict=True):
                sums[term] = sums.get(term, 0) + turn
        return gradient


ProbedModel = WordModel | SentenceModel


class Score(NamedTuple):
    """A probe's result on one model. The evaluator adds the baseline `shuffled` if it is absent."""

    score: float
    per_item: list[float]
    baselines: dict[str, float]
    # A short cut for an `itemwise` probe: by item and by each distinct `item.trait` in sorted
    # order, what the item would score with that trait.
    by_label: Matrix | None = None


# Takes a selection, a model and a number to draw folds by. The function that it returns takes a
# trait for each item, fits the probe on those, and returns each item's score.
Refit = Callable[[Selection, Any, int], Callable[[NDArray[np.str_]], Matrix]]
# Takes a selection, a model and a weight for each item. It returns the gradient of the weighted sum
# of the items' scores, in the shape of a model.
Gradient = Callable[[Selection, Any, Matrix], Any]
# Gives two matrices with a row for each item: one from the model, and one from the dataset alone.
# The lift is that of the rows' mean dot product, and chance shuffles the rows of the second.
Sides = Callable[[Selection, Any], tuple[Matrix, Matrix]]
# Takes a selection and a language model. It returns what each item would score by chance.
Chance = Callable[[Selection, SentenceModel], Matrix]
# Takes a selection, its cosines, and a concept or else "". It returns a number, with its derivative
# by each of the cosines.
Explained = Callable[[Selection, Matrix, str], tuple[float, Matrix]]


@dataclass(kw_only=True)
class ProbePlugin(Plugin):
    kind = "probe"

    # Some of `vectors`, `contexts` (the traits' output vectors) and `nouns` (WordNet's). With
    # `sentences` alone, it gets a SentenceModel.
    needs: Sequence[str] = ("vectors",)
    # A report's finding rests on the study's probe with the lowest.
    precedence: int = 100
    decimals: int = 3
    select: Callable[[Candidates], Selection] = Candidates.by_concept
    # The largest value that a vector may hold in a short call, which cannot be cancelled.
    max_value: int = 10**9
    # The kinds of dataset that it scores: some of `pairs`, `sets` and `ratings`, or of
    # SENTENCE_KINDS.
    scores: Sequence[str] = ("pairs",)
    # With any of these three it answers the three questions, for which the traits are shuffled.
    # `itemwise` promises that an item's score depends on no other item's traits.
    itemwise: bool = False
    refit: Refit | None = None
    sides: Sides | None = None
    # With `sides`: the lift's interval comes from a bootstrap of the items.
    bootstrap: bool = False
    # In place of the three questions, each item's word is set against words of like frequency.
    by_word: bool = False
    # With it, an accuracy answers `knows` for a dataset without traits, such as minimal pairs.
    chance: Chance | None = None
    # `explain` needs a score that is a smooth function of the vectors. It finds the gradient by
    # moving each number of each vector in turn, unless `gradient` gives it. A probe of language
    # models must give it.
    smooth: bool = False
    gradient: Gradient | None = None
    # For a `smooth` probe that is not `itemwise`: the number that `explain` takes for its lift.
    explained: Explained | None = None

    @property
    def has_lift(self) -> bool:
        return self.itemwise or self.by_word or bool(self.refit or self.sides)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.name in SYSTEMS:
            raise SetupError(f"{self.name} is the name of a system for triples. Rename your probe.")
        if not set(self.needs) <= set(_NEEDS):
            raise SetupError(f"The probe {self.name} must list its needs from {', '.join(_NEEDS)}.")
        if not (self.scores and set(self.scores) <= set(_KINDS)):
            raise SetupError(f"The probe {self.name} must score some of {', '.join(_KINDS)}.")
        if {kind in SENTENCE_KINDS for kind in self.scores} != {
            need == "sentences" for need in self.needs or ["vectors"]
        }:
            raise SetupError(
                f"The probe {self.name} must need sentences if it scores "
                f"{' or '.join(SENTENCE_KINDS)}, and only then."
            )
        if self.has_lift and "nouns" in self.needs:
            raise SetupError(f"The probe {self.name} scores other nouns, so it can have no lift.")
        if self.smooth and "sentences" in self.needs and not self.gradient:
            raise SetupError(f"To be `smooth`, the probe {self.name} must have a `gradient`.")
        # Without traits there is nothing to shuffle, and the mean of the items is explained.
        is_by_item = self.itemwise or set(self.scores) <= {"minimal_pairs", "suite"}
        can_explain = self.smooth and (is_by_item or self.explained)
        if (self.smooth or self.gradient or self.explained) and not can_explain:
            raise SetupError(f"To have a gradient, the probe {self.name} must be {_EXPLAINABLE}.")
        if self.decimals not in range(16):
            raise SetupError(f"The probe {self.name} must have from 0 to 15 decimals.")

    def facts(self, options: Any) -> dict[str, Any]:
        shown = {"precedence": self.precedence, "decimals": self.decimals}
        offered = {"lift": self.has_lift, "gradient": self.smooth, "by_word": self.by_word}
        offered["chance"] = bool(self.chance)
        offers = [name for name, is_offered in offered.items() if is_offered]
        return {"needs": self.needs, "offers": offers, "scores": self.scores, **shown}


class _ProbeDetails(Details, total=False):
    needs: Sequence[str]
    precedence: int
    decimals: int
    select: Callable[[Candidates], Selection]
    max_value: int
    itemwise: bool
    refit: Refit
    smooth: bool
    gradient: Gradient
    scores: Sequence[str]
    sides: Sides
    bootstrap: bool
    by_word: bool
    chance: Chance
    explained: Explained


PROBES = Registry(ProbePlugin)


def probe(name: str, **details: Unpack[_ProbeDetails]) -> Callable[[Function], Function]:
    """Register a function of a Selection and a model as a probe.

    It returns one number for each item, higher for more knowledge, or else a whole Score.
    `ProbePlugin` and `Plugin` explain the keyword arguments.
    """
    return PROBES.decorator(name, **details)

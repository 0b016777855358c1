"""The test against decoys: would random words in the traits' places do as well as the traits?

Shuffling the concepts cannot tell. If instruments and weapons lie apart, then almost any word is
nearer to one group than to the other.
"""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from coablate.data.blends import Blend
from coablate.data.minimal_pairs import filled
from coablate.data.vectors import Matrix, Vectors, unit_rows
from coablate.plugins import SentenceModel
from coablate.plugins.probes import ProbedModel, ProbePlugin, Selection, WordModel
from coablate.plugins.registry import Chosen
from coablate_evaluator.statistics.lifts import standard_lift

# Once so many draws have done as well, p is known closely enough (Besag and Clifford 1991).
_ENOUGH_AS_GOOD = 50
_ROUNDING_ERROR = 1e-9

# Takes the word that stands in each trait word's place, and gives the model that reads it so.
Recast = Callable[[Mapping[str, str]], ProbedModel]


def reads_traits(probe: Chosen[ProbePlugin], selection: Selection, model: ProbedModel) -> bool:
    """Whether the probe needs the traits' vectors. A classifier may take them as mere labels."""
    if not (probe.plugin.refit and isinstance(model, WordModel)):
        return True
    concepts = WordModel(
        {item.concept: model.vectors[item.concept] for item in selection.items}, {}
    )
    try:
        standard_lift(probe, selection, concepts)
    except KeyError:
        return True
    return False


class _FixedSelection(Selection):
    """A selection whose items stay as they are, so that a thousand draws can share its matrices."""

    @cached_property
    def _matrices(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        return super().own, super().itself

    @property
    def own(self) -> NDArray[np.bool_]:
        # A copy, since a lab's probe may write to it.
        return self._matrices[0].copy()

    @property
    def itself(self) -> NDArray[np.bool_]:
        return self._matrices[1].copy()

    @cached_property
    def blend(self) -> Blend:
        return super().blend


def p_against_decoys(
    probe: Chosen[ProbePlugin],
    selection: Selection,
    models: Sequence[ProbedModel],
    decoys: Mapping[str, Sequence[str]],
    draws: int,
) -> float | None:
    """The share of the draws of decoys that do as well as the traits, or None without decoys.

    `models` has one for each seed. Real traits lie nearer to each other than random words do, which
    makes their lift smaller and steadier, so each lift is taken over its standard error.
    """
    selection = _FixedSelection(**vars(selection))
    pools = {word: decoys.get(word, ()) for word in selection.blend.trait_words}
    if not any(pools.values()):
        return None
    recast = _recasting(selection, models)
    observed = standard_lift(probe, selection, recast({word: word for word in pools}))
    as_good = 0
    for done, cast in enumerate(_casts(pools, draws, selection.candidates.seed), 1):
        as_good += standard_lift(probe, selection, recast(cast)) >= observed - _ROUNDING_ERROR
        if as_good == _ENOUGH_AS_GOOD:
            return as_good / done
    return (1 + as_good) / (1 + draws)


def _casts(pools: Mapping[str, Sequence[str]], draws: int, seed: int) -> Iterator[dict[str, str]]:
    """Random casts, in each of which every trait word has a different word in its place.

    A trait word is as likely to be drawn as any of its decoys, so the test holds however few those
    are.
    """
    chance = np.random.default_rng(seed)
    options = {word: [word, *pool] for word, pool in pools.items()}
    sizes = list(map(len, options.values()))
    for _ in range(draws):
        cast, taken = {}, set[str]()
        for (word, decoys), place in zip(options.items(), chance.integers(sizes), strict=True):
            # No other word has this one among its options, so the search ends.
            while decoys[place] in taken:
                place = chance.integers(len(decoys))
            cast[word] = decoys[place]
            taken.add(decoys[place])
        yield cast


def _recasting(selection: Selection, models: Sequence[ProbedModel]) -> Recast:
    """A function that gives the model with a cast of decoys in it.

    The seeds' models are pooled, so that a draw is scored once however many they are.
    """
    word_models = [model for model in models if isinstance(model, WordModel)]
    if word_models:
        return _recasting_words(selection, word_models)
    return _recasting_sentences(selection, [m for m in models if isinstance(m, SentenceModel)])


class _UnitRows:
    """Vectors at length 1, in one matrix."""

    def __init__(self, vectors: Vectors) -> None:
        self._rows = {word: row for row, word in enumerate(vectors)}
        self._matrix = unit_rows(vectors, vectors) if vectors else np.empty((0, 0))

    def of(self, words: Sequence[str]) -> Matrix:
        return self._matrix[[self._rows[word] for word in words]]


@dataclass(frozen=True)
class _RecastWords(WordModel):
    """A model with decoys in the places of its trait words.

    A word that is both a concept and a trait is replaced in its cosines as a trait alone.
    """

    cast: Mapping[str, str]
    unit_vectors: _UnitRows
    unit_contexts: _UnitRows

    def word_cosines(
        self, concepts: Sequence[str], traits: Sequence[str], contexts: bool
    ) -> Matrix:
        of_traits = self.unit_contexts if contexts else self.unit_vectors
        return self.unit_vectors.of(concepts) @ of_traits.of([self.cast[t] for t in traits]).T


def _joined(by_seed: Sequence[Vectors]) -> Vectors:
    """Each word's vectors end to end, so that a cosine is about the mean over the seeds."""
    shared = set.intersection(*map(set, by_seed))
    return {word: np.concatenate([vectors[word] for vectors in by_seed]) for word in shared}


def _recasting_words(selection: Selection, models: Sequence[WordModel]) -> Recast:
    vectors, contexts = _joined([m.vectors for m in models]), _joined([m.contexts for m in models])
    units, concepts = (_UnitRows(vectors), _UnitRows(contexts)), set(selection.blend.concept_words)

    def recast(cast: Mapping[str, str]) -> WordModel:
        new_vectors = {
            trait: vectors[word] for trait, word in cast.items() if trait not in concepts
        }
        new_contexts = {trait: contexts[word] for trait, word in cast.items() if word in contexts}
        return _RecastWords(
            ChainMap(new_vectors, vectors),  # type: ignore[arg-type]
            ChainMap(new_contexts, contexts),  # type: ignore[arg-type]
            cast,
            *units,
        )

    return recast


def _recasting_sentences(selection: Selection, models: Sequence[SentenceModel]) -> Recast:
    spellings = selection.candidates.spellings
    concepts = [spellings.get(item.concept, item.concept) for item in selection.items]
    frames = list(product(selection.candidates.templates, concepts))
    scores: dict[str, list[float]] = {}

    def sentences(word: str) -> list[str]:
        return [
            filled(template, concept, spellings.get(word, word)) for template, concept in frames
        ]

    of_traits = {trait: sentences(trait) for trait in selection.traits}

    def recast(cast: Mapping[str, str]) -> SentenceModel:
        given: dict[str, float] = {}
        for trait, word in cast.items():
            if word not in scores:
                scores[word] = np.mean([m.of(sentences(word)) for m in models], axis=0).tolist()
            given.update(zip(of_traits[trait], scores[word], strict=True))
        return SentenceModel(given)

    return recast

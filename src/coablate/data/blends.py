"""How cosines between words add up to those between concepts and traits of several words."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple, Self

import numpy as np

from coablate.data.vectors import Matrix


class Blend(NamedTuple):
    """How the cosines of words make those of concepts and traits.

    A trait may be a set of words, and a concept an axis whose ends are words or sets.
    """

    concept_words: list[str]
    trait_words: list[str]
    # By concept and concept word, the word's weight. None if each concept is its one word.
    ends: Matrix | None
    # By trait word and trait, whether the trait has the word. None if each trait is its one word.
    members: Matrix | None
    # By concept word, the trait words that are its plural or singular.
    forms: Mapping[str, Set[str]]

    @classmethod
    def of(
        cls,
        concepts: Sequence[str],
        traits: Sequence[str],
        sets: Mapping[str, Sequence[str]],
        axes: Mapping[str, tuple[str, str]],
        forms: Mapping[str, Set[str]],
    ) -> Self:
        def mean_of(name: str, weight: float) -> list[tuple[str, float]]:
            words = sets.get(name, [name])
            return [(word, weight / len(words)) for word in words]

        concept_words, ends, trait_words, members = list(concepts), None, list(traits), None
        if axes:
            concept_words, ends = _weights(
                [
                    mean_of(axes[c][0], -1) + mean_of(axes[c][1], 1) if c in axes else [(c, 1)]
                    for c in concepts
                ]
            )
        if sets:
            trait_words, held = _weights([[(w, 1) for w in sets.get(t, [t])] for t in traits])
            members = held.T
        return cls(concept_words, trait_words, ends, members, forms)

    def cosines(self, of_words: Matrix) -> Matrix:
        """The cosines by concept and trait, from those by concept word and trait word."""
        if self.members is not None:
            counted, sizes = self._counted(self.members)
            of_words = (of_words * counted) @ self.members / sizes
        return of_words if self.ends is None else self.ends @ of_words

    def word_gradient(self, gradient: Matrix) -> Matrix:
        """A gradient by concept and trait, as one by concept word and trait word."""
        gradient = gradient if self.ends is None else self.ends.T @ gradient
        if self.members is None:
            return gradient
        counted, sizes = self._counted(self.members)
        return (gradient / sizes) @ self.members.T * counted

    def _counted(self, members: Matrix) -> tuple[Matrix, Matrix]:
        """The words that count for each concept.

        A set that holds the concept's own word, in any form, is taken without it.
        """
        counted = (np.array(self.concept_words)[:, None] != self.trait_words).astype(np.float64)
        for row, word in enumerate(self.concept_words):
            if word in self.forms:
                counted[row, np.isin(self.trait_words, list(self.forms[word]))] = 0
        return counted, (counted @ members).clip(1)


def _weights(rows: Sequence[Sequence[tuple[str, float]]]) -> tuple[list[str], Matrix]:
    words = sorted({word for row in rows for word, _ in row})
    columns, matrix = {word: n for n, word in enumerate(words)}, np.zeros((len(rows), len(words)))
    for number, row in enumerate(rows):
        for word, weight in row:
            matrix[number, columns[word]] += weight
    return words, matrix

"""Which traits each concept of a `PairSet` is paired with."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from coablate.v1.text_pb2 import PairSet, Term


class Pairing(NamedTuple):
    """Some concepts that are all paired with the same traits. Large norms make millions so."""

    concepts: list[Term]
    traits: list[Term]


def is_one_word(concept: Term, trait: Term) -> bool:
    """Whether two terms are forms of one word, as `door` and `doors` are. That is no meeting."""
    return len(concept.tokens) == len(trait.tokens) and all(
        not set(one.keys).isdisjoint(other.keys)
        for one, other in zip(concept.tokens, trait.tokens, strict=True)
    )


def pairings_of(*datasets: PairSet) -> Iterator[Pairing]:
    """A dataset's pairings. A concept is in only one of them."""
    for dataset in datasets:
        yield from _crossed(dataset) if dataset.crossed else _as_listed(dataset)


def _as_listed(dataset: PairSet) -> Iterable[Pairing]:
    by_concept: dict[bytes, Pairing] = {}
    for pair in dataset.pairs:
        pairing = by_concept.setdefault(_identity(pair.concept), Pairing([pair.concept], []))
        pairing.traits.append(pair.trait)
    return by_concept.values()


def _crossed(dataset: PairSet) -> Iterator[Pairing]:
    concepts = {_identity(pair.concept): pair.concept for pair in dataset.pairs}.values()
    traits = list({_identity(pair.trait): pair.trait for pair in dataset.pairs}.values())
    beginning_with = defaultdict(list)
    for number, trait in enumerate(traits):
        for key in trait.tokens[0].keys:
            beginning_with[key].append(number)
    # By the numbers of the traits that are their own forms. Most concepts have none.
    by_own_forms = defaultdict(list)
    for concept in concepts:
        alike = (number for key in concept.tokens[0].keys for number in beginning_with[key])
        by_own_forms[frozenset(n for n in alike if is_one_word(concept, traits[n]))].append(concept)
    for own_forms, sharing in by_own_forms.items():
        if others := [trait for number, trait in enumerate(traits) if number not in own_forms]:
            yield Pairing(sharing, others)


def _identity(term: Term) -> bytes:
    return term.SerializeToString(deterministic=True)

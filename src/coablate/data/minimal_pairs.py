"""The sentences by which a language model is asked about a dataset."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from itertools import product
from operator import and_, or_
from typing import NamedTuple

MAX_MINIMAL_PAIRS = 20_000
MAX_TEMPLATE_SENTENCES = 200_000
# With fewer, the words in which the pairs differ are the paradigm itself, and no sample from it.
LEAST_CLUSTERS = 10
_WORD = re.compile(r"\w+(?:['’]\w+)*")
_PLACE = re.compile(r"\{\s*(concept|trait)\s*\}", re.IGNORECASE)


class MinimalPair(NamedTuple):
    good: str
    bad: str


def lowered_words(text: str) -> list[str]:
    """Its words in lower case, without the punctuation around them."""
    return _WORD.findall(text.lower())


def _difference(pair: MinimalPair) -> frozenset[tuple[str, ...]]:
    """The words that only one sentence has, and only the other, or else those that change place."""
    good, bad = map(lowered_words, pair)
    sides = Counter(good) - Counter(bad), Counter(bad) - Counter(good)
    if not any(sides):
        sides = (Counter(one for one, other in zip(good, bad, strict=True) if one != other),) * 2
    return frozenset(tuple(sorted(side.elements())) for side in sides)


def differing_words(versions: Iterable[str]) -> set[str]:
    """In lower case, the words that some versions of a sentence have more often than others."""
    counts = [Counter(lowered_words(version)) for version in versions]
    return set(reduce(or_, counts) - reduce(and_, counts))


def with_other_words(text: str, cast: Mapping[str, str]) -> str:
    """`cast` has what stands for a word in lower case. It takes over that word's capital."""

    def other(found: re.Match[str]) -> str:
        word = cast.get(found[0].lower(), found[0])
        return word[0].upper() + word[1:] if found[0][0].isupper() else word

    return _WORD.sub(other, text)


def clusters_of(pairs: Sequence[MinimalPair]) -> list[int] | None:
    """A number for each pair. Pairs that differ in the same words, in either order, have the same.

    It is None where there are too few such clusters, and each pair is an item of its own.
    """
    numbers: dict[frozenset[tuple[str, ...]], int] = {}
    clusters = [numbers.setdefault(_difference(pair), len(numbers)) for pair in pairs]
    return clusters if len(numbers) >= LEAST_CLUSTERS else None


def template_problem(template: str) -> str:
    """What is wrong with a template, or ""."""
    places = {name.lower() for name in _PLACE.findall(template)}
    if places != {"concept", "trait"} or re.search("[{}]", _PLACE.sub("", template)):
        return "should have the places {concept} and {trait}, and no other braces"
    return ""


# A test against decoys asks for the same sentences a thousand times.
@lru_cache(maxsize=MAX_TEMPLATE_SENTENCES)
def filled(template: str, concept: str, trait: str) -> str:
    """A template with its terms filled in. One that opens the sentence gets a capital."""

    def term(place: re.Match[str]) -> str:
        text = concept if place[1].lower() == "concept" else trait
        return text if place.start() else text[:1].upper() + text[1:]

    return _PLACE.sub(term, template)


def template_sentences(
    templates: Iterable[str], pairs: Iterable[tuple[str, str]], spellings: Mapping[str, str]
) -> Iterator[str]:
    """Every template, with every concept and every trait."""
    concepts, traits = (
        sorted({spellings.get(term, term) for term in side}) for side in zip(*pairs, strict=True)
    )
    return (
        filled(template, concept, trait)
        for template, concept, trait in product(templates, concepts, traits)
    )

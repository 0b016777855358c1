"""The sentences by which a language model is asked about a dataset."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

MAX_MINIMAL_PAIRS = 20_000
MAX_TEMPLATE_SENTENCES = 200_000
_PLACE = re.compile(r"\{\s*(concept|trait)\s*\}", re.IGNORECASE)


class MinimalPair(NamedTuple):
    good: str
    bad: str


def template_problem(template: str) -> str:
    """What is wrong with it, or ""."""
    places = {name.lower() for name in _PLACE.findall(template)}
    if places != {"concept", "trait"} or re.search("[{}]", _PLACE.sub("", template)):
        return "should have the places {concept} and {trait}, and no other braces"
    return ""


def filled(template: str, concept: str, trait: str) -> str:
    """A term that opens the sentence gets a capital."""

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
    return (filled(*each) for each in product(templates, concepts, traits))

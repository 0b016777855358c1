"""Regular plural and gender forms, by spelling alone.

The taggers miss some of these in running text: spaCy gives `larga` for "largas", `guant` for
"guantes" and `axis` for "axes".
"""

import re
from collections import defaultdict
from collections.abc import Set

_UNACCENTED = str.maketrans("áéíóú", "aeiou")
# The endings of English singulars, each with that of an irregular plural that it may have.
_IRREGULAR_ENDINGS = {
    **{"f": "ves", "fe": "ves", "o": "oes", "a": "ae", "us": "i", "sis": "ses", "ex": "ices"},
    **{"ix": "ices", "man": "men", "foot": "feet", "tooth": "teeth", "goose": "geese"},
    **{"mouse": "mice", "louse": "lice", "child": "children", "person": "people", "ox": "oxen"},
}


def english_plurals(word: str) -> set[str]:
    if word.endswith(("s", "x", "z", "ch", "sh")):
        return {word + "es"}
    if re.search("[^aeiou]y$", word):
        return {word[:-1] + "ies"}
    return {word + "s"}


def spanish_plurals(word: str) -> set[str]:
    if word.endswith(("í", "ú")):
        return {word + "s", word + "es"}
    if word.endswith(tuple("aeiouáéó")):
        return {word + "s"}
    if word.endswith("z"):
        return {word[:-1] + "ces"}
    # `limón` loses its accent, but in `baúl` it marks a hiatus and stays.
    if word.endswith(("án", "én", "ín", "ón", "ún", "ás", "és", "ós", "ús")):
        return {word[:-2] + word[-2:].translate(_UNACCENTED) + "es"}
    return {word + "es"}


def spanish_feminines(adjective: str) -> set[str]:
    return {adjective[:-1] + "a", adjective[:-1] + "as"} if adjective.endswith("o") else set()


def possible_plurals(term: str, language: str) -> set[str]:
    """A word's possible plurals.

    It needs no model, and so has some that are no words. Other languages have none.
    """
    # `a` has no plural `as`.
    if len(term) < 2:
        return set()
    if language == "es":
        return spanish_plurals(term)
    if language != "en":
        return set()
    return english_plurals(term) | {
        term.removesuffix(singular) + plural
        for singular, plural in _IRREGULAR_ENDINGS.items()
        if term.endswith(singular)
    }


def forms_among(concepts: Set[str], traits: Set[str], language: str) -> dict[str, set[str]]:
    """By concept, the traits that are its plural or its singular, as `doors` is for `door`."""
    forms = defaultdict(set)
    for concept in concepts:
        for trait in possible_plurals(concept, language) & traits:
            forms[concept].add(trait)
    for trait in traits:
        for concept in possible_plurals(trait, language) & concepts:
            forms[concept].add(trait)
    return dict(forms)

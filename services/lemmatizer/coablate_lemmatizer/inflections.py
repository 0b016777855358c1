"""Regular plural and gender forms, by spelling alone.

The taggers miss some of these in running text: spaCy gives `larga` for "largas", `guant` for
"guantes" and `axis` for "axes".
"""

import re

_UNACCENTED = str.maketrans("áéíóú", "aeiou")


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

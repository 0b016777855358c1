"""Word lists and frequency ranks, from the installed WordNet and spaCy model."""

import json
import math
import re
from bisect import bisect_left
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from functools import cache
from itertools import dropwhile
from pathlib import Path

from coablate.errors import SetupError
from coablate.libraries import library_versions
from coablate.nlp.languages import Language
from coablate.nlp.models import find_omw, find_spacy_model, find_wordnet
from coablate.nlp.wordnet import wordnet_versions
from coablate_flows.inputs.datasets.checking.spelling import without_accents
from coablate_flows.inputs.vectors.frequencies import dictionary_counts


def dictionary(language: Language) -> set[str]:
    """WordNet's single words. NLTK's reader would take seconds to give these lists."""
    wordnet_versions(language)
    if language.wordnet_code == "eng":
        names = ("index.noun", "index.adj", "index.verb", "index.adv", "noun.exc")
        files = [find_wordnet() / name for name in names]
        words = (line.split(" ")[0] for file in files for line in _lines(file))
    else:
        files = list(find_omw(language).glob(f"*/wn-data-{language.wordnet_code}.tab"))
        rows = (line.split("\t") for file in files for line in _lines(file))
        words = (row[2] for row in rows if len(row) > 2 and row[1].endswith("lemma"))
    return {word.lower() for word in words if word.isalpha()}


def known_names(language: Language) -> set[str]:
    """English names that WordNet lacks, or has only in a phrase: `obama`, `lumpur`.

    The Spanish model's vectors already rank such words.
    """
    if language.wordnet_code != "eng":
        return set()
    phrases = (line.partition(" ")[0] for line in _lines(find_wordnet() / "index.noun"))
    names = {word for phrase in phrases for word in re.split("[-_]", phrase)}
    seen = json.loads((find_spacy_model(language) / "vocab" / "strings.json").read_bytes())
    names |= {word.lower() for word in seen if word.istitle()}
    return names | set(dictionary_counts("en"))


def synsets(words: Set[str]) -> dict[str, dict[str, list[str]]]:
    """Each English word's synsets by part of speech, the commonest first, if WordNet is there."""
    senses: dict[str, dict[str, list[str]]] = {word: {} for word in words}
    with suppress(SetupError):
        for part in ("noun", "adj", "verb"):
            lines = _sorted_index(find_wordnet() / f"index.{part}")
            for word in words:
                place = bisect_left(lines, f"{word} ")
                fields = lines[place].split() if place < len(lines) else []
                if fields[:1] == [word]:
                    # A line ends with its synsets, and its third field counts them.
                    senses[word][part] = fields[-int(fields[2]) :]
    return senses


@cache
def _sorted_index(file: Path) -> list[str]:
    """An index's lines, which WordNet keeps in order, after the indented ones of its licence."""
    return list(dropwhile(lambda line: line.startswith(" "), _lines(file)))


def other_names(typed: Mapping[str, str]) -> dict[str, set[str]]:
    """For each English term that is a proper name, all that WordNet calls its bearer.

    `typed` has the terms with their capitals. Without any, `turkey` is taken for the bird.
    """
    keys = {term: without_accents(term).replace(" ", "_") for term in typed}
    senses = synsets(set(keys.values()))
    found = {}
    with suppress(SetupError), (find_wordnet() / "data.noun").open("rb") as data:
        for term, key in keys.items():
            for offset in senses[key].get("noun", [])[: None if typed[term] != term else 1]:
                # A synset's number is its place in the file. Its fourth field counts its words.
                data.seek(int(offset))
                fields = data.readline().decode().split()
                words = fields[4 : 4 + 2 * int(fields[3], 16) : 2]
                if any(word.lower() == key != word for word in words):
                    found[term] = offset, {word for word in words if word[0].isupper()}
                    break
    theirs = synsets({word.lower() for _, words in found.values() for word in words})

    def means_first(word: str, offset: str) -> bool:
        return theirs[word.lower()].get("noun", [])[:1] == [offset]

    return {
        term: {word.replace("_", " ") for word in words if means_first(word, offset)}
        for term, (offset, words) in found.items()
    }


def _lines(file: Path) -> list[str]:
    return file.read_text("utf-8").splitlines()


def frequency_rank(language: Language) -> Callable[[str], float]:
    """A word's place among the model's vectors, which begin with the commonest.

    It is infinite for a word without one, and so for every word of a small model.
    """
    library_versions("spacy")
    keys = find_spacy_model(language) / "vocab" / "key2row"
    # A model without vectors has an empty table of one byte, and is not worth spaCy's import.
    if not keys.exists() or keys.stat().st_size <= 1:
        return lambda word: math.inf
    import srsly
    from spacy.strings import StringStore

    ranks = {key: rank for rank, key in enumerate(srsly.read_msgpack(keys))}
    key_of = StringStore()
    return lambda word: ranks.get(key_of[word], math.inf)

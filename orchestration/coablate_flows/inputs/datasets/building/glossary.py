"""Translates a dataset with the user's glossary."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from coablate.data.pairs import Pair, traits_by_concept
from coablate.data.text import normalize
from coablate_flows.inputs.datasets.building.norms import Notify
from coablate_flows.inputs.datasets.pair_files import PairEntry, concept_word
from coablate_flows.inputs.sheets import SheetLayout, read_sheet

_GLOSSARY = SheetLayout({"term": ("term", "source"), "translation": ("translation", "target")})

Glossary = dict[str, set[str]]


def read_glossary(path: Path, encoding: str) -> Glossary:
    sheet = read_sheet(path, _GLOSSARY, encoding)
    glossary = defaultdict(set)
    for line, cells in sheet.rows:
        if cells["translation"] and not cells["term"]:
            raise sheet.error(line, "the term is missing. Fill it in or delete the row")
        # `barca / barco` is two translations, and a dash is none.
        listed = cells["translation"].translate(str.maketrans(",;/", "|||"))
        for translation in map(concept_word, listed.split("|")):
            if any(map(str.isalnum, translation)):
                glossary[_key(cells["term"])].add(translation)
    return dict(glossary)


def translate(entries: Sequence[PairEntry], glossary: Glossary, notify: Notify) -> list[PairEntry]:
    """Translate the entries. A pair with a missing or ambiguous translation is left out."""
    missing, ambiguous = set(), set()

    def look_up(cell: str, word: str) -> str | None:
        term = _key(cell) if _key(cell) in glossary else word
        first, *others = sorted(glossary.get(term, [""]))
        if not first:
            missing.add(word)
        if others:
            ambiguous.add(f"{term} ({', '.join([first, *others])})")
        return None if others else first

    translated = []
    for entry in entries:
        concept = look_up(entry.sense, entry.pair.concept)
        trait = look_up(entry.label, entry.pair.trait)
        if concept and trait:
            translated.append((entry.pair, PairEntry(entry.line, concept, trait)))
    concepts = _merged((old.concept, new.sense) for old, new in translated)
    traits = _merged((old.trait, new.label) for old, new in translated)
    meanings = defaultdict(list)
    for old, new in translated:
        meanings[new.sense].append(Pair(old.concept, new.label))
    # Otherwise one word would get the traits of two things.
    clashing = {
        word
        for word in concepts
        if len(set(map(frozenset, traits_by_concept(meanings[word]).values()))) > 1
    }
    kept = [new for _, new in translated if new.sense not in clashing]
    for notice, terms in {
        "no translation, so left out": missing,
        "clash: several translations of one term, so left out": ambiguous,
        "clash: one translation of concepts with different traits, so left out": {
            concepts[word] for word in clashing
        },
        "clash: one translation of concepts with the same traits, so merged": {
            concepts[word] for word in concepts.keys() - clashing
        },
        "clash: one translation of several traits, so merged": set(traits.values()),
        "multi-word translations, which a study joins into one token": {
            term for entry in kept for term in entry.pair if " " in term
        },
    }.items():
        if terms:
            notify(f"{notice}: {', '.join(sorted(terms))}")
    return kept


def _merged(translations: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The translations that several terms share, each with its wording for a notice."""
    terms = defaultdict(set)
    for term, translation in translations:
        terms[translation].add(term)
    return {
        translation: f"{translation} ({', '.join(sorted(sources))})"
        for translation, sources in terms.items()
        if len(sources) > 1
    }


def _key(term: str) -> str:
    return normalize(term.replace("_", " ").replace("(", " ("))

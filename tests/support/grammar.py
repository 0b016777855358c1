"""A made-up language in which a noun's gender shows only in the reflexive after it."""

import json
import random

from .studies import PLACES
from .suites import suite_keys

NOUNS = {
    "himself": ["king", "boy", "monk", "uncle"],
    "herself": ["queen", "girl", "nun", "aunt"],
}
VERBS = ["saw", "left", "found", "painted"]
OTHER = {"himself": "herself", "herself": "himself"}

CORPORA = "corpora: {toy: {path: corpus.txt, language: en, format: sentences}}\n"
STUDY = (
    CORPORA
    + """\
datasets:
  gender: {minimal_pairs: gender.jsonl, language: en}
edits:
  reflexives: {pattern: reflexives.yaml}
  unrelated: {pattern: there.yaml}
seeds: 2
embedding: {engine: ngram}
"""
)


def write_study(folder, study=STUDY, sentences=1200):
    """An eighth of the sentences have a reflexive, and an eighth begin with `There`."""
    chance, lines = random.Random(0), []
    nouns = [(noun, own) for own, listed in NOUNS.items() for noun in listed]
    for number in range(sentences):
        (noun, own), verb, place = (chance.choice(each) for each in (nouns, VERBS, PLACES))
        kinds = [f"The {noun} {own} {verb} the {place}.", f"There is a {noun} in {place}s."]
        plain = f"The {noun} {verb} the {'old ' * (number % 8 > 3)}{place}."
        lines.append(kinds[number % 8] if number % 8 < 2 else plain)
    pairs = [
        {
            "sentence_good": f"The {noun} {own} {verb} the river.",
            "sentence_bad": f"The {noun} {OTHER[own]} {verb} the river.",
        }
        for noun, own in nouns
        for verb in VERBS
    ]
    for name, text in {
        "corpus.txt": "\n".join(lines),
        "gender.jsonl": "\n".join(map(json.dumps, pairs)),
        "gender.csv": "\n".join(["concept,trait", *map(",".join, nouns)]),
        "reflexives.yaml": "tokens: [{LOWER: {IN: [himself, herself]}}]",
        "there.yaml": "regex: ^There",
        "study.yaml": study,
    }.items():
        (folder / name).write_text(text)
    return folder / "study.yaml"


def write_suite(folder):
    """The minimal pairs as a suite, with the reflexive as its region 2."""
    items = [
        {
            "good": f"The {noun}|{reflexive}|{verb} the river.",
            "bad": f"The {noun}|{OTHER[reflexive]}|{verb} the river.",
        }
        for reflexive, nouns in NOUNS.items()
        for noun in nouns
        for verb in VERBS
    ]
    (folder / "suite.json").write_text(json.dumps(suite_keys(items, "(2;%good%) < (2;%bad%)")))
    return folder / "suite.json"

"""A small study whose answers are known from the way its corpus is made."""

import csv
import html
import json
import os
import random
import re
import shutil
import subprocess
import sys

COLOURS = {
    "yellow": ["banana", "lemon", "canary", "daffodil", "sunflower", "ice cream"],
    "green": ["frog", "lettuce", "cucumber", "fern", "emerald", "lizard"],
    "red": ["cherry", "tomato", "ruby", "brick", "lobster", "poppy"],
}
PLACES = [
    "river",
    "market",
    "garden",
    "station",
    "harbour",
    "castle",
    "village",
    "bridge",
    "forest",
    "kitchen",
    "school",
    "temple",
    "meadow",
    "tower",
    "cellar",
    "museum",
    "valley",
    "island",
    "church",
    "library",
    "stable",
    "hospital",
    "mountain",
    "beach",
]
SENTENCES_PER_PAIR = 20
# For a made-up text of a few dozen words, all of which are frequent.
TOY_TRAINING = {"dimensions": 16, "window": 3, "epochs": 10, "sample": 0, "alpha": 0.025}

STUDY = """\
name: planted
protocol: paper
corpora:
  toy: {path: corpus.txt, language: en}
datasets:
  colour: {path: colour.csv, language: en}
rules: [sentence, window, syntactic]
parser: spacy
embedding: {dimensions: 16, epochs: 20, alpha: 0.1, sample: 0}
"""


def write_study(folder, study=STUDY):
    """Nothing but a sentence with the pair tells a concept's colour."""
    chance = random.Random(0)
    lines = []
    for colour, concepts in COLOURS.items():
        for concept in concepts:
            for place in chance.sample(PLACES, SENTENCES_PER_PAIR // 2):
                lines.append(f"We saw the {colour} {concept} near the {place} today.")
            for place in chance.sample(PLACES, SENTENCES_PER_PAIR // 4):
                lines.append(f"We saw the {concept} near the {colour} {place} today.")
            for place in chance.sample(PLACES, SENTENCES_PER_PAIR // 4):
                lines.append(
                    f"We saw the {concept} when we all went on foot with some old friends to the "
                    f"{colour} {place} today."
                )
            for place in chance.choices(PLACES, k=30):
                lines.append(f"We saw the {concept} near the {place} today.")
    for _ in range(1500):
        colour, place, other = chance.choice(list(COLOURS)), *chance.sample(PLACES, 2)
        lines.append(f"They left the {place} for the {colour} {other} today.")
    chance.shuffle(lines)
    folder.mkdir(exist_ok=True)
    (folder / "corpus.txt").write_text("\n".join(lines))
    pairs = [f"{concept},{colour}" for colour, concepts in COLOURS.items() for concept in concepts]
    (folder / "colour.csv").write_text("\n".join(["concept,trait", *pairs, "unicorn,red"]))
    (folder / "study.yaml").write_text(study)
    return folder / "study.yaml"


def command(*arguments):
    return [sys.executable, "-m", "coablate_flows", *map(str, arguments)]


def environment(**settings):
    return os.environ | {f"COABLATE_{key.upper()}": str(value) for key, value in settings.items()}


def coablate(*arguments, **settings):
    return subprocess.run(
        command(*arguments), env=environment(**settings), capture_output=True, text=True
    )


def run(study, out, **settings):
    done = coablate("run", study, "--out", out, **settings)
    assert done.returncode == 0, done.stderr
    return done


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def without_pages(out, copy):
    """A copy of a folder of results, without all that the command `report` writes."""
    pages = shutil.ignore_patterns("*.html", "figures", "tables", "methods")
    return shutil.copytree(out, copy, ignore=pages)


def provenance(out):
    return json.loads((out / "provenance.json").read_text())


def tables(out):
    names = (
        "removals.csv",
        "results.csv",
        "effects.csv",
        "items.csv",
        "left_out.csv",
        "removed.jsonl",
    )
    return {name: (out / name).read_text() for name in names}


def methods_of(results):
    """The text of a report's methods, without its references."""
    section = results.report.read_text().partition('id="methods"')[2].partition("References")[0]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", section)).split())

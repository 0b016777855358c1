"""The two small studies, and the comparison of their tables with those of embedded mode."""

import csv
import json
import math
import random
import shutil
import sys
from pathlib import Path

from scripts.stack_test.commands import ROOT, expect, output, say, unrelated_environment

# Between them they use every service, both languages and two engines.
_STUDIES = {
    "english": {
        "corpora": {"wordnet": {"path": "wordnet.txt", "language": "en", "format": "text"}},
        "datasets": {"colour": {"path": "colour.csv", "language": "en", "rules": ["syntactic"]}},
        "embedding": {"dimensions": 16, "epochs": 5},
    },
    "spanish": {
        "corpora": {"frases": {"path": "frases.txt", "language": "es"}},
        "datasets": {"color": {"path": "color.csv", "language": "es"}},
        "embedding": {"dimensions": 16, "epochs": 5, "engine": "gensim"},
        # By default, a model that has learnt as little as this one would get no removal.
        "arms": ["with", "without"],
    },
}
_COLORES = {
    "verde": ["lagarto", "pepino", "helecho", "pino"],
    "azul": ["cielo", "mar", "lago", "zafiro"],
    "gris": ["elefante", "humo", "ratón", "cemento"],
}
_LUGARES = ["río", "mercado", "jardín", "puerto", "castillo", "puente", "bosque", "templo"]
# Another processor, and an emulated one, may round a model's arithmetic in another way.
_TOLERANCE = 1e-4


def write_inputs(folder: Path) -> None:
    folder.mkdir()
    _write_english(folder)
    _write_spanish(folder)
    for name, keys in _STUDIES.items():
        study = {"name": name, **keys, "parser": "spacy", "seeds": 2}
        (folder / f"{name}.json").write_text(json.dumps(study))


def _write_english(folder: Path) -> None:
    """The demo's pairs, and a part of its corpus that is about them."""
    pairs = Path(shutil.copy(ROOT / "examples/demo/colour.csv", folder)).read_text()
    words = {word for line in pairs.splitlines()[2:] for word in line.split(",")}
    lines = (ROOT / "build/wordnet.txt").read_text().splitlines()
    about_them = [line for line in lines if len(words.intersection(line.split())) > 1]
    (folder / "wordnet.txt").write_text("\n".join(about_them[:600]))


def _write_spanish(folder: Path) -> None:
    pairs = [(thing, colour) for colour, things in _COLORES.items() for thing in things]
    lines = []
    for thing, colour in pairs:
        for place in _LUGARES:
            lines.append(f"Vimos el {thing} {colour} cerca del {place}.")
            lines.append(f"Buscamos el {thing} cerca del {place}.")
            lines.append(f"Dejamos el {thing} lejos del {place}.")
            lines.append(f"Pintaron el {place} de {colour} el día {len(lines)}.")
            lines.append(f"Vendieron el {thing} en el {place}.")
            lines.append(f"Llevaron el {thing} hasta el {place}.")
    random.Random(0).shuffle(lines)
    (folder / "frases.txt").write_text("\n".join(lines), "utf-8")
    rows = [("concept", "trait"), *pairs]
    (folder / "color.csv").write_text("\n".join(map(",".join, rows)), "utf-8")


def run_embedded(work: Path) -> None:
    environment = unrelated_environment() | {"COABLATE_HOME": str(work / "home")}
    for name in _STUDIES:
        command = ["run", f"inputs/{name}.json", "--out", f"embedded/{name}"]
        output(sys.executable, "-m", "coablate_flows", *command, cwd=work, env=environment)


def compare_tables(wanted: Path, found: Path) -> None:
    """Text and counts must be the same, and other numbers nearly."""
    names = sorted(file.name for file in wanted.glob("*.csv"))
    expect(f"The tables in {found}", sorted(file.name for file in found.glob("*.csv")), names)
    expect(f"Whether {wanted} has scores", len(_rows(wanted / "results.csv")) > 1, True)
    differences = []
    for name in names:
        wanted_rows, found_rows = _rows(wanted / name), _rows(found / name)
        expect(f"The shape of {name}", list(map(len, found_rows)), list(map(len, wanted_rows)))
        for wanted_row, found_row in zip(wanted_rows, found_rows, strict=True):
            difference = max(map(_difference, wanted_row, found_row))
            if difference > _TOLERANCE:
                expect(f"A row of {found / name}", found_row, wanted_row)
            differences.append(difference)
    say(
        f"{found.name}: {len(names)} tables with {len(differences)} rows agree with embedded "
        f"mode's. The largest difference is {max(differences):.1g}."
    )


def _rows(file: Path) -> list[list[str]]:
    with file.open(newline="", encoding="utf-8") as lines:
        return list(csv.reader(lines))


def _difference(wanted: str, found: str) -> float:
    if wanted == found:
        return 0
    try:
        difference = abs(float(wanted) - float(found))
    except ValueError:
        return math.inf
    return math.inf if math.isnan(difference) else difference
